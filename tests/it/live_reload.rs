//! The `live-reload` suite, on the reference agent and on reloaders that we did not write.

use crate::common::builds::{column, run_in};
use crate::common::{Ran, Sandbox};
use serde_json::json;
use sha2::{Digest, Sha256};
use std::{env, fs};

const CAUGHT_BY: [&str; 3] = ["new-value", "same-process", "same-instance"];

fn run(sandbox: &Sandbox, args: &[&str]) -> Ran {
    run_in(sandbox, &[&["live-reload"], args].concat(), |_| {})
}

#[test]
fn the_reference_agent_passes_and_every_witness_is_caught() {
    let sandbox = Sandbox::new();
    let evidence = run(&sandbox, &["--witnesses"]).exits(0).evidence();
    assert_eq!(column(&evidence["scenarios"], "status"), ["passed"; 5]);
    assert_eq!(column(&evidence["witnesses"], "caught_by"), CAUGHT_BY);
    assert_eq!(evidence["reference_subject"], true);
}

#[test]
#[cfg(unix)]
fn each_kind_of_edit_catches_the_reloader_that_overlooks_it() {
    use crate::common::{builds::succeed, repo};
    const EDITS: [&str; 5] = [
        "rename",
        "same-second",
        "older-time",
        "revert",
        "clean-build",
    ];
    let made = Sandbox::new();
    made.write(
        "manifest",
        "Premain-Class: Flawed\nCan-Redefine-Classes: true\n",
    );
    let tool = |name: &str, args: &[&str]| {
        succeed(
            std::process::Command::new(name)
                .args(args)
                .current_dir(made.dir()),
        )
    };
    tool(
        "javac",
        &["-d", "classes", &repo("fixtures/reloaders/Flawed.java")],
    );
    tool(
        "jar",
        &["cfm", "flawed.jar", "manifest", "-C", "classes", "."],
    );
    let agent = &format!("agent={}", made.dir().join("flawed.jar").display());
    let try_edits = |flaw: &str, edits: &[&str]| {
        let (options, edits) = (
            format!("agent_options={flaw}"),
            format!("edits={}", json!(edits)),
        );
        let sandbox = Sandbox::new();
        let ran = run(
            &sandbox,
            &[
                "--set",
                agent,
                "--set",
                &options,
                "--set",
                &edits,
                "--set",
                "within=5s",
            ],
        );
        (ran.evaluation(), ran)
    };
    // No other scenario has two edits in one second. Alone, since a slowed compiler would hide it.
    let others: Vec<_> = EDITS.into_iter().filter(|e| *e != "same-second").collect();
    try_edits("same-second", &others).1.exits(0);
    // Side by side, since they spend much of their time waiting.
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let (evaluation, ran) = try_edits("none", &EDITS);
            assert_eq!(
                column(&evaluation["scenarios"], "status"),
                ["passed"; 10],
                "{}",
                ran.text()
            );
        });
        for flaw in EDITS {
            scope.spawn(move || {
                let (evaluation, ran) = try_edits(flaw, &[flaw]);
                ran.exits(1).says("the application gives the new value");
                assert_eq!(column(&evaluation["failures"], "scenario"), [flaw]);
            });
        }
    });
}

#[test]
fn options_that_reload_nothing_fail() {
    let sandbox = Sandbox::new();
    let run = run(
        &sandbox,
        &["--set", r#"jvm_options=["-Xss2m"]"#, "--set", "within=1s"],
    );
    run.exits(1).says("unedited").has_no_evidence();
}

#[test]
fn an_unknown_app_is_refused_before_anything_starts() {
    let sandbox = Sandbox::new();
    run(&sandbox, &["--set", "app=sprong"])
        .exits(2)
        .says("sprong")
        .has_no_evidence();
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn hotswap_agent_reloads_in_place() {
    let sandbox = Sandbox::new();
    let jar = env::var("HOTSWAP_AGENT").unwrap();
    let agent = format!("agent={jar}");
    let opens = r#"jvm_options=["--add-opens=java.base/java.lang=ALL-UNNAMED"]"#;
    let options = "agent_options=autoHotswap=true";
    let run = run(
        &sandbox,
        &[
            "--witnesses",
            "--set",
            &agent,
            "--set",
            options,
            "--set",
            opens,
        ],
    );
    let evidence = run.exits(0).evidence();
    let sha256 = hex::encode(Sha256::digest(fs::read(jar).unwrap()));
    assert_eq!(
        evidence["subject"],
        json!([{ "name": "agent", "sha256": sha256, "reference": false }])
    );
    assert_eq!(evidence["metrics"]["restarts"]["count"], 0);
    assert_eq!(column(&evidence["witnesses"], "caught_by"), CAUGHT_BY);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn spring_boot_devtools_is_a_restart_with_lost_state_in_the_same_process() {
    let sandbox = Sandbox::new();
    let jars = fs::read_dir(env::var("SPRING_DEVTOOLS").unwrap()).unwrap();
    let jars: Vec<_> = jars.map(|jar| jar.unwrap().path()).collect();
    let run = run(
        &sandbox,
        &[
            "--set",
            "app=spring",
            "--set",
            &format!("classpath={}", json!(jars)),
        ],
    );
    let run = run
        .exits(1)
        .says("a restart, with lost state: instance changed");
    let evaluation = run.has_no_evidence().evaluation();
    assert_eq!(
        column(&evaluation["scenarios"], "status"),
        ["passed", "passed", "passed", "failed", "not_run"]
    );
    assert_eq!(evaluation["metrics"]["restarts"]["count"], 1);
}
