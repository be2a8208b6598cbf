//! A small language for the shape of a JSON value, and the walk that finds where one departs from it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use serde_json::{Map, Value};

use crate::journal::redact::MARK;
use crate::suite::actions::mcp::Revision;
use crate::suite::rules::{self, Rule};

/// An object may always have fields that its shape does not name.
#[derive(Debug, Clone, Copy)]
pub enum Shape {
    Any,
    Null,
    Text,
    Flag,
    Number,
    Integer,
    /// An integer that is not negative.
    Count,
    /// A number from 0 to 1.
    Fraction,
    Word(&'static [&'static str]),
    Base64,
    /// Text, which should be a URI.
    Uri,
    Url,
    /// Text, which should be a date and time with an offset.
    Time,
    List(&'static Shape),
    Values(&'static Shape),
    /// Its fields, in groups that several shapes can share.
    Object(&'static [&'static [Field]]),
    /// An object with these fields, whose keys are all spelt as `_meta` demands.
    Meta(&'static [Field]),
    /// By the object's `type`, each with the revision that began it.
    Typed(&'static [(&'static str, Revision, Shape)]),
    /// Any one of these, and what to call them together.
    Either(&'static [Shape], &'static str),
    /// The shape depends on the value.
    Chosen(fn(&Value, Revision) -> Shape),
    /// No value fits, for this reason.
    Wrong(&'static str),
}

#[derive(Debug, Clone, Copy)]
pub struct Field {
    name: &'static str,
    shape: Shape,
    is_required: bool,
    revisions: (Revision, Revision),
    rule: Option<Rule>,
}

pub const fn may(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        is_required: false,
        revisions: (Revision::Nov2024, Revision::NEWEST),
        rule: None,
    }
}

pub const fn must(name: &'static str, shape: Shape) -> Field {
    Field {
        is_required: true,
        ..may(name, shape)
    }
}

impl Field {
    /// Only in the revisions that have a handshake.
    pub const fn with_handshake(self) -> Self {
        let revisions = (self.revisions.0, Revision::NEWEST_WITH_HANDSHAKE);
        Self { revisions, ..self }
    }

    pub const fn since(self, first: Revision) -> Self {
        let revisions = (first, self.revisions.1);
        Self { revisions, ..self }
    }

    /// A fault in this field breaks a rule of its own.
    pub const fn under(self, rule: Rule) -> Self {
        let rule = Some(rule);
        Self { rule, ..self }
    }
}

/// One place where a message departs from its shape.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Misfit {
    /// None for the rule of the message as a whole.
    pub rule: Option<Rule>,
    /// A JSON Pointer.
    pub place: String,
    /// What is said of that place, as in "is missing".
    pub problem: String,
}

#[derive(Clone, Copy)]
enum PathPart<'v> {
    Key(&'v str),
    Index(usize),
}

/// Enough to count, however long a list is.
const MAX_MISFITS: usize = 10_000;

pub fn misfits(shape: Shape, value: &Value, revision: Revision) -> Vec<Misfit> {
    let mut walk = ShapeCheck {
        revision,
        path: Vec::new(),
        rule: None,
        found: Vec::new(),
    };
    walk.check(shape, value);
    walk.found
}

struct ShapeCheck<'v> {
    revision: Revision,
    path: Vec<PathPart<'v>>,
    rule: Option<Rule>,
    found: Vec<Misfit>,
}

impl<'v> ShapeCheck<'v> {
    fn report(&mut self, rule: Option<Rule>, problem: String) {
        let parts = self.path.iter().map(|part| match part {
            PathPart::Key(key) => format!("/{key}"),
            PathPart::Index(index) => format!("/{index}"),
        });
        if self.found.len() < MAX_MISFITS {
            self.found.push(Misfit {
                rule: rule.or(self.rule),
                place: parts.collect(),
                problem,
            });
        }
    }

    fn below(&mut self, part: PathPart<'v>, visit: impl FnOnce(&mut Self)) {
        self.path.push(part);
        visit(self);
        self.path.pop();
    }

