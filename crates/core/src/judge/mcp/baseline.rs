//! Compares a server's surface with a baseline file, and makes that file part of the suite's digest.

use crate::journal::json::parse;
use crate::journal::numbers::Precision;
use crate::journal::{Anomaly, sha256_hex};
use crate::judge::surface::{Change, Class};
use crate::suite::Suite;
use crate::suite::rules::{self, Rule, Rulebook};
use crate::suite::user_files::decode_lines;
use serde_json::Value;
use std::collections::BTreeSet;

const LISTED: usize = 25;
const RULES: [(Rule, &[Class], &str); 3] = [
    (
        rules::BREAKING_CHANGE,
        &[Class::Breaking, Class::Undecided],
        "may break those who rely on the baseline",
    ),
    (
        rules::COMPATIBLE_CHANGE,
        &[Class::Compatible],
        "break nobody",
    ),
    (rules::WORDING_CHANGE, &[Class::Wording], "are of wording"),
];

/// One for each class, with its changes.
pub fn anomalies(changes: &[Change]) -> Vec<Anomaly> {
    let one = |(rule, classes, words): (Rule, &[Class], &str)| {
        let own = Vec::from_iter(
            changes
                .iter()
                .filter(|change| classes.contains(&change.class)),
        );
        let lines = own
            .iter()
            .take(LISTED)
            .map(|change| format!("\n{}: {} {}", change.class.name(), change.what, change.how));
        let more = (own.len() > LISTED).then(|| {
            format!(
                "\nand {} more, which the step's `changes` lists",
                own.len() - LISTED
            )
        });
        let detail = format!(
            "changes that {words}: {}{}",
            own.len(),
            String::from_iter(lines.chain(more))
        );
        (!own.is_empty()).then(|| Anomaly::new(rule, detail))
    };
    RULES.into_iter().filter_map(one).collect()
}

/// The digest of each baseline that a lane has used.
#[derive(Debug, Default)]
pub struct Baselines(BTreeSet<String>);

/// Layout and the order of keys do not count.
fn digest(mut baseline: Value) -> String {
    baseline.sort_all_objects();
    sha256_hex(baseline.to_string())
}

impl Baselines {
    pub fn add(&mut self, baseline: Option<&Value>) {
        self.0.extend(baseline.cloned().map(digest));
    }

    pub fn absorb(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    /// The suite's digest, if that of its files does not cover every baseline. A path that comes from
    /// a var is known only as the lane runs, so that baseline is in the journal and not among them.
    pub fn suite_digest(mut self, suite: &Suite, rules: Rulebook) -> Option<String> {
        if self.0.is_empty() || !rules.has(rules::BASELINE_DIGEST) {
            return None;
        }
        let json = |bytes: Vec<u8>| parse(decode_lines(&bytes).ok()?, Precision::Exact).ok();
        for file in suite.sources.tree().0.into_values().filter_map(json) {
            self.0.remove(&digest(file));
        }
        let lines = String::from_iter(self.0.iter().map(|one| format!("{one}  baseline\n")));
        (!lines.is_empty()).then(|| sha256_hex(format!("{}\n{lines}", suite.sources.digest())))
    }
}
