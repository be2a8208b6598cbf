//! Runs that were stopped: what failed before that counts, and nothing else does.

use super::*;
use crate::common::eventually;
use nix::sys::signal::{Signal, killpg};
use std::os::unix::process::CommandExt;

/// Ends only if the file `calm` is there, and leaves the file `waiting` before that.
fn wait() -> Value {
    let script = r#"cd "$0/.."; test -e calm || { touch waiting; exec sleep 100; }"#;
    json!({ "run": ["sh", "-c", script, "${{ suite.dir }}"] })
}

fn calm() -> Value {
    json!({ "file": "${{ suite.dir }}/../calm", "expect": { "exists": true } })
}

impl Project {
    fn with(suite: Value) -> Self {
        let project = Self::new();
        project
            .at("author")
            .write("proofmark.yaml", &suite.to_string());
        project.at("author").commit("Another suite");
        project
    }
}

impl Checkout<'_> {
    /// Signals the run's whole group, as a CI runner does. Gives the run's folder.
    fn stop(&self, options: &str, signal: Signal) -> PathBuf {
        let (waiting, out) = (
            self.dir.join("../waiting"),
            self.dir.join(format!("../{signal}")),
        );
        let mut run = self.command(&format!("run --out ../{signal} {options}"));
        let mut run = run
            .process_group(0)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        eventually("the step waits", || waiting.exists());
        killpg(nix::unistd::Pid::from_raw(run.id().cast_signed()), signal).unwrap();
        run.wait().unwrap();
        fs::remove_file(waiting).unwrap();
        fs::read_dir(out).unwrap().next().unwrap().unwrap().path()
    }

    /// The statuses in the store, once the commit has passed too.
    fn after_a_pass(&self, options: &str, exit: i32) -> String {
        self.write("../calm", "");
        self.run_and_push(options, 0);
        self.run("matrix --stored").exits(exit);
        statuses(&self.json("audit --stored", exit)["lanes"]).join(" ")
    }
}

fn with_a_service() -> Project {
    Project::with(json!({
        "name": "s",
        "services": { "web": { "command": ["sleep", "100"] } },
        "scenarios": [{ "name": "a", "steps": [wait()] }],
        "teardown": [calm()],
    }))
}

#[test]
fn a_cancelled_job_does_not_hold_its_commit_back() {
    let project = with_a_service();
    let job = project.at("author");
    for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL] {
        job.push(&job.stop("", signal)).exits(0);
    }
    job.run_and_push("--timeout 500ms", 3);
    job.run("audit --stored").exits(1).says("4 interrupted");
    assert_eq!(
        job.after_a_pass("", 0),
        "passed set_aside set_aside set_aside set_aside"
    );
}

#[test]
fn a_kill_that_edition_2_journaled_as_a_crash_counts_only_if_the_interrupt_does_not_explain_it() {
    let project = with_a_service();
    let job = project.at("author");
    let run = job.stop("", Signal::SIGTERM);
    let path = run.join("s-default/journal.jsonl");
    let journal = fs::read_to_string(&path).unwrap();
    let mut entries = Vec::from_iter(
        journal
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["event"].take()),
    );
    entries[0]["begin"]["edition"] = 2.into();
    let end = entries.pop().unwrap();
    // Up to the start of the step that waits.
    let is_a_wait = |event: &Value| event["enter"]["step"] == 1;
    entries.truncate(entries.iter().position(is_a_wait).unwrap() + 1);
    let crash = |how: &str| json!({ "anomaly": { "rule": "service-exit", "service": "web", "detail": format!("`web` {how} while the lane needed it") } });
    let abandoned = json!({ "attempt": {
        "step": 1, "action": "run", "started_ms": 0, "request": null,
        "outcome": { "fault": { "kind": "broke", "message": "abandoned" } },
    } });
    let killed = crash("was killed by signal 9");
    for (events, ended_ms, status) in [
        (vec![crash("exited with status 3")], 100_010, "failed"),
        (vec![crash("was killed by signal 11")], 100_010, "failed"),
        (vec![killed.clone(), abandoned], 100_010, "failed"),
        (vec![killed.clone()], 105_000, "failed"),
        (vec![killed], 100_010, "interrupted"),
    ] {
        let timed = entries
            .iter()
            .chain(&events)
            .map(|event| (event, 100_000))
            .chain([(&end, ended_ms)]);
        let line =
            |(seq, (event, ms))| format!("{}\n", json!({ "seq": seq, "ms": ms, "event": event }));
        fs::write(&path, String::from_iter(timed.enumerate().map(line))).unwrap();
        assert_eq!(
            statuses(&job.json("audit ../SIGTERM", 1)["lanes"]),
            [status],
            "{events:?}"
        );
    }
    job.push(&run).exits(0);
    assert_eq!(job.after_a_pass("", 0), "passed set_aside");
}

