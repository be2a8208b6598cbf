//! The small types that requests share: text, a duration, an argv list and an environment.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

/// Text that may be given as a number or a boolean, such as `${{ ports.web }}` in an argv list.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => Ok(Self(text)),
            scalar @ (Value::Number(_) | Value::Bool(_)) => Ok(Self(scalar.to_string())),
            other => Err(D::Error::custom(format!("expected text, found {other}"))),
        }
    }
}

impl JsonSchema for Text {
    fn schema_name() -> Cow<'static, str> {
        "Text".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "number", "boolean"] })
    }
}

impl std::ops::Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for Text {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

/// A length of time with its unit, such as `1500ms`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period(pub Duration);

#[derive(Debug, thiserror::Error)]
pub enum BadPeriod {
    #[error("the duration `{0}` has no unit: write `{0}s` or `{0}ms`")]
    NoUnit(String),
    #[error("the duration `{0}` is not between 1ms and 7 days")]
    OutOfRange(String),
    #[error("`{0}` is not a duration: write it like `500ms`, `5s` or `2m`")]
    Unreadable(String),
}

impl Period {
    const LONGEST: Duration = Duration::from_secs(7 * 24 * 3600);

    pub fn parse(text: &str) -> Result<Self, BadPeriod> {
        if text.trim().parse::<f64>().is_ok() {
            return Err(BadPeriod::NoUnit(text.to_owned()));
        }
        match humantime::parse_duration(text) {
            Ok(length) if (Duration::from_millis(1)..=Self::LONGEST).contains(&length) => {
                Ok(Self(length))
            }
            Ok(_) => Err(BadPeriod::OutOfRange(text.to_owned())),
            Err(_) => Err(BadPeriod::Unreadable(text.to_owned())),
        }
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&Text::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

impl JsonSchema for Period {
    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "x-duration": true, "examples": ["500ms", "5s"] })
    }
}

/// A program and its arguments. A list inside the list is spliced in.
#[derive(Debug, Clone, Default, JsonSchema)]
#[schemars(extend("x-argv" = true))]
pub struct Argv(#[schemars(with = "Vec<Word>")] pub Vec<String>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "text or a list of text")]
enum Word {
    One(Text),
    Several(Vec<Text>),
}

impl<'de> Deserialize<'de> for Argv {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let words = Vec::<Word>::deserialize(deserializer)?.into_iter();
        let words = words.flat_map(|word| match word {
            Word::One(text) => vec![text],
            Word::Several(texts) => texts,
        });
        Ok(Self(words.map(|text| text.0).collect()))
    }
}

pub type Env = BTreeMap<String, Text>;
