//! Seeded property tests of templates, suite files, redaction, the journal and the judge.

mod emptiness;
#[cfg(unix)]
mod hiding;

use crate::common::Sandbox;
use base64::Engine;
use proofmark_core::judge::Judge;
use proofmark_core::suite::Suite;
use proofmark_core::suite::plan::{Inputs, Plan};
use proofmark_core::suite::rules::Rulebook;
use proofmark_core::suite::template::{Piece, split};
use proofmark_format::journal::numbers::Precision;
use proofmark_format::journal::redact::Redactor;
use proofmark_format::journal::{Entry, Event, Fault, LaneStatus, Outcome, file, unlike};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value, json};
use std::sync::{Arc, LazyLock};

const SUITE: &str = r#"
subject: [proofmark.yaml]
groups:
  store: [{ write: { path: "${{ args.name }}", text: "${{ nonce }}" }, claim: stored }]
scenarios:
  - name: first
    steps:
      - { use: store, with: { name: a } }
      - { id: a, file: a, until: 1s, expect: { text: "${{ nonce }}" }, proves: stored }
  - name: second
    steps:
      - parallel:
          - { each: [b, c], file: "${{ item }}", expect: { exists: false } }
      - { file: a, holds: 1ms, assert: result.sha256 == steps.a.sha256 }
"#;

fn plan(text: &str) -> Result<(Suite, Plan), proofmark_core::suite::Error> {
    let suite = Suite::from_tree(
        [("proofmark.yaml".to_owned(), text.into())].into(),
        "proofmark.yaml",
        Rulebook::TODAY,
    )?;
    let plan = suite.plan(Inputs::new(&suite.vars(), &Map::new(), "linux"))?;
    Ok((suite, plan))
}

/// The journal of a real run of `SUITE`.
static JOURNAL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let sandbox = Sandbox::with_suite(SUITE);
    std::fs::read(sandbox.run(&["run"]).exits(0).lane(0).join("journal.jsonl")).unwrap()
});

fn entries() -> Vec<Entry> {
    file::read(&JOURNAL[..]).map(Result::unwrap).collect()
}

/// Judges entries as a forger would present them: numbered afresh.
fn passes(entries: Vec<Entry>) -> bool {
    static PLANNED: LazyLock<(Suite, Arc<Plan>)> = LazyLock::new(|| {
        plan(SUITE)
            .map(|(suite, plan)| (suite, Arc::new(plan)))
            .unwrap()
    });
    let mut judge = Judge::new(PLANNED.1.clone());
    (0..)
        .zip(entries)
        .for_each(|(seq, entry)| judge.observe(Entry { seq, ..entry }));
    judge.conclude(&PLANNED.0).status == LaneStatus::Passed
}

fn json_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "\\PC{0,8}".prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 20, 4, |inner| {
        let object =
            prop::collection::vec(("[a-c]", inner.clone()), 0..4).prop_map(Value::from_iter);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            object
        ]
    })
}

#[test]
fn a_real_journal_passes_and_no_part_of_it_does() {
    assert!(passes(entries()));
    for lost in 0..entries().len() {
        let mut rest = entries();
        rest.remove(lost);
        assert!(!passes(rest), "without entry {lost}");
        assert!(
            !passes(entries()[..lost].to_vec()),
            "cut before entry {lost}"
        );
    }
}

proptest! {
    #![proptest_config(Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_template_splits_into_the_pieces_that_made_it(parts in prop::collection::vec(("[^$]{1,6}", "(a|\\{1: \\{2: 3\\}\\}|'\\}\\}'|\"\\\\\"\\}\\}\"){1,3}"), 0..4)) {
        let text: String = parts.iter().map(|(text, source)| format!("{text}${{{{ {source} }}}}")).collect();
        let pieces: Vec<_> = parts.iter().flat_map(|(text, source)| [Piece::Text(text), Piece::Expression(source)]).collect();
        prop_assert_eq!(split(&text), Ok(pieces));
    }

    #[test]
    fn a_damaged_suite_is_planned_or_refused_at_a_line_of_it(at: Index, cut in 0..6_usize, insert in "[-:{}\\[\\]\"'$&*!|># \t\né0-9a-z]{0,4}") {
        let (before, after) = SUITE.split_at(at.index(SUITE.len()));
        let text = format!("{before}{insert}{}", after.get(cut..).unwrap_or(""));
        if let Err(error) = plan(&text) {
            prop_assert!((1..=text.lines().count() + 1).contains(&(error.place.unwrap().line as usize)));
        }
    }

    #[test]
    fn json_reads_as_the_same_value_in_yaml(value in json_value()) {
        let document = json!([value]);
        prop_assert_eq!(proofmark_core::suite::yaml::to_value("x", &document.to_string()).unwrap(), document);
    }

    #[test]
    fn a_value_matches_itself_and_two_that_match_each_other_are_equal(a in json_value(), b in json_value()) {
        let like = |expected, actual| unlike(expected, Some(actual), Precision::Exact, &|_, _| true).is_none();
        prop_assert!(like(&a, &a));
        prop_assert_eq!(like(&a, &b) && like(&b, &a), a == b);
    }

    #[test]
    fn no_spelling_of_a_secret_survives_any_split(secret in "[a-z]\\PC{7,20}[0-9]", prefix in "[A-Z]{0,5}", size in 1..9_usize) {
        let mut redactor = Redactor::default();
        redactor.add("S", &secret);
        let base64 = base64::engine::general_purpose::STANDARD.encode(format!("{prefix}{secret}"));
        let percent = percent_encoding::utf8_percent_encode(&secret, percent_encoding::NON_ALPHANUMERIC);
        let text = format!("{prefix}{secret}\n{}\n{base64}\n{percent}\n", json!(secret));
        let (mut pending, mut clean) = (Vec::new(), Vec::new());
        for chunk in text.as_bytes().chunks(size) {
            pending.extend(chunk);
            redactor.stream(&mut pending, &mut clean);
        }
        clean.extend(&*redactor.bytes(&pending));
        let clean = String::from_utf8(clean).unwrap();
        prop_assert_eq!(&clean, &redactor.text(&text));
        prop_assert!(clean.lines().all(|line| line.contains("__REDACTED_S__")) && !clean.contains(&secret));
    }

    #[test]
    fn a_journal_cut_at_any_byte_gives_its_whole_lines_and_then_an_error(at: Index) {
        let kept = &JOURNAL[..at.index(JOURNAL.len())];
        let (whole, errors): (Vec<_>, Vec<_>) = file::read(kept).partition(Result::is_ok);
        prop_assert_eq!(whole.len(), kept.iter().filter(|&&byte| byte == b'\n').count());
        prop_assert_eq!(errors.len(), usize::from(!kept.is_empty() && !kept.ends_with(b"\n")));
    }

    #[test]
    fn no_changed_attempt_passes(at: Index, change in 0..5_usize, value in json_value()) {
        let mut entries = entries();
        let attempts = entries.iter_mut().filter_map(|entry| if let Event::Attempt(attempt) = &mut entry.event { Some(attempt) } else { None });
        let mut attempts: Vec<_> = attempts.filter(|attempt| attempt.action == "file").collect();
        let attempt = attempts.swap_remove(at.index(attempts.len()));
        match change {
            0 => attempt.request = json!([value]),
            1 => attempt.outcome = Outcome::Reply(value),
            2 => attempt.outcome = Outcome::Fault(Fault::timed_out("late")),
            3 => attempt.unredacted_passed = Some(true),
            _ => attempt.step += 1,
        }
        prop_assert!(!passes(entries));
    }
}