#[test]
fn a_kill_is_known_by_its_signal_and_not_by_its_words() {
    let project = with_a_service();
    let job = project.at("author");
    let path = job
        .stop("", Signal::SIGTERM)
        .join("s-default/journal.jsonl");
    let journal = fs::read_to_string(&path).unwrap();
    let event = |line| serde_json::from_str::<Value>(line).unwrap()["event"].take();
    let mut events = Vec::from_iter(journal.lines().map(event));
    let end = events.pop().unwrap();
    events.truncate(
        events
            .iter()
            .position(|event| event["enter"]["step"] == 1)
            .unwrap()
            + 1,
    );
    for (signal, detail, status) in [
        (json!(15), "it is gone", "interrupted"),
        (json!(11), "it is gone", "failed"),
        (
            Value::Null,
            "`web` was killed by signal 9 at last",
            "failed",
        ),
    ] {
        let crash = json!({ "anomaly": { "rule": "service-exit", "service": "web", "detail": detail, "signal": signal } });
        let line =
            |(seq, event)| format!("{}\n", json!({ "seq": seq, "ms": 100_000, "event": event }));
        let all = events.iter().chain([&crash, &end]).enumerate();
        fs::write(&path, String::from_iter(all.map(line))).unwrap();
        assert_eq!(
            statuses(&job.json("audit ../SIGTERM", 1)["lanes"]),
            [status],
            "{signal}"
        );
    }
}

