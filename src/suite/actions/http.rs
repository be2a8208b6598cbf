//! The `http` action.

use super::definition::{About, DefaultCheck, Definition, Links, Source, Wanted};
use crate::journal::replies::http::Response;
use crate::suite::rules;
use crate::suite::values::{Env, Text};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::time::Duration;

pub struct HttpAction;

impl Definition for HttpAction {
    type Request = Http;
    type Reply = Response;
    const ABOUT: About = About {
        name: "http",
        help: "Makes one HTTP request. Redirects are not followed.",
        fields: &["status", "headers", "text", "json"],
        defaults: &[DefaultCheck::new(
            rules::DEFAULT_STATUS,
            "status",
            Wanted::Success,
        )],
        timeout: Duration::from_secs(30),
        source: Source::Subject,
        in_evidence: true,
        links: Links::NONE,
    };
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Http {
    pub url: Text,
    /// GET by default, or POST when there is a body.
    pub method: Option<Text>,
    #[serde(default)]
    pub headers: Env,
    /// A body, sent as JSON.
    pub json: Option<Value>,
    /// A body, sent as it is.
    pub body: Option<Text>,
}
