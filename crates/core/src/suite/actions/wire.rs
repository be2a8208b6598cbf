//! A recorder as a suite describes it, and the `wire` and `coverage` actions.

use super::definition::{About, Definition, Links, Source};
use crate::journal::replies::Done;
use crate::suite::values::Text;
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecorderSpec {
    /// The only place that it forwards to.
    pub service: String,
    pub protocol: Protocol,
    /// Each gets an endpoint of its own: `recorders.NAME.ACTOR`.
    pub actors: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Http,
    Stdio,
    Lines,
}

pub struct WireAction;

impl Definition for WireAction {
    type Request = Wire;
    type Reply = Done;
    const ABOUT: About = About {
        name: "wire",
        help: "Reads what a recorder saw of one actor.",
        fields: &["count", "connections", "requests", "responses", "failures"],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Traffic,
        in_evidence: true,
        links: Links {
            recorder: true,
            earlier: Some("since"),
            spelled_out: true,
            known: &["silent"],
            ..Links::NONE
        },
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wire {
    pub recorder: String,
    pub actor: String,
    /// The id of the step at whose start the window opens; by default the scenario's start.
    pub since: Option<String>,
    /// Names what is being driven, and so pairs a silence with its control.
    pub driver: Option<Text>,
    /// The actor must not connect or send anything. Needs `driver` and `holds`.
    #[serde(default)]
    pub silent: bool,
    /// Makes this step a control: the actor must make a request, and this marker must come back
    /// on the wire and show in the result of the `since` step.
    pub control: Option<Text>,
}

pub struct CoverageAction;

impl Definition for CoverageAction {
    type Request = Coverage;
    type Reply = Done;
    const ABOUT: About = About {
        name: "coverage",
        help: "Requires that the listed paths are exactly those that were driven off and on.",
        fields: &["listed", "driven"],
        defaults: &[],
        timeout: Duration::from_secs(30),
        source: Source::Request,
        in_evidence: true,
        links: Links::NONE,
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Coverage {
    /// Each pair needs a silence and a control whose `driver` is `INTEGRATION/PATH`.
    pub paths: Vec<ListedPath>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct ListedPath {
    pub id: Text,
    /// The integrations that have this path.
    pub applies_to: Vec<Text>,
}
