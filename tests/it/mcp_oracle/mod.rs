//! Our verdict on thousands of messages, beside those of the official TypeScript and Python SDKs.

mod cases;
mod differences;

use self::cases::{Case, cases};
use self::differences::DIFFERENCES;
use crate::common::mcp::pinned;
use crate::common::repo;
use proofmark_core::protocol;
use proofmark_core::suite::rules::{Kind, MESSAGE_SHAPE};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

/// Whether each takes the message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Verdicts {
    pub ours: bool,
    pub typescript: bool,
    pub python: bool,
}

fn we_take(case: &Case) -> bool {
    let (revision, method, body) = (case.revision, &*case.method, &case.body);
    let misfits = match case.kind {
        "result" => protocol::result(revision, method, &case.asked, body),
        "request" => protocol::request(revision, method, body),
        _ => protocol::notification(revision, method, body),
    };
    // The client decides whether it knows a result's type, and it knows no other without an extension.
    let is_known = body.get("resultType").is_none_or(|kind| kind == "complete");
    let mut rules = misfits
        .all
        .iter()
        .map(|misfit| misfit.rule.unwrap_or(MESSAGE_SHAPE));
    is_known && rules.all(|rule| rule.kind == Kind::Warning)
}

fn ask(program: &str, script: &str, cases: &[Case]) -> Vec<bool> {
    let lines = cases.iter().map(|case| {
        let Case {
            revision,
            kind,
            method,
            asked,
            body,
            ..
        } = case;
        json!({"revision": revision, "kind": kind, "method": method, "asked": asked, "body": body})
            .to_string()
            + "\n"
    });
    let said = duct::cmd!(program, script)
        .stdin_bytes(String::from_iter(lines))
        .read()
        .unwrap();
    let verdicts = Vec::from_iter(said.lines().map(|line| line.parse().unwrap()));
    assert_eq!(verdicts.len(), cases.len());
    verdicts
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn what_both_sdks_refuse_we_refuse_and_every_other_difference_has_its_reason() {
    let seed = std::env::var("ORACLE_SEED").map_or(1, |seed| seed.parse().unwrap());
    let cases = cases(seed);
    assert!(cases.len() > 10_000, "{}", cases.len());
    let typescript = ask(
        "node",
        &format!("{}/../verdicts.mjs", pinned("MCP_SERVERS")),
        &cases,
    );
    let python = ask(
        &pinned("MCP_PYTHON"),
        &repo("fixtures/servers/python/verdicts.py"),
        &cases,
    );

    let (mut counts, mut unexplained) = (BTreeMap::<_, u32>::new(), BTreeSet::new());
    for (case, (typescript, python)) in cases.iter().zip(typescript.into_iter().zip(python)) {
        let ours = we_take(case);
        let verdicts = Verdicts {
            ours,
            typescript,
            python,
        };
        let reason = match (ours, typescript, python) {
            (true, true, true) => Some("all take it"),
            _ if case.place.is_empty() => None,
            (false, false, false) => Some("all refuse it"),
            (true, false, false) => None,
            _ => (DIFFERENCES.iter().find(|(_, fits)| fits(case, verdicts)))
                .map(|(reason, _)| *reason),
        };
        match reason {
            Some(reason) => *counts.entry(reason).or_default() += 1,
            None => {
                let put = case
                    .put
                    .as_ref()
                    .map_or("removed".to_owned(), ToString::to_string);
                unexplained.insert(format!(
                    "{verdicts:?} {} {} {put} {}",
                    case.method, case.place, case.revision
                ));
            }
        }
    }
    println!("{} messages: {counts:#?}", cases.len());
    assert!(
        unexplained.is_empty(),
        "{}",
        Vec::from_iter(unexplained).join("\n")
    );
    for (reason, _) in DIFFERENCES {
        assert!(
            counts.contains_key(reason),
            "no longer a difference: {reason}"
        );
    }
}
