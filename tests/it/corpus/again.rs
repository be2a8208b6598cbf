//! The suites that a release ran still run, and come to the same statuses.

use super::{Corpus, Statuses, corpora, printed, statuses};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub struct Again {
    args: Vec<String>,
    /// As `run` gives them. A lane that `--only` narrows passes here, and is skipped in an audit.
    lanes: Statuses,
}

/// These are run without their witnesses, which would double the time of all the runs together.
/// Their stored witnesses are still judged by `audit`.
const MANY_WITNESSES: &[(u32, &str)] = &[
    (1, "actions/client"),
    (1, "actions/wire"),
    (1, "rules/caught"),
];

/// The release of that edition passed these runs although their server breaks the specification.
/// With these rules waived, each runs as it did.
const CORRECTED: &[(u32, &str, &str)] = &[
    (
        1,
        "actions/mcp",
        "request-id unasked-log bad-subscription http-status",
    ),
    (1, "rules/waived", "undeclared-capability"),
    (1, "built-in/mcp-contract-http", "http-status"),
];

/// Witnesses of these quote words of ours that have changed, as the changelog says. Each must still
/// fail its own scenario, and be missed for nothing but those words.
const REWORDED: &[(u32, &str)] = &[
    (1, "actions/agent"),
    (1, "actions/build"),
    (1, "witnesses/checks"),
    (1, "witnesses/daemon"),
    (1, "witnesses/mcp"),
    (2, "witnesses/codes"),
];

/// UTF-16 needs its byte order mark now, so this takes the changelog's upgrade step.
fn save_as_utf_8(corpus: &Corpus) {
    for name in ["utf-16le", "utf-16be"] {
        let path = corpus
            .sandbox
            .dir()
            .join(format!("suites/language/saved/{name}.yaml"));
        let Ok(bytes) = std::fs::read(&path) else {
            continue;
        };
        let unit = if name.ends_with("le") {
            u16::from_le_bytes
        } else {
            u16::from_be_bytes
        };
        let units = Vec::from_iter(bytes.chunks(2).map(|pair| unit([pair[0], pair[1]])));
        std::fs::write(path, String::from_utf16(&units).unwrap()).unwrap();
    }
}

/// Runs the released copy of a built-in suite in place of today's.
fn run(corpus: &Corpus, name: &str, again: &Again) {
    let dir = corpus.sandbox.dir();
    let fill = |arg: &String| arg.replace("{corpus}", dir.to_str().unwrap());
    let mut args: Vec<_> = again.args.iter().map(fill).collect();
    if name.starts_with("built-in/") {
        args[0] = format!("released/suites/{}.yaml", args[0]);
    }
    let this = (corpus.edition, name);
    if MANY_WITNESSES.contains(&this) {
        args.retain(|arg| arg != "--witnesses");
    }
    if let Some((.., rules)) = CORRECTED.iter().find(|run| (run.0, run.1) == this) {
        let waive: Value = rules.split(' ').map(|rule| (rule, "corrected")).collect();
        args.extend(["--set".to_owned(), format!("waive={waive}")]);
    }
    let mut command = corpus.sandbox.command(&["run", "--json"]);
    command.args(args).envs(&corpus.expected.secrets);
    let ran = corpus.sandbox.finish(command.output().unwrap());
    if !REWORDED.contains(&this) {
        return assert_eq!(
            statuses(&printed(&ran)),
            again.lanes,
            "{name}: {}",
            ran.text()
        );
    }
    let evaluation = ran.evaluation();
    assert_eq!(evaluation["failures"], serde_json::json!([]), "{name}");
    let witnesses = evaluation["witnesses"].as_array().unwrap().iter();
    let missed = Vec::from_iter(witnesses.filter(|witness| witness["caught_by"].is_null()));
    assert!(!missed.is_empty(), "{name} needs no exception");
    for witness in missed {
        assert!(
            witness["message"]
                .as_str()
                .unwrap()
                .contains("failed, but not because of"),
            "{witness}"
        );
    }
}

fn run_groups(groups: &[&str]) {
    let mut unseen = groups.to_vec();
    for corpus in corpora() {
        save_as_utf_8(&corpus);
        for (name, stored) in corpus.runs() {
            let group = name.split('/').next().unwrap();
            if let Some(again) = stored.again.as_ref().filter(|_| groups.contains(&group)) {
                run(&corpus, name, again);
                unseen.retain(|other| *other != group);
            }
        }
    }
    assert_eq!(unseen, [""; 0]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_suites_on_the_language_and_on_failures_still_run() {
    run_groups(&["language", "witnesses", "runs", "unsealed"]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_suites_on_actions_still_run() {
    run_groups(&["actions"]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_suites_on_rules_still_run() {
    run_groups(&["rules"]);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_cheap_released_suites_still_run() {
    run_groups(&["built-in", "examples", "extends"]);
}
