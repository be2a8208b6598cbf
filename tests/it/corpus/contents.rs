//! A corpus holds all that its edition added, and nothing of the machine that made it.

use super::{Corpus, corpora, items, text};
use crate::common::files_below;
use proofmark_core::suite::rules;
use proofmark_format::journal::Edition;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// The actions that each edition added, and after a dot each key that picks an operation.
const ACTIONS: &[&str] = &[
    "run http write file copy send log start stop value client wire coverage build mcp.tool \
    mcp.method mcp.resource mcp.prompt mcp.list mcp.notify mcp.wait mcp.listen mcp.raw mcp.connect \
    mcp.close agent.connect agent.disconnect agent.build agent.doctor agent.verify agent.reload \
    agent.scan agent.line wire.silent wire.control client.integration",
    "edit move remove touch tree mirror mirror.sources compare signal wait processes connect \
    disconnect closed send.to receive receive.silent rpc rpc.notify sleep log.match log.silent \
    run.interrupt run.outputs run.pty run.when http.unix stop.if_running mcp.calls mcp.together \
    mcp.allowErrors mcp.login mcp.surface mcp.baseline mcp.generate mcp.task mcp.headers \
    mcp.requestId",
];

/// The content of every file of this name, those of witnesses included.
fn all(corpus: &Corpus, name: &str) -> impl Iterator<Item = String> {
    let files = files_below(&corpus.sandbox.dir()).into_iter();
    let named = files.filter(move |file| file.ends_with(name));
    named.map(|file| fs::read_to_string(file).unwrap())
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn lacking<'a>(names: impl Iterator<Item = &'a str>, seen: &BTreeSet<String>) -> Vec<&'a str> {
    names.filter(|name| !seen.contains(*name)).collect()
}

#[test]
fn each_has_every_action_of_its_edition() {
    for corpus in corpora() {
        let mut actions = BTreeSet::new();
        for journal in all(&corpus, "journal.jsonl") {
            for entry in journal.lines().map(parse) {
                let attempt = &entry["event"]["attempt"];
                if let Some(action) = attempt["action"].as_str() {
                    let keys = attempt["request"].as_object().into_iter().flatten();
                    actions.extend(keys.map(|(key, _)| format!("{action}.{key}")));
                    actions.insert(action.to_owned());
                }
            }
        }
        let added = ACTIONS[corpus.edition as usize - 1].split(' ');
        assert_eq!(lacking(added, &actions), [""; 0]);
    }
}

#[test]
fn each_breaks_every_rule_of_its_edition() {
    for corpus in corpora() {
        let mut broken = BTreeSet::new();
        for lane in all(&corpus, "evaluation.json").map(|lane| parse(&lane)) {
            let waived = items(&lane["waivers"]).flat_map(|waiver| items(&waiver["seen"]));
            let reported = waived.chain(items(&lane["warnings"]));
            broken.extend(reported.map(|breach| text(&breach["rule"])));
            broken.extend(items(&lane["failures"]).filter_map(|failure| {
                let named = failure["message"].as_str()?.strip_prefix('[')?;
                Some(named.split_once(']')?.0.to_owned())
            }));
        }
        let breakable = rules::TABLE.iter().filter(|rule| rule.is_adjustable());
        let added = breakable
            .chain([&rules::WIRE_OVERFLOW, &rules::TOO_DEEP])
            .filter(|rule| rule.since == Edition::number(corpus.edition));
        assert_eq!(lacking(added.map(|rule| rule.name), &broken), [""; 0]);
    }
}

/// Panics if a file below the folder names a place that is not one of the corpus's neutral ones.
#[track_caller]
pub fn assert_neutral(dir: &Path) {
    let homes =
        r#"(?m)(^|[\s"'=:(\[]|file://)/(home|root|Users|work|tmp|mnt|var)/[^\s"]*|/\.tools/"#;
    let homes = regex::bytes::Regex::new(homes).unwrap();
    let files = files_below(dir);
    assert!(files.len() > 100);
    let found = |file: &Path| {
        let bytes = fs::read(file).unwrap();
        let mut paths = homes.find_iter(&bytes).map(|path| path.as_bytes());
        // `build-contract` appends this to the work folder.
        let path = paths.find(|path| !path.starts_with(b"'/home/go-build'"))?;
        let path = String::from_utf8_lossy(path);
        Some(format!("{}: {path}", file.display()))
    };
    let found: Vec<_> = files.iter().filter_map(|file| found(file)).collect();
    assert_eq!(found, [""; 0]);
}

#[test]
fn no_file_names_a_place_on_the_machine_that_made_it() {
    corpora().for_each(|corpus| assert_neutral(&corpus.sandbox.dir()));
}
