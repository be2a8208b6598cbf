//! Follows the tutorial and the recipes as a reader would, block by block.
//!
//! | Block | Is |
//! |---|---|
//! | `yaml file=NAME`, in any language | written to that file |
//! | `yaml append=NAME` | added to its end |
//! | `console` | commands after `$ `, each above what it must print; `...` stands for any lines |

use super::page;
use crate::common::{PROOFMARK, Sandbox, files_below, repo};
use regex::Regex;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

/// The only way to show an exit status, and so the only way to allow one other than 0.
const STATUS: &str = "echo $?";

#[test]
fn the_tutorial_prints_what_it_shows() {
    assert!(follow(&Sandbox::new(), &page("tutorial")) >= 10);
}

/// Follows one section of the recipes, beside the server that they use.
fn follow_recipe(title: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let server = fs::read(repo("suites/examples/recipes/server.py")).unwrap();
    sandbox.write("server.py", server);
    let text = page("recipes");
    let section = text.split("\n## ").find(|one| one.starts_with(title));
    assert!(follow(&sandbox, section.unwrap()) > 0);
    sandbox
}

#[test]
fn the_recipe_for_a_cli_prints_what_it_shows() {
    follow_recipe("A CLI");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_recipe_for_an_http_daemon_prints_what_it_shows() {
    follow_recipe("An HTTP daemon");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_recipe_for_a_login_stores_neither_password_nor_token() {
    let sandbox = follow_recipe("A login");
    let stored: String = files_below(&sandbox.dir().join("proofmark-runs"))
        .iter()
        .map(|file| fs::read_to_string(file).unwrap())
        .collect();
    assert!(page("recipes").contains("PASSWORD=correct-horse"));
    assert!(stored.contains("__REDACTED_PASSWORD__"));
    assert!(!stored.contains("correct-horse"));
    // How the server's tokens begin.
    assert!(!stored.contains("tok_"));
}

#[test]
#[should_panic(expected = "`echo tea` prints")]
fn other_output_than_the_page_shows_is_noticed() {
    follow(&Sandbox::new(), "```console\n$ echo tea\nmilk\n```");
}

#[test]
#[should_panic(expected = "`false` fails")]
fn a_failure_that_the_page_does_not_show_is_noticed() {
    follow(&Sandbox::new(), "```console\n$ false\n$ true\n```");
}

/// Gives the number of commands that it ran.
fn follow(sandbox: &Sandbox, text: &str) -> usize {
    let mut commands = 0;
    for block in text.split("```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap();
        let label = info.split_once(' ').map(|(_, label)| label);
        match label.and_then(|label| label.split_once('=')) {
            Some(("file", name)) => drop(sandbox.write(name, body)),
            Some(("append", name)) => {
                let start = fs::read_to_string(sandbox.dir().join(name)).unwrap();
                sandbox.write(name, start + body);
            }
            None if info == "console" => commands += type_in(sandbox, body),
            _ => panic!("nothing would check this block:\n{block}"),
        }
    }
    commands
}

fn type_in(sandbox: &Sandbox, console: &str) -> usize {
    let console = format!("\n{console}");
    let entries: Vec<_> = (console.split("\n$ ").skip(1))
        .map(|entry| entry.split_once('\n').unwrap_or((entry, "")))
        .collect();
    let mut status = 0;
    for (index, &(line, shown)) in entries.iter().enumerate() {
        let script = format!("exec 2>&1; (exit {status}); {line}");
        let ran = sandbox.finish(shell(sandbox, &script).output().unwrap());
        status = ran.code.unwrap();
        let is_shown = entries.get(index + 1).is_some_and(|next| next.0 == STATUS);
        assert!(status == 0 || is_shown, "`{line}` fails:\n{}", ran.stdout);
        let temp = sandbox.temp();
        let printed = ran.stdout.replace(temp.to_str().unwrap(), "/tmp");
        assert!(fits(shown, &printed), "`{line}` prints:\n{printed}");
    }
    entries.len()
}

/// With the binary under test on PATH, and none of the user's own settings.
fn shell(sandbox: &Sandbox, script: &str) -> Command {
    let ours = Path::new(PROOFMARK).parent().unwrap().display();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", script])
        .current_dir(sandbox.dir())
        .env_clear()
        .env("PATH", format!("{ours}:{}", std::env::var("PATH").unwrap()))
        .envs(["HOME", "TMPDIR"].map(|name| (name, sandbox.temp())))
        .envs(["AUTHOR", "COMMITTER"].map(|who| (format!("GIT_{who}_NAME"), "test")))
        .env("EMAIL", "test@example.com");
    shell
}

fn fits(shown: &str, printed: &str) -> bool {
    let pattern: String = (steady(shown).lines())
        .map(|line| match line.trim() {
            "..." => "(?:.*\n)*".to_owned(),
            _ => regex::escape(line) + "\n",
        })
        .collect();
    let pattern = Regex::new(&format!("^{pattern}$")).unwrap();
    pattern.is_match(&steady(printed))
}

/// Without what differs between runs or machines, so that a page can show real values.
fn steady(text: &str) -> String {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        let patterns = [
            r"\d{8}T\d{6}Z-[0-9a-f]{8}",     // a run
            r"\(\d+\.\d+s\)",                // a duration
            r"\bn[0-9a-f]{16}\b",            // a nonce
            r"\b[0-9a-f]{12}\b",             // a commit
            r"\b[0-9a-f]{40}\b",             // the same, in full
            r"/tmp/proofmark-\w+",           // a work folder
            r"'?/.*/notes\.sh'?",            // the tutorial's program
            r"(linux|macos) \w+|platform +", // a platform, and the heading that is as wide
        ];
        Regex::new(&patterns.join("|")).unwrap()
    });
    let text = VARYING.replace_all(text.trim_end(), "~");
    text.lines()
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect()
}
