//! What today's judge says of the corpus, and what a policy can make of its edition.

use super::{items, printed, text, unpack};
use crate::common::PROOFMARK;

/// The codes for each run in `lenient/`. Those that are not listed are still sound.
const CODES: &[(&str, &str)] = &[
    ("assert-rounds-at-53-bits", "assert"),
    ("claim-when-missing-field", "not-evaluated"),
    ("claim-when-not-boolean", "not-evaluated"),
    ("claim-when-type-error", "not-evaluated"),
    (
        "claim-when-unknown-method",
        "unknown-function not-evaluated",
    ),
    ("close-without-session", "empty-scenario no-session"),
    ("default-on-absent-field", "empty-scenario"),
    ("file-guessed-as-utf-16", "guessed-encoding"),
    ("folder-read-as-file", "folder-contents"),
    ("integer-passed-on-rounded", "journal"),
    ("integers-past-64-bits", "expect"),
    ("proof-beside-its-claim", "proof-after-claim"),
    ("proof-is-a-constant", "proof-after-claim"),
    ("proof-observed-earlier", "proof-after-claim"),
    ("proof-repeats-the-claim", "proof-after-claim"),
    ("raw-call-hides-error", "expect"),
    ("raw-call-passes-default", "default-is-error"),
    ("stop-checks-only-how", "service-exit"),
    ("stop-hides-exit-status", "service-exit"),
    ("unknown-function-in-assert", "unknown-function"),
    ("unknown-function-in-identity", "unknown-function"),
    ("unknown-function-in-if", "unknown-function"),
    ("unknown-function-in-needs", "unknown-function"),
    ("witness-caught-by-own-expect-error", "witness-own-error"),
    ("witness-caught-by-own-identity-error", "witness-own-error"),
    ("witness-caught-by-own-regex", "witness-own-error"),
    ("witness-caught-by-own-type-error", "witness-own-error"),
    ("witness-caught-by-unknown-function", "unknown-function"),
];

#[test]
fn each_false_pass_of_the_release_audits_with_its_advisory() {
    let corpus = unpack();
    let mut advised = Vec::new();
    for (run, _) in corpus.runs() {
        if let Some(name) = run.strip_prefix("lenient/") {
            let lane = corpus.audit_with(PROOFMARK, run)["lanes"][0].take();
            assert_eq!(lane["edition"], 1);
            let codes = Vec::from_iter(items(&lane["advisories"]).map(|one| text(&one["code"])));
            advised.extend((!codes.is_empty()).then(|| (name, codes.join(" "))));
        }
    }
    let advised = Vec::from_iter(advised.iter().map(|(name, codes)| (*name, codes.as_str())));
    assert_eq!(advised, CODES);
}

#[test]
fn advisories_are_shown_and_a_policy_can_refuse_the_edition() {
    let corpus = unpack();
    let run = "lenient/proof-is-a-constant";
    let advisory = "[proof-after-claim]";
    corpus
        .read(&["audit", run])
        .exits(0)
        .says("edition 1")
        .says(advisory);
    corpus.read(&["report", run, "--out", "page.html"]).exits(0);
    let page = std::fs::read_to_string(corpus.sandbox.dir().join("page.html"));
    assert!(page.unwrap().contains(advisory));

    for (least, status, exit) in [(1, "passed", 0), (2, "refused", 1)] {
        let policy = format!(
            "min_edition: {least}\nwithout_commit: true\nrequire: [{{ suite: proof-is-a-constant }}]"
        );
        corpus.sandbox.write("policy.yaml", policy);
        let gate = |command: &[&str]| {
            corpus
                .read(&[command, &[run, "--policy", "policy.yaml"]].concat())
                .exits(exit)
        };
        assert_eq!(
            printed(&gate(&["audit", "--json"]))["lanes"][0]["status"],
            status
        );
        gate(&["matrix"]).says(status);
        gate(&["export"]);
    }
}
