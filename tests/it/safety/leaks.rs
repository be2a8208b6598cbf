//! A declared secret is in no file, no file's name and no message. All secrets here are made up.

use super::*;
use crate::common::eventually;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::process::Stdio;

const KEY: &str = "-----BEGIN TEST KEY-----\nFirstLineMadeUpAAAAxyzzy0123456789\nq8Zr2mMadeUpBBBBplugh9876543210\n-----END TEST KEY-----";
const TOKEN: &str = "tok_MadeUpAAAA0123456789abcdefghijMadeUpBBBBklmnopqrstuvwxyz0123456789ABCDEFG";

fn secretive(steps: Value) -> Sandbox {
    suite(json!({ "secrets": ["TOKEN"] }), steps)
}

fn with_token(script: &str) -> Value {
    json!({ "run": { "command": ["sh", "-c", script, "${{ cwd }}"], "env": { "T": "${{ secrets.TOKEN }}" } } })
}

fn run(sandbox: &Sandbox, secret: &str) -> Ran {
    let mut command = sandbox.command(&["run"]);
    command
        .env("TOKEN", secret)
        .env("GITHUB_STEP_SUMMARY", sandbox.temp().join("summary.md"));
    sandbox.finish(command.output().unwrap())
}

#[track_caller]
fn assert_nowhere(sandbox: &Sandbox, ran: &Ran, part: &str) {
    assert!(!ran.text().contains(part), "{}", ran.text());
    for root in [sandbox.dir().join("proofmark-runs"), sandbox.temp()] {
        for entry in walkdir::WalkDir::new(root) {
            let path = entry.unwrap().into_path();
            let link = std::fs::read_link(&path).unwrap_or_default();
            let text =
                String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default()).into_owned();
            assert!(
                !format!("{path:?}{link:?}{text}").contains(part),
                "{} holds {part}",
                path.display()
            );
        }
    }
}

