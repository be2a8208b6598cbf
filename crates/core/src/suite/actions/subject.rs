//! The `subject` step, which the planner adds after `setup` and again after the last scenario.

use super::definition::{About, Definition, Links, Source};
use crate::journal::replies::subject::Subject;
use crate::suite::values::Text;
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

pub struct SubjectAction;

impl Definition for SubjectAction {
    type Request = Vec<SubjectSpec>;
    type Reply = Subject;
    const ABOUT: About = About {
        name: "subject",
        help: "Hashes the files under test.",
        fields: &[],
        defaults: &[],
        // A suite cannot set it, so it must be enough for any release.
        timeout: Duration::from_secs(3600),
        source: Source::Subject,
        in_evidence: false,
        links: Links::NONE,
    };
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a path, or a map with `path`"
)]
pub enum SubjectSpec {
    Path(Text),
    Full {
        path: Text,
        name: Option<Text>,
        /// This file is a stand-in that proves the suite, not a release under test.
        reference: Option<bool>,
    },
}

impl SubjectSpec {
    /// The path, the name if one is given, and whether it is a reference.
    pub fn parts(self) -> (String, Option<String>, bool) {
        match self {
            Self::Path(path) => (path.0, None, false),
            Self::Full {
                path,
                name,
                reference,
            } => (path.0, name.map(|name| name.0), reference.unwrap_or(false)),
        }
    }
}
