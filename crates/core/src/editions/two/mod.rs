//! What only bundles of editions 1 and 2 need.

mod encodings;

pub use encodings::mend_marks;

use crate::bundle::lane::Facts;
use crate::bundle::unsealed::Remains;
use crate::evidence::{Evidence, StepResult};
use crate::journal::numbers::is_long;
use crate::journal::{Anomaly, Begin, Edition};
use crate::judge::Failure;
use crate::judge::stored_results::may_have_prose;
use crate::suite::actions::Action;
use crate::suite::plan::{Plan, Step};
use crate::suite::rules::{
    FAILURE_CODES, HANDSHAKE, NOT_EVALUATED, NUMBER_NOT_TEXT, Rulebook, SERVICE_EXIT,
};
use crate::suite::template::Template;
use serde_json::{Number, Value};

/// They stored the options of `run` among the vars.
pub fn lift_options(begin: &mut Begin) {
    if begin.edition < Edition::number(3) {
        let route = begin.vars.shift_remove("--route");
        begin.options.route = route.and_then(|route| crate::journal::json::read(&route).ok());
        begin.options.updates_snapshots = begin.vars.shift_remove("--update-snapshots").is_some();
    }
}

/// A `because` that is a code also matched the words of other failures. Edition 1 had no codes.
pub fn is_because(because: &str, code: &str, words: &str, rules: Rulebook) -> bool {
    rules.has(FAILURE_CODES) && code == because || words.contains(because)
}

/// Edition 2 also matched `because` with words that it did not store: the interpreter's own for an
/// expression with no value, and the last lines of a client's output. Those cannot be checked.
pub fn matched_unstored_words(failure: &Failure, lane: &Facts) -> bool {
    let is_its_client =
        |step: &Step| step.action == Action::Client && Some(&step.label) == failure.step.as_ref();
    lane.begin.edition == Edition::number(2)
        && (failure.cause.code() == NOT_EVALUATED.name
            || lane.planned.plan.steps.iter().any(is_its_client))
}

/// In edition 2 an integer past 64 bits in `expect` also matched its digits as text.
pub fn matches_digits(expected: &Template, actual: &Value, rules: Rulebook) -> bool {
    let is_spelt = |number: &Number| is_long(number) && *actual == number.as_str();
    !rules.has(NUMBER_NOT_TEXT)
        && (expected.literal().and_then(Value::as_number)).is_some_and(is_spelt)
}

/// Their drivers journaled our own kill of a service as a crash, and gave its signal only in words.
pub fn is_kill(anomaly: &Anomaly, os: &str) -> bool {
    let endings: &[&str] = match os {
        "windows" | "wine" => &["exited with status 137"],
        _ => &[
            "was killed by signal 9",
            "was killed by signal 15",
            "was killed by signal 2",
            "was killed by signal 1",
        ],
    };
    let said = anomaly.detail.split_once("` ").map_or("", |(_, said)| said);
    let says = |words: &&str| {
        said.strip_prefix(words)
            .is_some_and(|rest| rest.starts_with([' ', ',']))
    };
    [SERVICE_EXIT.name, HANDSHAKE.name].contains(&&*anomaly.rule) && endings.iter().any(says)
}

/// They took a lane that was killed as it wrote its last files for a damaged one, and counted no
/// failed teardown or missed witness of a lane that was then stopped.
pub fn stopped_lane(remains: &mut Remains) {
    if let Some(Err(flaw)) = &remains.evaluation {
        remains.damage.get_or_insert_with(|| flaw.clone());
    }
    remains.must_be_sealed = true;
    remains.failed_teardowns.clear();
    remains.missed_witness = None;
}

/// Their digest of a large result covered our sentences in it, so it cannot be made again. Where a
/// result can have some and either side is a digest, this puts the stored one in `derived`.
pub fn adopt_worded_digests(derived: &mut Evidence, stored: &[u8], plan: &Plan) {
    let has_prose = |result: &StepResult| may_have_prose(&plan.steps[result.step]);
    if !derived.results.iter().any(has_prose) {
        return;
    }
    let is_digest = |result: &StepResult| {
        serde_json::from_str::<Value>(result.result.get()).is_ok_and(|all| all["bytes"].is_u64())
    };
    let stored = serde_json::from_slice::<Evidence>(stored).map(|stored| stored.results);
    for (derived, stored) in derived.results.iter_mut().zip(stored.unwrap_or_default()) {
        if has_prose(derived) && (is_digest(derived) || is_digest(&stored)) {
            derived.result = stored.result;
        }
    }
}