#[test]
fn the_journal_has_the_signal_that_killed_a_service() {
    let project = Project::with(json!({
        "name": "s",
        "services": { "web": { "command": ["sh", "-c", "read go; kill -TERM $$"] } },
        "scenarios": [{ "name": "a", "steps": [
            { "send": { "service": "web", "line": "go" }, "expect": { "text": "never" } },
        ] }],
    }));
    let job = project.at("author");
    job.run("run --out ../out").exits(1);
    let run = fs::read_dir(job.dir.join("../out"))
        .unwrap()
        .next()
        .unwrap();
    let journal = fs::read_to_string(run.unwrap().path().join("s-default/journal.jsonl"));
    assert!(journal.unwrap().contains(r#""signal":15"#));
}

#[test]
fn a_teardown_that_failed_before_the_interrupt_is_a_failure() {
    let project = Project::with(json!({
        "scenarios": [{ "name": "a", "steps": [{ "run": ["true"] }] }],
        "teardown": [calm(), wait(), calm()],
    }));
    let job = project.at("author");
    job.push(&job.stop("", Signal::SIGINT)).exits(0);
    assert_eq!(job.after_a_pass("", 1), "failed passed");
}

#[test]
fn a_witness_that_was_missed_before_a_kill_is_a_failure() {
    let mut wait = wait();
    wait["if"] = "vars.word == 'slow'".into();
    let check = json!({ "value": "${{ vars.word }}", "assert": "result.value != 'slow'" });
    let witness = |word| json!({ "name": word, "set": { "word": word }, "fails": "a" });
    let project = Project::with(json!({
        "vars": { "word": "right" },
        "scenarios": [{ "name": "a", "steps": [wait, check] }],
        "witnesses": [witness("harmless"), witness("slow")],
    }));
    let job = project.at("author");
    job.push(&job.stop("--witnesses --jobs 1", Signal::SIGKILL))
        .exits(0);
    assert_eq!(job.after_a_pass("", 1), "failed passed");
    job.run("audit --stored").says("`harmless` was not caught");
}

#[test]
fn a_failure_before_the_disk_is_full_reaches_the_store() {
    let rest = json!({ "each": "${{ range(400) }}", "value": "${{ range(60) }}", "assert": "size(result.value) == 60" });
    let project = Project::with(json!({
        "independent": true,
        "scenarios": [{ "name": "flaky", "steps": [calm()] }, { "name": "rest", "steps": [rest] }],
    }));
    let job = project.at("author");
    // A file that grows too large kills the run, or else gives it an error.
    for (trap, exit) in [("-", None), ("''", Some(3))] {
        let script = format!("trap {trap} XFSZ; ulimit -c 0; ulimit -f 64; exec \"$0\" run");
        let mut shell = job.apart(Command::new("sh"));
        shell
            .args(["-c", &script, crate::common::PROOFMARK])
            .env("TMPDIR", project.0.temp());
        assert_eq!(shell.output().unwrap().status.code(), exit);
    }
    job.run("store push").exits(0);
    assert_eq!(job.after_a_pass("", 1), "failed failed passed");
}

type Damage<'a> = &'a dyn Fn(&Path);

fn remove(lane: &Path, names: &[&str]) {
    names
        .iter()
        .for_each(|name| fs::remove_file(lane.join(name)).unwrap());
}

/// Keeps so many of the journal's lines, counted from its end if negative, and adds a tail.
fn tear(lane: &Path, lines: isize, tail: &str) {
    let journal = fs::read_to_string(lane.join("journal.jsonl")).unwrap();
    let all = Vec::from_iter(journal.split_inclusive('\n'));
    let kept = all[..lines.rem_euclid(all.len() as isize) as usize].concat();
    fs::write(lane.join("journal.jsonl"), kept + tail).unwrap();
}

const LAST_FILES: &[&str] = &["evaluation.json", "../summary.json"];

#[test]
fn no_torn_or_missing_file_keeps_a_failure_out_of_the_store() {
    let project = Project::new();
    let job = project.at("author");
    let cut = |tail| move |lane: &Path| (tear(lane, -1, tail), remove(lane, LAST_FILES)).0;
    let cases: [(Damage<'_>, i32, &str); 9] = [
        (&cut("{\"seq\":9,\"m"), 0, "failed"),
        (&cut("\0\0\0\0"), 0, "failed"),
        (&cut("{\"se{}\n{}\n"), 0, "failed"),
        (&|lane| tear(lane, -1, "{"), 0, "failed"),
        (&|lane| tear(lane, 2, "{"), 0, "failed"),
        (
            &|lane| fs::write(lane.join("evaluation.json"), "").unwrap(),
            0,
            "failed",
        ),
        (
            &|lane| fs::write(lane.join("../summary.json"), "").unwrap(),
            1,
            "failed",
        ),
        (
            &|lane| remove(lane, &["suite/proofmark.yaml"]),
            1,
            "invalid",
        ),
        (&|lane| remove(lane, &["journal.jsonl"]), 1, "invalid"),
    ];
    for (number, (damage, exit, status)) in cases.into_iter().enumerate() {
        job.git(&format!("commit -q --allow-empty -m {number}"));
        let run = job.fail();
        damage(&run.join("greetings-german"));
        job.push(&run).exits(exit);
        let audit = job.json("audit --stored", 1);
        assert!(
            statuses(&audit["lanes"]).contains(&status),
            "{number}: {audit}"
        );
    }
}

#[test]
fn what_a_kill_leaves_of_a_sound_lane_is_no_damage() {
    let project = Project::new();
    let job = project.at("author");
    let cases: [Damage<'_>; 4] = [
        &|lane| (tear(lane, 3, "{\"seq"), remove(lane, LAST_FILES)).0,
        &|lane| (tear(lane, 0, ""), remove(lane, LAST_FILES)).0,
        &|lane| (tear(lane, 0, "{\"seq"), remove(lane, LAST_FILES)).0,
        &|lane| remove(lane, &["../summary.json"]),
    ];
    for damage in cases {
        let run = job.make_run("", 0);
        remove(&run, &["greetings-german/evidence.json"]);
        damage(&run.join("greetings-german"));
        job.push(&run).exits(0);
    }
    job.run("audit proofmark-runs")
        .exits(1)
        .says("4 interrupted");
    job.run("matrix --stored --policy policy.yaml").exits(1);
    job.run_and_push("", 0);
    job.run("audit --stored --policy policy.yaml").exits(0);
    job.run("matrix --policy policy.yaml").exits(0);

    // A bad line in the middle is no kill's doing, and a failure may be behind it.
    let lane = job.make_run("", 0).join("greetings-german");
    tear(&lane, 2, "{\"seq\n{}\n");
    remove(&lane, &[LAST_FILES, &["evidence.json"]].concat());
    job.run("matrix --policy policy.yaml")
        .exits(1)
        .says("line 3");
}
