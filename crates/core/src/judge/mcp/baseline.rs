//! Holds a server's surface against the one in a baseline file.

use crate::journal::Anomaly;
use crate::judge::surface::{Change, Class};
use crate::suite::rules::{self, Rule};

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
