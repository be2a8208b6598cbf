//! Each stored run audits as at its release. What today's judge says of it besides is in
//! advisories.txt; after adding a rule, renew that and read the diff:
//!
//!     SNAPSHOTS=overwrite scripts/test corpus::advisories

use super::{corpora, items, printed, text};
use crate::common::repo;
use snapbox::{Assert, Data};

#[test]
fn every_run_audits_as_it_did_at_its_release_and_gets_its_advisories() {
    let mut listed = String::new();
    for corpus in corpora() {
        assert!(corpus.runs().count() > 90);
        for (name, _) in corpus.runs() {
            let audit = corpus.audit(name);
            let mut codes = Vec::new();
            for lane in items(&audit["lanes"]) {
                assert_eq!(lane["edition"], corpus.edition, "{name}");
                for code in items(&lane["advisories"]).map(|one| text(&one["code"])) {
                    if !codes.contains(&code) {
                        codes.push(code);
                    }
                }
            }
            // A lenient run is listed in any case, to show which of them no rule objects to.
            if codes.is_empty() && name.starts_with("lenient/") {
                codes.push("-".to_owned());
            }
            if !codes.is_empty() {
                listed += &format!("{} {name}: {}\n", corpus.edition, codes.join(" "));
            }
        }
    }
    let stored = Data::read_from(repo("tests/it/corpus/advisories.txt").as_ref(), None);
    Assert::new()
        .action_env("SNAPSHOTS")
        .eq(listed, stored.raw());
}

#[test]
fn an_advisory_is_shown_and_fails_nothing() {
    let corpus = corpora().next().unwrap();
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
}

#[test]
fn a_policy_can_refuse_the_edition() {
    for corpus in corpora() {
        let (own, next) = (corpus.edition, corpus.edition + 1);
        for (least, status, exit) in [(own, "passed", 0), (next, "refused", 1)] {
            let policy = format!("min_edition: {least}\nrequire: [{{ suite: greeting }}]");
            corpus.sandbox.write("policy.yaml", policy);
            let gate = |command: &[&str]| {
                let args = [command, &["runs/signed", "--policy", "policy.yaml"]].concat();
                corpus.read(&args).exits(exit)
            };
            assert_eq!(
                printed(&gate(&["audit", "--json"]))["lanes"][0]["status"],
                status
            );
            gate(&["matrix"]).says(status);
            gate(&["export"]);
        }
    }
}
