//! The small types that requests share, such as text, a duration and an argv list.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use regex::Regex;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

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

/// The time of a file: `2020-01-31T12:00:00Z`, milliseconds since 1970, or from now, as in `-1h`.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "Text")]
#[schemars(with = "Text")]
pub enum Moment {
    At(SystemTime),
    Ago(Duration),
    Ahead(Duration),
}

#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not a time: write it like `2020-01-31T12:00:00Z`, `-1h`, `+2s`, or as a `modified_ms`"
)]
pub struct BadMoment(Text);

impl TryFrom<Text> for Moment {
    type Error = BadMoment;

    fn try_from(text: Text) -> Result<Self, BadMoment> {
        // No file system holds a time that is much further away, and adding it could overflow.
        let is_near = |length: &Duration| length.as_secs() < 200 * 365 * 24 * 3600;
        let length = |text: &str| humantime::parse_duration(text).ok().filter(is_near);
        let since_1970 =
            |ms| Some(SystemTime::UNIX_EPOCH + Some(Duration::from_millis(ms)).filter(is_near)?);
        let moment = match (text.strip_prefix('-'), text.strip_prefix('+'), text.parse()) {
            (Some(ago), ..) => length(ago).map(Self::Ago),
            (_, Some(ahead), _) => length(ahead).map(Self::Ahead),
            (.., Ok(ms)) => since_1970(ms).map(Self::At),
            _ => text
                .parse::<jiff::Timestamp>()
                .ok()
                .and_then(|time| since_1970(time.as_millisecond().try_into().ok()?))
                .map(Self::At),
        };
        moment.ok_or(BadMoment(text))
    }
}

impl Moment {
    pub fn time(self, now: SystemTime) -> SystemTime {
        match self {
            Self::At(time) => time,
            Self::Ago(length) => now - length,
            Self::Ahead(length) => now + length,
        }
    }
}

/// Patterns as in `.gitignore`, such as `*.log`, `cache/` or `/dist/tmp`.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<Text>")]
#[schemars(with = "Vec<Text>")]
pub struct Ignored(Gitignore);

impl Default for Ignored {
    fn default() -> Self {
        Self(Gitignore::empty())
    }
}

impl TryFrom<Vec<Text>> for Ignored {
    type Error = ignore::Error;

    fn try_from(patterns: Vec<Text>) -> Result<Self, ignore::Error> {
        let mut builder = GitignoreBuilder::new(".");
        patterns
            .iter()
            .try_for_each(|pattern| builder.add_line(None, pattern).map(drop))?;
        builder.build().map(Self)
    }
}

impl Ignored {
    /// Whether a walk from `root` leaves out this entry, and all below it.
    pub fn covers(&self, root: &Path, entry: &walkdir::DirEntry) -> bool {
        let below = entry.path().strip_prefix(root).ok();
        let below = below.filter(|_| entry.depth() > 0);
        below.is_some_and(|below| self.matches(below, entry.file_type().is_dir()))
    }

    pub fn matches(&self, below: &Path, is_dir: bool) -> bool {
        self.0.matched(below, is_dir).is_ignore()
    }
}

/// A regular expression.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "Text")]
#[schemars(with = "Text")]
pub struct UserRegex(pub Rc<Regex>);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a regular expression: {1}")]
pub struct BadPattern(Text, regex::Error);

impl TryFrom<Text> for UserRegex {
    type Error = BadPattern;

    fn try_from(text: Text) -> Result<Self, BadPattern> {
        super::cel::regexes::compiled(&text)
            .map(Self)
            .map_err(|error| BadPattern(text, error))
    }
}

/// For a request that is a name or a path alone, or else a map. Unlike an untagged enum, it keeps
/// the error that says what is wrong with the map.
#[derive(Debug, JsonSchema)]
#[schemars(untagged, inline)]
pub enum ShortOr<T> {
    Short(Text),
    Full(T),
}

impl<'de, T: serde::de::DeserializeOwned> Deserialize<'de> for ShortOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let read = match Value::deserialize(deserializer)? {
            map @ Value::Object(_) => crate::journal::json::read(&map).map(Self::Full),
            other => crate::journal::json::read(&other).map(Self::Short),
        };
        read.map_err(D::Error::custom)
    }
}

impl<T: From<Text>> ShortOr<T> {
    pub fn full(self) -> T {
        match self {
            Self::Short(text) => text.into(),
            Self::Full(full) => full,
        }
    }
}
