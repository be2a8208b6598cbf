//! No command prints a subject's CI commands, its control characters or a password.

use crate::common::{Ran, Sandbox};
use serde_json::{Value, json};

const PLANTED: &str = "##[error]a ##vso[task.complete] ##teamcity[buildProblem] section_start:1:a\r\
                       \x1b[0K\n::error::b \u{9b}2J \u{85} \x7f \u{202e} \u{2066} \u{200f} \u{2028}";

#[track_caller]
fn assert_inert(ran: &Ran) {
    let text = ran.text();
    for mark in ["##[", "##vso[", "##teamcity[", "section_start:"] {
        assert!(!text.contains(mark), "{mark} in {text}");
    }
    let is_hidden =
        |c: char| c.is_control() && c != '\n' || "\u{202e}\u{2066}\u{200f}\u{2028}".contains(c);
    assert!(!text.contains(is_hidden), "{text:?}");
    assert!(
        !text.lines().any(|line| line.trim_start().starts_with("::")),
        "{text}"
    );
}

#[test]
fn every_way_to_show_a_run_keeps_them_text() {
    let step = json!({ "run": ["sh", "-c", "cat \"$0\"; exit $1", "${{ cwd }}/said", "${{ vars.code }}"] });
    let suite = json!({ "vars": { "v": "x", "code": 0 }, "subject": ["${{ cwd }}/said"], "scenarios": [{ "name": "s", "steps": [step] }] });
    let sandbox = Sandbox::with_suite(&suite.to_string());
    sandbox.write("said", PLANTED);
    let set = format!("v={PLANTED}");
    let shown = |words: &[&str], code| {
        let ran = sandbox.run(words).exits(code);
        assert_inert(&ran);
        ran
    };
    shown(&["run", "--out", "good", "--json", "--set", &set], 0);
    shown(&["run", "--out", "bad", "--json", "--set", "code=1"], 1).says("buildProblem");
    let exported = shown(&["export", "good"], 0).stdout;
    let statement: Value = serde_json::from_str(&exported).unwrap();
    assert!(
        statement.to_string().contains(&json!(PLANTED).to_string()),
        "{statement}"
    );
    for format in ["json", "markdown", "junit", "html"] {
        shown(&["report", "bad", "--format", format, "--out", "-"], 0).says("buildProblem");
    }
    for more in [&[][..], &["--json"]] {
        shown(&[&["audit", "bad"], more].concat(), 1);
        shown(&[&["check", "--set", &set], more].concat(), 0);
        assert_inert(
            &sandbox
                .run(&[&["diff", "good", "bad"], more].concat())
                .says("buildProblem"),
        );
    }
    shown(&["run", PLANTED], 2).says("buildProblem");
}

#[test]
fn store_does_not_print_the_password_of_a_remote() {
    let sandbox = Sandbox::with_suite("scenarios: [{ name: s, steps: [{ run: [echo] }] }]");
    let who = ["-c", "user.name=t", "-c", "user.email=t@example.com"];
    for words in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "1"]] {
        let mut git = std::process::Command::new("git");
        assert!(
            git.args(who)
                .args(words)
                .current_dir(sandbox.dir())
                .status()
                .unwrap()
                .success()
        );
    }
    sandbox.run(&["run"]).exits(0);
    // It hangs up on each caller.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    for (verb, login) in [("push", "ci:MadeUpToken123456"), ("fetch", "ci:hunter")] {
        let remote = format!("http://{login}@{host}/r.git");
        let mut command = sandbox.command(&["store", verb, "--remote", &remote]);
        let ran = sandbox.finish(command.env("no_proxy", "127.0.0.1").output().unwrap());
        let text = ran.exits(3).says(&host).text();
        assert!(!text.contains(&login[3..]), "{text}");
    }
}
