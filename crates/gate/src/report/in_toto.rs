//! A lane's evidence as an in-toto Statement v1 with the test-result predicate.

use crate::bundle::lane::{Facts, Lane};
use crate::evidence::EVIDENCE;
use crate::journal::ScenarioStatus;
use serde_json::{Value, json};

const STATEMENT: &str = "https://in-toto.io/Statement/v1";
const PREDICATE: &str = "https://in-toto.io/attestation/test-result/v0.1";

/// None if the lane has nothing to attest: no subject, and no clean commit.
pub fn statement(facts: &Facts, all: &[Lane]) -> Option<Value> {
    let Facts {
        begin, evaluation, ..
    } = facts;
    let files = facts.subject.iter().map(|file| {
        let mut descriptor = json!({ "name": file.name, "digest": { "sha256": file.sha256 } });
        if file.reference {
            descriptor["annotations"] = json!({ "reference": true });
        }
        descriptor
    });
    // What a dirty tree held is not that commit.
    let commit = begin.commit.iter().filter(|commit| !commit.dirty);
    let same_tree = facts
        .borrowed_from()
        .into_iter()
        .flat_map(|_| &facts.stands_for);
    let same_tree = same_tree.map(|commit| {
        json!({ "name": "commit", "digest": { "gitCommit": commit }, "annotations": { "same_tree": true } })
    });
    let subject: Vec<Value> = files
        .chain(
            commit.map(|commit| json!({ "name": "commit", "digest": { "gitCommit": commit.sha } })),
        )
        .chain(same_tree)
        .collect();

    // A lane passes with scenarios that were waived, only warned or did not apply.
    let scenarios = evaluation
        .scenarios
        .iter()
        .filter(|scenario| scenario.status == ScenarioStatus::Passed)
        .map(|scenario| scenario.name.clone());
    let passed: Vec<String> = scenarios
        .chain(
            evaluation
                .witnesses
                .iter()
                .map(|witness| format!("witness {}", witness.name)),
        )
        .collect();
    let waived = evaluation
        .waivers
        .iter()
        .filter(|waiver| waiver.count > 0)
        .map(|waiver| &*waiver.rule);
    let rules = waived
        .chain(evaluation.warnings.iter().map(|warning| warning.name()))
        .map(|rule| format!("rule {rule}"));
    let unverifiable =
        (evaluation.metrics.unverifiable > 0).then(|| "verdicts on redacted data".to_owned());
    let failed_too = all.iter().filter(|lane| {
        lane.facts
            .as_ref()
            .is_some_and(|failure| facts.repeats(failure))
    });
    let excused = failed_too
        .filter_map(Lane::exception)
        .map(|exception| format!("flaky {exception}"));
    let warned: std::collections::BTreeSet<String> =
        rules.chain(unverifiable).chain(excused).collect();
    let mut predicate = json!({
        "result": if warned.is_empty() { "PASSED" } else { "WARNED" },
        "configuration": [
            {
                "name": begin.suite.name,
                "digest": { "sha256": begin.suite.sha256 },
                "annotations": {
                    "lane": begin.lane,
                    "vars": begin.vars,
                    "platform": begin.platform,
                    "tools": facts.tools,
                    "reference_subject": facts.is_reference(),
                },
            },
            { "name": EVIDENCE, "digest": { "sha256": facts.evidence }, "mediaType": "application/json" },
        ],
        "passedTests": passed,
        "warnedTests": warned,
        "failedTests": [],
    });
    if let Some(url) = begin.ci.as_ref().and_then(|ci| ci.url.as_deref()) {
        predicate["url"] = url.into();
    }
    (!subject.is_empty()).then(|| json!({ "_type": STATEMENT, "subject": subject, "predicateType": PREDICATE, "predicate": predicate }))
}
