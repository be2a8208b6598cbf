//! The `value` and `sleep` actions, which touch nothing.

use super::definition::{About, Definition, Links, Source};
use crate::journal::replies::Done;
use crate::suite::values::Period;
use serde_json::Value;
use std::time::Duration;

pub struct ValueAction;

impl Definition for ValueAction {
    type Request = Value;
    type Reply = Done;
    const ABOUT: About = About {
        name: "value",
        help: "Does nothing; the value is the result, to check it or to name it for later steps.",
        fields: &["value"],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Request,
        in_evidence: false,
        links: Links::NONE,
    };
}

pub struct SleepAction;

impl Definition for SleepAction {
    type Request = Period;
    type Reply = Done;
    const ABOUT: About = About {
        name: "sleep",
        help: "Lets time pass. To wait for something, use `log`, `receive`, `wait` or `until`.",
        fields: &[],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Nothing,
        in_evidence: false,
        links: Links::NONE,
    };
}
