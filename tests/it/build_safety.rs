//! The `build-safety` suite, on the real Maven and Gradle.

use crate::common::builds::{column, home_of, only_a_jdk, passed, run_in, succeed};
use crate::common::{Sandbox, repo};
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const SCENARIOS: [&str; 9] = [
    "opt-out",
    "partial-failure",
    "competing-owner",
    "same-owner-recovery",
    "exact-byte-receipts",
    "up-to-date-barrier",
    "offline-before-output",
    "wrapper-exits",
    "wrapper-killed",
];

#[test]
fn a_required_lane_is_not_skipped() {
    let sandbox = Sandbox::new();
    let run = |args: &[&str]| {
        run_in(
            &sandbox,
            &[&["build-safety", "--allow-empty"], args].concat(),
            only_a_jdk,
        )
    };
    run(&[]).exits(0);
    run(&["--require", "gradle"])
        .exits(3)
        .says("install Gradle");
}

#[cfg(unix)]
#[test]
fn a_tool_that_is_too_old_skips_its_lane() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    let mvn = sandbox.write("old/bin/mvn", "#!/bin/sh\necho 'Apache Maven 3.6.3'\n");
    fs::set_permissions(mvn, fs::Permissions::from_mode(0o755)).unwrap();
    let run = run_in(&sandbox, &["build-safety", "--lane", "maven"], |command| {
        command.env("MAVEN_HOME", sandbox.dir().join("old"));
    });
    let summary = run.exits(3).says("3.6.3").says("install Maven").summary();
    assert_eq!(summary["lanes"][0]["status"], "skipped");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn both_tools_pass_and_catch_every_witness() {
    let sandbox = Sandbox::new();
    // The witnesses are failed runs, so this shows that no process outlives those either.
    let lanes = passed(run_in(
        &sandbox,
        &["build-safety", "--require", "*", "--witnesses"],
        |_| {},
    ));
    assert_eq!(column(&json!(lanes), "lane"), ["maven", "gradle"]);
    for evidence in &lanes {
        assert_eq!(column(&evidence["scenarios"], "name"), SCENARIOS);
        assert_eq!(column(&evidence["scenarios"], "status"), ["passed"; 9]);
        let caught_by = [1, 1, 2, 5, 6, 7, 8].map(|scenario| SCENARIOS[scenario]);
        assert_eq!(column(&evidence["witnesses"], "caught_by"), caught_by);
        assert_eq!(evidence["metrics"]["restarts"]["count"], 0);
        assert_eq!(
            evidence["metrics"]["false_completions"],
            json!({ "count": 0, "claims": 2, "rate": 0.0 })
        );
        assert!(evidence["tools"][evidence["lane"].as_str().unwrap()]["version"].is_string());
    }
    sandbox.run(&["audit", "proofmark-runs"]).exits(0);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn an_agent_that_ignores_the_hold_fails_also_over_protocol_2() {
    let sandbox = Sandbox::new();
    let args = [
        "build-safety",
        "--lane",
        "maven",
        "--set",
        "fault=hold-ignored",
        "--set",
        "protocol=2",
    ];
    let run = run_in(&sandbox, &args, |_| {})
        .exits(1)
        .says("nothing goes live");
    let statuses = &run.has_no_evidence().evaluation()["scenarios"];
    assert_eq!(
        column(statuses, "status")[..3],
        ["passed", "failed", "not_run"]
    );
}

/// Compiles a stand-in for one of Reclazz's plugins against the tool's own jars.
fn stand_in(tool: &str, libraries: PathBuf, jar: &Path) {
    let sources = Path::new(&repo("tests/builds/safe-build")).join(tool);
    let classes = tempfile::tempdir().unwrap();
    let mut javac = Command::new("javac");
    javac.args([
        "-proc:none",
        "--release",
        "17",
        "-Xlint:all,-path,-classfile",
        "-Werror",
        "-cp",
    ]);
    javac.arg(libraries.join("*")).arg("-d").arg(classes.path());
    succeed(
        javac.args(
            fs::read_dir(sources.join("standin"))
                .unwrap()
                .map(|file| file.unwrap().path()),
        ),
    );
    fs::create_dir_all(jar.parent().unwrap()).unwrap();
    let mut pack = Command::new("jar");
    succeed(
        pack.arg("-cf")
            .arg(jar)
            .arg("-C")
            .arg(classes.path())
            .args([".", "-C"])
            .arg(sources)
            .arg("META-INF"),
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn plugins_from_local_artifacts_can_replace_the_terminal_wrapper() {
    let maven =
        "my repo/com/onurkat/reclazz/reclazz-maven-plugin/0-standin/reclazz-maven-plugin-0-standin";
    let set = format!("maven_plugin={maven}.jar");
    let args = [
        "build-safety",
        "--require",
        "*",
        "--set",
        &set,
        "--set",
        "gradle_plugin=my plugin.jar",
    ];
    let sandbox = Sandbox::new();
    let folder = sandbox.dir();
    stand_in(
        "maven",
        home_of("mvn").join("lib"),
        &folder.join(format!("{maven}.jar")),
    );
    fs::copy(
        repo("tests/builds/safe-build/maven/plugin.pom"),
        folder.join(format!("{maven}.pom")),
    )
    .unwrap();
    stand_in(
        "gradle",
        home_of("gradle").join("lib"),
        &folder.join("my plugin.jar"),
    );
    let lanes = passed(run_in(&sandbox, &args, |_| {}));
    assert_eq!(lanes.len(), 2);
    for evidence in &lanes {
        assert_eq!(column(&evidence["scenarios"], "status"), ["passed"; 7]);
        assert_eq!(
            column(&evidence["subject"], "name"),
            ["agent", "mcp", "plugin"]
        );
    }
    // A copy in the shared cache would be used in place of the next release with that version.
    let cache = PathBuf::from(std::env::var_os("PROOFMARK_CACHE").unwrap());
    assert!(
        !cache
            .join(maven.replace("my repo", "maven/repository") + ".jar")
            .exists()
    );
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn no_daemon_or_jvm_outlives_an_interrupted_or_killed_run() {
    use crate::common::files_below;
    use nix::sys::signal::{Signal, kill};
    use std::time::{Duration, Instant};

    fn wait_until(what: &str, seconds: u64, mut holds: impl FnMut() -> bool) {
        let start = Instant::now();
        while !holds() {
            assert!(
                start.elapsed() < Duration::from_secs(seconds),
                "never: {what}"
            );
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    // Once with a warm daemon beside the application, once while the daemon is starting.
    for (signal, running) in [
        (Signal::SIGINT, "probe.App"),
        (Signal::SIGKILL, "GradleDaemon"),
    ] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&["run", "build-safety", "--lane", "gradle"]);
        let mut child = command.stdout(std::process::Stdio::null()).spawn().unwrap();
        wait_until(running, 600, || {
            assert_eq!(child.try_wait().unwrap(), None);
            let lines = sandbox.survivors().concat();
            lines.contains(running) && lines.contains("GradleDaemon")
        });
        kill(nix::unistd::Pid::from_raw(child.id().cast_signed()), signal).unwrap();
        let status = child.wait().unwrap();
        if signal == Signal::SIGINT {
            assert_eq!(status.code(), Some(130));
            assert_eq!(sandbox.survivors(), [""; 0]);
        }
        // Well before the daemon's idle timeout would end it.
        wait_until("the end of every process", 60, || {
            sandbox.survivors().is_empty()
        });
        assert!(
            !files_below(&sandbox.dir())
                .iter()
                .any(|file| file.ends_with("evidence.json"))
        );
    }
}