    fn check(&mut self, shape: Shape, value: &'v Value) {
        let (rule, wanted) = match (shape, value) {
            (Shape::Chosen(choose), _) => return self.check(choose(value, self.revision), value),
            (Shape::Wrong(why), _) => return self.report(None, why.to_owned()),
            (Shape::List(each), Value::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    self.below(PathPart::Index(index), |walk| walk.check(*each, item));
                }
                return;
            }
            (Shape::Values(each), Value::Object(map)) => {
                for (key, item) in map {
                    self.below(PathPart::Key(key), |walk| walk.check(*each, item));
                }
                return;
            }
            (Shape::Object(groups), Value::Object(map)) => {
                return groups.iter().for_each(|fields| self.fields(fields, map));
            }
            (Shape::Meta(fields), Value::Object(map)) => {
                self.meta_keys(map);
                return self.fields(fields, map);
            }
            (Shape::Typed(kinds), Value::Object(_)) => return self.typed(kinds, value),
            (Shape::Uri, Value::String(text)) if !is_uri(text) => {
                (Some(rules::ODD_URI), "an absolute URI".to_owned())
            }
            (Shape::Time, Value::String(text)) if !is_time(text) => (
                Some(rules::SDK_REFUSES),
                "a time such as 2026-01-02T03:04:05Z, as the TypeScript SDK demands".to_owned(),
            ),
            _ if self.fits(shape, value) => return,
            _ => (None, describe(shape)),
        };
        // Nothing can be said of what redaction has replaced.
        if !value.as_str().is_some_and(|text| text.contains(MARK)) {
            self.report(rule, format!("is {}, not {wanted}", shown(value)));
        }
    }

    /// For shapes that have no parts to report on.
    fn fits(&self, shape: Shape, value: &Value) -> bool {
        let number = |test: fn(f64) -> bool| value.as_f64().is_some_and(test);
        let text = |test: &dyn Fn(&str) -> bool| value.as_str().is_some_and(test);
        match shape {
            Shape::Any => true,
            Shape::Null => value.is_null(),
            Shape::Text | Shape::Uri | Shape::Time => value.is_string(),
            Shape::Flag => value.is_boolean(),
            Shape::Number => value.is_number(),
            Shape::Integer => number(|n| n.fract() == 0.0),
            Shape::Count => number(|n| n.fract() == 0.0 && n >= 0.0),
            Shape::Fraction => number(|n| (0.0..=1.0).contains(&n)),
            Shape::Word(words) => text(&|text| words.contains(&text)),
            Shape::Base64 => text(&is_base64),
            Shape::Url => text(&|text| url::Url::parse(text).is_ok()),
            Shape::Either(shapes, _) => shapes
                .iter()
                .any(|shape| misfits(*shape, value, self.revision).is_empty()),
            _ => false,
        }
    }

    fn fields(&mut self, fields: &'static [Field], map: &'v Map<String, Value>) {
        let outer = self.rule;
        for field in fields {
            if !(field.revisions.0..=field.revisions.1).contains(&self.revision) {
                continue;
            }
            self.rule = field.rule.or(outer);
            match map.get(field.name) {
                Some(value) => {
                    self.below(PathPart::Key(field.name), |walk| {
                        walk.check(field.shape, value)
                    });
                }
                None if field.is_required && !map.keys().any(|key| key.contains(MARK)) => {
                    let missing = "is missing".to_owned();
                    self.below(PathPart::Key(field.name), |walk| walk.report(None, missing));
                }
                None => {}
            }
        }
        self.rule = outer;
    }

    fn meta_keys(&mut self, map: &Map<String, Value>) {
        let is_bad = |key: &&String| !is_meta_key(key) && !key.contains(MARK);
        if self.revision >= Revision::Jun2025 {
            for key in map.keys().filter(is_bad) {
                self.report(Some(rules::META_KEY), format!("has the key {key:?}"));
            }
        }
    }

    fn typed(&mut self, kinds: &'static [(&'static str, Revision, Shape)], value: &'v Value) {
        let named = &value["type"];
        let problem = match kinds.iter().find(|(name, ..)| named == name) {
            Some((_, since, shape)) if *since <= self.revision => return self.check(*shape, value),
            Some(_) => format!("is {named}, which {} does not have", self.revision),
            None if named.as_str().is_some_and(|name| name.contains(MARK)) => return,
            None => {
                let names = Vec::from_iter(kinds.iter().map(|(name, ..)| *name));
                format!("is {}, not one of {}", shown(named), names.join(", "))
            }
        };
        self.below(PathPart::Key("type"), |walk| walk.report(None, problem));
    }
}