#[test]
fn a_secret_that_a_program_reshapes_is_hidden() {
    for (secret, script, part) in [
        (KEY, r#"echo "$T" | sed 's/^/INFO /'"#, "MadeUp"),
        (KEY, r#"echo $T >&2"#, "MadeUp"),
        (TOKEN, r#"printf %s "$T" | base64"#, "dG9rX01hZGVV"),
        (
            "MadeUpAAAA0123456789\n",
            "printf %s $T | base64",
            "TWFkZVVwQUFB",
        ),
        (TOKEN, r#"printf %s "$T" | od -An -v -tx1"#, "4d 61 64 65"),
    ] {
        let sandbox = secretive(json!([with_token(script)]));
        let ran = run(&sandbox, secret).exits(0);
        assert_nowhere(&sandbox, &ran, part);
        assert!(
            ran.evidence()["results"]
                .to_string()
                .contains("__REDACTED_TOKEN__")
        );
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn our_own_messages_neither_cut_nor_respell_a_secret() {
    let noise = json!({ "mcp": { "service": "s", "tool": "echo", "args": { "noise": "${{ secrets.TOKEN }}" } } });
    let key_file = json!({ "id": "MadeUpAAAA", "key": "z".repeat(900) }).to_string();
    let no_key = |length| json!({ "value": format!("${{{{ {{'a': 1}}['{}' + secrets.TOKEN] }}}}", "x".repeat(length)), "expect": { "value": 1 } });
    for (secret, step) in [
        (
            "MadeUp<pa55>^",
            json!({ "http": { "url": "http://127.0.0.1:${{ ports.p }}/x?key=${{ secrets.TOKEN }}" } }),
        ),
        (KEY, noise.clone()),
        (&key_file, noise),
        (TOKEN, no_key(230)),
        (TOKEN, no_key(370)),
    ] {
        let sandbox = suite(
            json!({ "secrets": ["TOKEN"], "services": echo_server(json!({ "type": "object" })) }),
            json!([step]),
        );
        let ran = run(&sandbox, secret).exits(1);
        assert_nowhere(&sandbox, &ran, "MadeUp");
    }
}

#[test]
fn a_kept_folder_has_no_secret_in_a_name_a_link_or_a_large_file() {
    let script = "mkdir $T; touch $T/$T.json; ln -s /$T link; echo $T >db; truncate -s 65M db; echo $T >tool; chmod 555 tool .; exit 1";
    let sandbox = secretive(json!([with_token(script)]));
    let ran = run(&sandbox, TOKEN).exits(1);
    assert_nowhere(&sandbox, &ran, "MadeUp");
    let work = std::path::PathBuf::from(ran.evaluation()["work"].as_str().unwrap());
    assert!(
        work.join("__REDACTED_TOKEN__/__REDACTED_TOKEN__.json")
            .exists()
    );
    assert!(
        std::fs::read_to_string(work.join("db"))
            .unwrap()
            .starts_with("Proofmark removed")
    );
}

/// Root may remove anything, so as root this runs without that power.
const AS_A_USER: &str = r#"[ "$(id -u)" = 0 ] && set -- setpriv --bounding-set=-dac_override,-dac_read_search,-fowner; TOKEN=MadeUp0123 "$@" "$0" run"#;

#[test]
fn a_read_only_tree_is_removed() {
    let sandbox = secretive(json!([with_token(
        "mkdir -p ~/mod/a; echo $T >~/mod/a/f; chmod -R a-w ~/mod; chmod 0 ~/mod/a; ! rm -rf ~/mod 2>/dev/null"
    )]));
    run_script(&sandbox, AS_A_USER).exits(0);
    assert_eq!(std::fs::read_dir(sandbox.temp()).unwrap().count(), 0);
}

#[test]
fn a_folder_that_cannot_be_removed_is_named() {
    let sandbox = steps(json!([shell("chmod a-w ../..")]));
    let stays = format!(
        "warning: cannot remove {}/proofmark-",
        sandbox.temp().display()
    );
    run_script(&sandbox, AS_A_USER).exits(0).says(&stays);
    run_script(&sandbox, r#"chmod u+w "$TMPDIR""#).exits(0);
}

#[test]
fn sighup_is_an_interrupt_unless_it_is_ignored() {
    for (start, code) in [
        (r#"exec env --default-signal=HUP "$0" run"#, 130),
        (r#"trap '' HUP; exec "$0" run"#, 0),
    ] {
        let write = json!({ "write": { "path": "conf.env", "text": "${{ secrets.TOKEN }}" } });
        let sandbox = secretive(json!([
            write,
            shell(r#"touch "$0/began"; until [ -e "$0/go" ]; do sleep 0.05; done"#)
        ]));
        let run = script(&sandbox, start)
            .env("TOKEN", TOKEN)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        eventually("the step begins", || sandbox.dir().join("began").exists());
        kill(Pid::from_raw(run.id().cast_signed()), Signal::SIGHUP).unwrap();
        if code == 0 {
            sandbox.write("go", "");
        }
        let ran = sandbox.finish(run.wait_with_output().unwrap()).exits(code);
        assert_eq!(ran.evaluation()["status"] == "interrupted", code == 130);
        assert_nowhere(&sandbox, &ran, "MadeUp");
        assert_eq!(sandbox.survivors(), [""; 0]);
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn an_excerpt_of_stderr_keeps_the_line_that_names_the_error() {
    let command = ["node", "-e", "require('./left-out.js')"];
    let connect = json!([{ "mcp": { "service": "s", "connect": {} } }]);
    let sandbox = suite(
        json!({ "services": { "s": { "command": command, "mcp": {} } } }),
        connect,
    );
    sandbox
        .run(&["run"])
        .exits(1)
        .says("Error: Cannot find module './left-out.js'");
    Sandbox::new()
        .run(&[&["init", "--"], &command[..]].concat())
        .exits(1)
        .says("Error: Cannot find module");
    steps(json!([{ "run": command }]))
        .run(&["run"])
        .exits(1)
        .says("Error: Cannot find module");
}
