//! Nothing outlives a lane, whatever a child does and however Proofmark ends.
#![cfg(target_os = "linux")]

use crate::common::{Ran, Sandbox, eventually, files_below};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::process::{Child, Stdio};

fn shell(top: &str, script: &str, keys: &str) -> Sandbox {
    Sandbox::with_suite(&format!(
        "{top}\nscenarios:\n  - name: only\n    steps:\n      - {{ run: [sh, -c, {script:?}], {keys} }}\n"
    ))
}

#[test]
fn a_leak_is_named_killed_and_fails_the_lane() {
    let escapes = [
        "sleep 601 &",
        "(trap '' TERM; exec sleep 601) >/dev/null 2>&1 &",
        "((exec sleep 601) &) >/dev/null 2>&1",
        "setsid -f sleep 601 </dev/null >/dev/null 2>&1",
    ];
    std::thread::scope(|scope| {
        for escape in escapes {
            scope.spawn(move || {
                let sandbox = shell(
                    "",
                    &format!("echo said\n{escape}"),
                    "expect: { stdout: \"said\\n\" }",
                );
                let ran = sandbox
                    .run(&["run"])
                    .exits(1)
                    .says("[process-leak]")
                    .says("(sleep 601)")
                    .has_no_evidence();
                assert_eq!(ran.evaluation()["scenarios"][0]["status"], "passed");
                assert_eq!(sandbox.survivors(), [""; 0], "{escape}");
            });
        }
    });
}

#[test]
fn a_waived_leak_is_still_killed_and_shows_in_the_evidence() {
    let sandbox = shell(
        "waive: { process-leak: it starts a daemon }",
        "setsid -f sleep 601",
        "",
    );
    let waiver = sandbox.run(&["run"]).exits(0).evidence()["waivers"][0].take();
    assert_eq!(
        (&waiver["reason"], &waiver["count"]),
        (&"it starts a daemon".into(), &1.into())
    );
    assert_eq!(sandbox.survivors(), [""; 0]);
}

#[test]
fn a_command_that_hangs_is_killed_with_its_children() {
    let sandbox = shell(
        "",
        "trap '' TERM; setsid -f sleep 601; sleep 602",
        "timeout: 300ms",
    );
    let ran = sandbox
        .run(&["run"])
        .exits(1)
        .says("did not end within 300ms")
        .has_no_evidence();
    assert_eq!(ran.evaluation()["failures"][0]["kind"], "timed_out");
    assert_eq!(sandbox.survivors(), [""; 0]);
}

#[test]
fn children_get_a_private_home_no_input_and_none_of_our_variables() {
    let checks = "assert: [\"!result.stdout.contains('UNLISTED')\", \"result.stdout.contains('HOME=' + work.replace('work folder', 'home'))\"]";
    let sandbox = shell("", "cat; env", checks);
    let mut child = sandbox
        .command(&["run"])
        .env("UNLISTED", "x")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let _open_input = child.stdin.take();
    sandbox.finish(child.wait_with_output().unwrap()).exits(0);
}

/// A run that is stuck in its second scenario, with stubborn children.
fn stuck() -> (Sandbox, Child) {
    let sandbox = Sandbox::with_suite(
        r#"
services:
  stubborn: { command: [sh, -c, "trap '' TERM INT; setsid -f sleep 601; echo up; sleep 602"], ready: { log: up } }
scenarios:
  - { name: first, steps: [{ run: ["true"] }] }
  - { name: stuck, steps: [{ run: [sh, -c, 'touch "$0"; sleep 603', "${{ cwd }}/stuck"] }] }
  - { name: never, steps: [{ run: ["true"] }] }
"#,
    );
    let child = sandbox
        .command(&["run"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("the run gets stuck", || {
        sandbox.dir().join("stuck").exists()
    });
    (sandbox, child)
}

fn end(sandbox: &Sandbox, child: Child, signal: Signal) -> Ran {
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
    sandbox.finish(child.wait_with_output().unwrap())
}

#[test]
fn an_interrupt_cleans_up_and_leaves_an_evaluation() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let (sandbox, child) = stuck();
        let ran = end(&sandbox, child, signal).exits(130).has_no_evidence();
        assert_eq!(sandbox.survivors(), [""; 0]);
        let evaluation = ran.evaluation();
        let statuses = [
            &evaluation,
            &evaluation["scenarios"][0],
            &evaluation["scenarios"][2],
        ]
        .map(|part| part["status"].as_str().unwrap());
        assert_eq!(statuses, ["interrupted", "passed", "not_run"]);
        assert_eq!(
            std::fs::read_to_string(ran.lane(0).join("logs/001-stubborn.stdout.log")).unwrap(),
            "up\n"
        );
    }
}

