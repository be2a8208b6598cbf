//! Which words are codes of failures, so that a witness's `because` can be told from plain words.

use crate::suite::rules::{Rulebook, TABLE};

/// The codes that are not a rule's name. A code of a later edition needs a row in the table instead,
/// since stored witnesses may quote it as words.
const OWN: &[&str] = &[
    "assert",
    "broke",
    "broken-control",
    "could-not-run",
    "coverage",
    "differs",
    "expect",
    "false-completion",
    "invalid-request",
    "journal",
    "not-interrupted",
    "not-run",
    "not-seen",
    "not-silent",
    "other-query",
    "proof-left-out",
    "redacted-check",
    "restart",
    "snapshot",
    "still-open",
    "still-running",
    "subject-changed",
    "timed-out",
    "unreachable",
    "unused-endpoint",
];

pub fn is_code(word: &str, rules: Rulebook) -> bool {
    OWN.contains(&word) || (TABLE.iter()).any(|rule| rule.name == word && rules.has(*rule))
}
