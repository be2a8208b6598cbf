//! The contract calls no tool that may write, unless the user names it.

use super::modern;
use crate::common::mcp::{Odd, Run, http, stdio};
use std::collections::BTreeSet;

const PROBES: [&str; 4] = [
    "bad-arguments",
    "task-only-tool",
    "finished-task",
    "parameter-headers",
];

fn probes(server: Odd, vars: &[&str]) -> Run {
    let names = PROBES
        .iter()
        .filter(|name| !server.path.is_empty() || **name != PROBES[3]);
    let only = names
        .chain(&["discovery"])
        .flat_map(|name| ["--only", name]);
    server.contract(&Vec::from_iter(only.chain(vars.iter().copied())))
}

/// The names that reached the server, by its own log.
fn called(run: &Run) -> BTreeSet<String> {
    let all = run.everything();
    let names = all
        .lines()
        .filter_map(|line| line.strip_prefix("was called: ")?.strip_suffix('.'));
    names.map(str::to_owned).collect()
}

fn real_tools(run: &Run) -> Vec<String> {
    Vec::from_iter(
        called(run)
            .into_iter()
            .filter(|name| !name.starts_with("no_such_t") && name != "undefined"),
    )
}

#[track_caller]
fn assert_untried(run: &Run, scenario: &str, tool: &str) {
    let lane = &run.json("evaluation.json")[0];
    let mut all = lane["scenarios"].as_array().unwrap().iter();
    let found = all.find(|one| one["name"] == scenario).unwrap();
    assert_eq!(found["status"], "not_applicable", "{}", run.output);
    let said = format!("--set tools='[NAME]': {tool}");
    assert!(
        found["untried"]
            .as_str()
            .is_some_and(|text| text.ends_with(&said)),
        "{found}"
    );
    let shown = |line: &str| line.contains(&format!(" {scenario}: ")) && line.ends_with(&said);
    assert!(run.output.lines().any(shown), "{}", run.output);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn no_scenario_or_rule_calls_an_unmarked_tool_and_each_says_what_it_left() {
    let opt_in = "fatal=[schema-rejects-missing, error-output-schema, text-mirrors-structured]";
    let older = stdio("full,unmarked,logs-calls,takes-bad-arguments").contract(&[opt_in]);
    let newer = modern(http("full,unmarked,logs-calls,takes-bad-arguments")).contract(&[opt_in]);
    for run in [&older, &newer] {
        run.passed();
        assert!(!called(run).is_empty());
        assert_eq!(real_tools(run), [""; 0]);
        assert_untried(run, "bad-arguments", "echo");
    }
    assert_untried(&older, "task-only-tool", "report");
    assert_untried(&older, "finished-task", "report");
    assert_untried(&newer, "parameter-headers", "report");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_tool_is_called_only_if_it_reads_alone_or_is_named() {
    let both: &[&str] = &["echo", "report"];
    for (server, vars, expected) in [
        (stdio("full,logs-calls"), &[][..], both),
        (modern(http("full,logs-calls")), &[], both),
        (stdio("full,logs-calls,harmless-writer"), &[], &[]),
        (stdio("full,logs-calls,also-destructive"), &[], &[]),
        (
            stdio("full,logs-calls,unmarked"),
            &["tools=[echo, report]"],
            both,
        ),
        (stdio("full,logs-calls,unmarked"), &["tool=echo"], &["echo"]),
        (
            modern(http("full,logs-calls,unmarked")),
            &["tools=[report]"],
            &["report"],
        ),
        (
            stdio("full,logs-calls"),
            &["call_tools=false", "tools=[echo]", "tool=echo"],
            &[],
        ),
        (modern(http("full,logs-calls")), &["call_tools=false"], &[]),
    ] {
        let run = probes(server, vars);
        assert_eq!(run.exit, 0, "{}", run.output);
        // A call whose header differs is refused before the server's log.
        let is_probed = run.with_status("passed").contains(&PROBES[3].to_owned());
        let mut reached = real_tools(&run);
        reached.extend(is_probed.then(|| "report".to_owned()));
        assert_eq!(reached, expected, "{server:?} {vars:?}");
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_named_tool_is_judged_and_a_misspelt_one_fails() {
    let lax = stdio("full,unmarked,takes-bad-arguments");
    for (named, said) in [("tools=[echo]", "did not refuse"), ("tools=[ecko]", "ecko")] {
        let run = probes(lax, &[named]);
        run.failed_with(said);
        assert_eq!(run.with_status("failed"), ["bad-arguments"]);
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_tool_that_has_stopped_being_read_only_is_not_called() {
    let run = probes(stdio("full,logs-calls,turns-destructive"), &[]);
    run.failed_with("are now listed otherwise");
    assert_eq!(real_tools(&run), [""; 0]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_server_that_can_only_destroy_gets_no_call_at_all() {
    let run =
        modern(http("only-destroys,logs-calls,runs-any-tool,oauth")).contract(&["oauth=true"]);
    run.passed();
    assert_eq!(called(&run), BTreeSet::new());
    for scenario in ["bad-arguments", "unknown-tool", "name-header", "no-token"] {
        assert_untried(&run, scenario, "echo");
    }
}
