//! What every action must say of itself. The planner reads this, and knows no action by name.

use crate::journal::json::read;
use crate::suite::probe::Probe;
use crate::suite::rules::Rule;
use crate::suite::source::Sources;
use crate::suite::template::Template;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::time::Duration;

/// Why a request is refused. Each action has an error type of its own.
pub type Objection = Box<dyn std::error::Error + Send + Sync>;

pub trait Definition {
    /// The request with every expression filled in. It is also the schema and its help.
    type Request: JsonSchema + DeserializeOwned;
    /// What the driver reports and the journal stores.
    type Reply: Serialize + DeserializeOwned;
    const ABOUT: About;

    /// The request as a suite writes it.
    fn schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<Self::Request>()
    }

    /// Checks a request that has no expressions, before anything starts.
    fn check(request: &Value) -> Result<(), Objection> {
        read::<Self::Request>(request)?;
        Ok(())
    }

    /// The fields that this request adds to the result, such as the groups of a regular expression.
    fn more_fields(_request: &Template) -> Vec<String> {
        Vec::new()
    }

    /// Why this request cannot be carried out on `os`, which is `linux`, `macos` or `windows`.
    fn unavailable(_request: &Template, _os: &str) -> Option<&'static str> {
        None
    }

    /// A program that the step runs, without which the lane is skipped. This may look at the
    /// machine, so `audit` never asks.
    fn program(
        _request: &Template,
        _suite: &Sources,
    ) -> Result<Option<(String, Probe)>, Objection> {
        Ok(None)
    }
}

#[derive(Debug)]
pub struct About {
    /// The step key.
    pub name: &'static str,
    pub help: &'static str,
    /// The fields of `result`; `expect` and `assert` may name no others.
    pub fields: &'static [&'static str],
    pub defaults: &'static [DefaultCheck],
    /// For one attempt, unless the step sets `timeout`.
    pub timeout: Duration,
    pub source: Source,
    /// Whether the result is among the evidence's `results`.
    pub in_evidence: bool,
    pub links: Links,
}

/// Where a result comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The driver saw it.
    Subject,
    /// A recorder journaled it.
    Traffic,
    /// It is made from the request, so it shows no more than the steps that the request reads.
    Request,
    /// The result is empty.
    Nothing,
}

impl Source {
    pub fn is_observation(self) -> bool {
        matches!(self, Self::Subject | Self::Traffic)
    }
}

/// What is expected of a field, unless the step checks that field itself. It fails if the field is
/// absent.
#[derive(Debug)]
pub struct DefaultCheck {
    pub rule: Rule,
    pub field: &'static str,
    pub wanted: Wanted,
    /// It applies only to a request with this key, as `accepted` does to a `build` signal.
    pub only_with: Option<&'static str>,
    /// It does not apply to a request with this key.
    pub unless: Option<&'static str>,
}

impl DefaultCheck {
    pub const fn new(rule: Rule, field: &'static str, wanted: Wanted) -> Self {
        Self {
            rule,
            field,
            wanted,
            only_with: None,
            unless: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Zero,
    False,
    True,
    Null,
    /// An HTTP status from 200 to 299.
    Success,
}

/// What a request refers to, by the keys that name it.
#[derive(Debug)]
pub struct Links {
    /// The service in the key `service`, or the whole request if that is a text, as in `stop: api`.
    pub service: Option<ServiceUse>,
    pub connection: Option<ConnectionUse>,
    /// Whether the keys `recorder` and `actor` name a recorder's endpoint.
    pub recorder: bool,
    /// The key that holds the id of an earlier step.
    pub earlier: Option<&'static str>,
    /// Whether the request must be spelled out as a map, and not be one run-time expression.
    pub spelled_out: bool,
    /// More keys whose values must be known before the lane starts.
    pub known: &'static [&'static str],
    /// The keys that name a file or folder which the step may change. An empty one stands for a
    /// request that is only a path.
    pub changes: &'static [&'static str],
}

impl Links {
    pub const NONE: Self = Self {
        service: None,
        connection: None,
        recorder: false,
        earlier: None,
        spelled_out: false,
        known: &[],
        changes: &[],
    };

    pub const fn service(how: ServiceUse) -> Self {
        Self {
            service: Some(how),
            ..Self::NONE
        }
    }

    pub const fn changes(keys: &'static [&'static str]) -> Self {
        Self {
            changes: keys,
            ..Self::NONE
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ServiceUse {
    Starts,
    /// It must have been started, and is started here if no step has done so.
    Needs,
    /// As `Needs`, and its standard input must be a pipe.
    WritesLines,
    /// As `Needs`, and its exit is expected.
    AwaitsExit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ConnectionUse {
    Opens,
    /// The one under this key, or in a request that is only a name. It is opened here if no step has.
    Needs(&'static str),
}

/// Whether a request has this key, and not as false or null. One that is made at run time counts.
pub fn asks_for(request: &Template, key: &str) -> bool {
    request.field(key).is_some_and(|value| {
        value
            .literal()
            .is_none_or(|value| !value.is_null() && *value != false)
    })
}
