//! The `http` action.

use super::definition::{About, DefaultCheck, Definition, Links, Source, Wanted, asks_for};
use crate::journal::replies::http::Response;
use crate::suite::rules;
use crate::suite::template::Template;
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

    fn unavailable(request: &Template, os: &str) -> Option<&'static str> {
        lacks_unix_sockets(request, os)
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Http {
    pub url: Text,
    /// The path of a Unix socket to connect to, in place of the URL's host.
    pub unix: Option<Text>,
    /// GET by default, or POST when there is a body.
    pub method: Option<Text>,
    #[serde(default)]
    pub headers: Env,
    /// A body, sent as JSON.
    pub json: Option<Value>,
    /// A body, sent as it is.
    pub body: Option<Text>,
}

pub(super) fn lacks_unix_sockets(request: &Template, os: &str) -> Option<&'static str> {
    (os == "windows" && asks_for(request, "unix"))
        .then_some("on Windows, Proofmark cannot use Unix sockets")
}
