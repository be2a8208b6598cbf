//! The `value` action.

use super::definition::{About, Definition, Links, Source};
use crate::journal::replies::Done;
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