fn describe(shape: Shape) -> String {
    let words = match shape {
        Shape::Word([only]) => return format!("{only:?}"),
        Shape::Word(words) => return format!("one of {}", words.join(", ")),
        Shape::Either(_, name) => name,
        Shape::Null => "null",
        Shape::Text | Shape::Uri | Shape::Time => "a string",
        Shape::Flag => "a boolean",
        Shape::Number => "a number",
        Shape::Integer => "an integer",
        Shape::Count => "an integer from 0 up",
        Shape::Fraction => "a number from 0 to 1",
        Shape::Base64 => "bare base64",
        Shape::Url => "a URL",
        Shape::List(_) => "a list",
        _ => "an object",
    };
    words.to_owned()
}

/// A long value is named and not cut, since half a secret is found by nothing.
fn shown(value: &Value) -> String {
    let text = value.to_string();
    let kind = match value {
        _ if text.len() <= 100 => return text,
        Value::String(text) if text.starts_with("data:") => "a data: URL",
        Value::String(_) => "a long string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
        _ => "a long number",
    };
    kind.to_owned()
}

/// As lenient as the decoders of clients: line breaks and missing padding pass.
fn is_base64(text: &str) -> bool {
    let solid = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    !matches!(
        STANDARD_PAD_INDIFFERENT.decode(Vec::from_iter(solid)),
        Err(error) if !matches!(error, base64::DecodeError::InvalidLastSymbol { .. })
    )
}

fn is_uri(text: &str) -> bool {
    !text.contains(char::is_whitespace) && url::Url::parse(text).is_ok()
}

fn is_time(text: &str) -> bool {
    text.contains('T') && text.parse::<jiff::Timestamp>().is_ok()
}

/// An optional prefix of dotted labels and a slash, then a name, as in `com.example/my-key`.
pub fn is_meta_key(key: &str) -> bool {
    let is_spelt = |text: &str, inner: &str| {
        let is_end = |c: char| c.is_ascii_alphanumeric();
        text.starts_with(is_end)
            && text.ends_with(is_end)
            && text.chars().all(|c| is_end(c) || inner.contains(c))
    };
    let is_label =
        |label: &str| label.starts_with(|c: char| c.is_ascii_alphabetic()) && is_spelt(label, "-");
    let name = match key.split_once('/') {
        Some((prefix, name)) if prefix.split('.').all(is_label) => name,
        Some(_) => return false,
        None => key,
    };
    name.is_empty() || is_spelt(name, "-_.")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn meta_keys_are_spelt_as_the_specification_says() {
        for key in ["a", "", "ui/resourceUri", "com.ex-ample/a_b.c", "com.x/"] {
            assert!(is_meta_key(key), "{key}");
        }
        for key in ["_a", "a-", "a b", "/a", "1x/a", "a..b/c", "a/b/c", "é"] {
            assert!(!is_meta_key(key), "{key}");
        }
    }

    #[test]
    fn base64_may_be_wrapped_or_unpadded_but_is_no_url() {
        for text in ["", "aGk=", "aGk", "aG\r\nk=\n", "aGl="] {
            assert!(is_base64(text), "{text}");
        }
        for text in ["a", "a-_a", "data:image/png;base64,aGk=", "aGk=aGk="] {
            assert!(!is_base64(text), "{text}");
        }
    }

    #[test]
    fn what_redaction_replaced_fits() {
        const SHAPE: Shape =
            Shape::Object(&[&[must("size", Shape::Integer), must("blob", Shape::Base64)]]);
        let redacted = json!({"size": "__REDACTED_PIN__", "blob": "aG__REDACTED_KEY__k="});
        assert_eq!(misfits(SHAPE, &redacted, Revision::NEWEST), []);
        let plain = json!({"size": "PIN", "blob": "aG_k="});
        assert_eq!(misfits(SHAPE, &plain, Revision::NEWEST).len(), 2);
    }
}