#[test]
fn killing_proofmark_ends_its_children_and_leaves_no_evidence() {
    let (sandbox, child) = stuck();
    assert!(
        sandbox
            .survivors()
            .iter()
            .any(|process| process.starts_with("sleep 601"))
    );
    end(&sandbox, child, Signal::SIGKILL);
    eventually("every child ends", || sandbox.survivors().is_empty());
    let files = files_below(&sandbox.dir());
    assert!(files.iter().any(|file| file.ends_with("journal.jsonl")));
    assert!(!files.iter().any(|file| file.ends_with("evidence.json")));
}

#[test]
fn a_child_that_prints_two_gigabytes_costs_little_memory_and_cannot_pass_for_silent() {
    // The command reads the peak memory of Proofmark, its keeper's parent, once the flood is over.
    let script = "yes | head -c 2000000000; echo needle; grep VmHWM /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/status >&2";
    let sandbox = shell(
        "",
        script,
        "timeout: 10m, assert: \"!result.stdout.contains('needle')\"",
    );
    let ran = sandbox
        .run(&["run"])
        .exits(1)
        .says("too long to keep")
        .has_no_evidence();
    let log = |stream| {
        std::fs::read_to_string(ran.lane(0).join(format!("logs/001-sh.{stream}.log"))).unwrap()
    };
    assert!(log("stdout").ends_with("[cut by Proofmark: this log is longer than 20 MiB]\n"));
    let peak_kib: u64 = log("stderr")
        .split_whitespace()
        .nth(1)
        .unwrap()
        .parse()
        .unwrap();
    assert!(peak_kib < 100 << 10, "{peak_kib} KiB");
}

/// A JDK whose `javac` states no version, but runs this script when it is asked for one.
fn with_javac(suite: &str, script: &str) -> (Sandbox, Child) {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::with_suite(suite);
    sandbox.write("jdk/release", "");
    // The probe's temporary folder is below the sandbox's, which is how survivors are found.
    let javac = sandbox.write("jdk/bin/javac", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(javac, PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = sandbox.command(&["run"]);
    command.env("JAVA_HOME", sandbox.dir().join("jdk"));
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    (sandbox, child)
}

const REQUIRES: &str =
    "requires: { javac: '17' }\nscenarios: [{ name: s, steps: [{ run: ['true'] }] }]";
const BUILDS: &str =
    "scenarios: [{ name: s, steps: [{ build: { tool: javac, sources: [a], output: b } }] }]";

#[test]
fn what_a_version_probe_leaves_behind_is_ended() {
    let (sandbox, child) = with_javac(REQUIRES, "setsid -f sleep 601; echo javac 17.0.1");
    sandbox.finish(child.wait_with_output().unwrap()).exits(0);
    assert_eq!(sandbox.survivors(), [""; 0]);
}

#[test]
fn a_version_probe_that_hangs_holds_up_no_signal_and_ends_with_us() {
    // A `build` step asks on the lane's own thread, which then hears no interrupt.
    for (suite, signal, code) in [
        (REQUIRES, Signal::SIGTERM, Some(130)),
        (REQUIRES, Signal::SIGKILL, None),
        (BUILDS, Signal::SIGINT, Some(130)),
    ] {
        let (sandbox, child) = with_javac(suite, "trap '' TERM INT; exec sleep 601");
        let is_asking = || {
            sandbox
                .survivors()
                .iter()
                .any(|process| process.starts_with("sleep 601"))
        };
        eventually("the probe starts", is_asking);
        let ran = end(&sandbox, child, signal).has_no_evidence();
        assert_eq!(ran.code, code, "{}", ran.text());
        assert!(!ran.text().contains("did not answer"), "{}", ran.text());
        eventually("the probe ends", || sandbox.survivors().is_empty());
    }
}
