//! A value that is not as a check wants it, and the words for that. They are made only when shown,
//! since `until` and `strength` meet many mismatches that nobody reads.

use crate::journal::json::parse;
use crate::journal::numbers::Precision;
use crate::journal::redact::masked;
use crate::journal::{Difference, differences, ending};
use crate::judge::failure::{Cause, show};
use crate::judge::quoting::{self, BRIEF, FULL, around, clip, has_lines, position, quote};
use crate::suite::cel::regexes;
use regex_syntax::hir::{Hir, HirKind};
use serde_json::Value;
use std::fmt;
use std::sync::OnceLock;

/// How many of the places at which two structures differ are named.
const PLACES: usize = 8;

#[derive(Debug)]
pub struct UnexpectedValue {
    pub code: &'static str,
    /// Names the value, as in `result.json.items[2]`.
    pub path: String,
    pub expected: Expected,
    /// None if it is missing.
    pub found: Option<Value>,
    pub note: Option<String>,
    /// What the subject said about it, for the end of the first line.
    pub said: Option<String>,
    shown: OnceLock<String>,
}

#[derive(Debug)]
pub enum Expected {
    Like(Value),
    Exactly(Value),
    /// Each with whether it should be in the text.
    Containing(Value, bool),
    Matching(String, bool),
    Words(String),
}

impl Expected {
    pub fn words(&self, limit: usize) -> String {
        match self {
            Self::Like(value) | Self::Exactly(value) => quote(value, limit),
            Self::Containing(part, true) => {
                format!("something that contains {}", quote(part, limit))
            }
            Self::Containing(part, false) => format!("something without {}", quote(part, limit)),
            Self::Matching(regex, true) => format!("text that matches {}", clip(regex, limit)),
            Self::Matching(regex, false) => {
                format!("text that does not match {}", clip(regex, limit))
            }
            Self::Words(words) => clip(words, 2 * limit),
        }
    }

    /// In a masked text: where the unwanted part is, or what comes nearest to the wanted one.
    fn place_in(&self, text: &str) -> Option<usize> {
        match self {
            Self::Containing(part, true) => quoting::nearest(text, part.as_str()?),
            Self::Containing(part, false) => text.find(part.as_str()?),
            Self::Matching(regex, true) => quoting::nearest(text, &longest_literal(regex)?),
            Self::Matching(regex, false) => {
                Some(regexes::compiled(regex).ok()?.find(text)?.start())
            }
            _ => None,
        }
    }
}

fn longest_literal(regex: &str) -> Option<String> {
    let literal = |part: &Hir| match part.kind() {
        HirKind::Literal(bytes) => String::from_utf8(bytes.0.to_vec()).ok(),
        _ => None,
    };
    let whole = regex_syntax::parse(regex).ok()?;
    match whole.kind() {
        HirKind::Concat(parts) => parts.iter().filter_map(literal).max_by_key(String::len),
        _ => literal(&whole),
    }
}

fn is_longer(value: &Value, limit: usize) -> bool {
    value.to_string().chars().nth(limit).is_some()
}

impl UnexpectedValue {
    pub fn new(path: impl ToString, expected: Expected, found: Option<Value>) -> Self {
        Self {
            code: "expect",
            path: path.to_string(),
            expected,
            found,
            note: None,
            said: None,
            shown: OnceLock::new(),
        }
    }

    fn pair(&self) -> Option<(&Value, &Value)> {
        match &self.expected {
            Expected::Like(expected) | Expected::Exactly(expected) => {
                Some((expected, self.found.as_ref()?))
            }
            _ => None,
        }
    }

    /// The expected text and the one that was found, masked.
    fn texts(&self) -> Option<[String; 2]> {
        let (expected, found) = self.pair()?;
        Some([expected.as_str()?, found.as_str()?].map(|text| masked(text).into_owned()))
    }

    fn is_longer(&self, limit: usize) -> bool {
        let expected = self.pair().map(|(expected, _)| expected);
        self.found
            .iter()
            .chain(expected)
            .any(|value| is_longer(value, limit))
    }

    /// Where two long structures that should be equal differ, also if both are JSON in a text.
    fn places(&self) -> Option<Vec<Self>> {
        let (expected, found) = self.pair().filter(|_| self.is_longer(BRIEF))?;
        let json = |text: &String| parse(&**text, Precision::Exact).ok();
        let parsed = self
            .texts()
            .and_then(|[one, other]| json(&one).zip(json(&other)));
        let (expected, found) = match (&parsed, &self.expected) {
            (Some((expected, found)), _) => (expected, found),
            (None, Expected::Exactly(_)) => (expected, found),
            _ => return None,
        };
        if !(expected.is_array() && found.is_array() || expected.is_object() && found.is_object()) {
            return None;
        }
        let place = |Difference { path, left, right }| {
            let path = match (&parsed, found.is_array()) {
                (Some(_), _) => format!("{path} in the JSON of {}", self.path),
                (None, true) => format!("{}{path}", self.path),
                (None, false) => format!("{}.{path}", self.path),
            };
            let absent = || Expected::Words("nothing there".to_owned());
            Self::new(
                path,
                left.cloned().map_or_else(absent, Expected::Exactly),
                right.cloned(),
            )
        };
        Some(
            differences(expected, found)
                .into_iter()
                .take(PLACES)
                .map(place)
                .collect(),
        )
    }

    fn first_line(&self) -> String {
        let (path, expected) = (clip(&self.path, 2 * BRIEF), self.expected.words(BRIEF));
        let Some(found) = &self.found else {
            return format!("{path} is missing, expected {expected}");
        };
        if let Some(first) = self.places().unwrap_or_default().first() {
            return first.first_line();
        }
        if self.is_longer(BRIEF) {
            if let Some([wanted, there]) = self.texts() {
                return format!("{path} differs {}", quoting::parting(&wanted, &there));
            }
            if let Some((Value::Array(wanted), Value::Array(items))) = self.pair()
                && !wanted.is_empty()
            {
                return format!(
                    "{path} is a list of {}, expected a list of {}",
                    items.len(),
                    wanted.len()
                );
            }
            if let Some(text) = found.as_str().map(masked)
                && let Some(at) = self.expected.place_in(&text)
            {
                let (part, place) = (around(&text, at, BRIEF), position(&text, at));
                return format!("{path} has {part} at {place}, expected {expected}");
            }
        }
        format!("{path} is {}, expected {expected}", quote(found, BRIEF))
    }

    /// A diff of two texts, or the end of one that was searched.
    fn text_detail(&self) -> Vec<String> {
        if let Some([expected, found]) = self.texts() {
            let is_worth_it = self.is_longer(BRIEF) && (has_lines(&expected) || has_lines(&found));
            let diff = (is_worth_it && expected != found)
                .then(|| quoting::diff("expected", &expected, &found));
            return Vec::from_iter(
                diff.into_iter()
                    .chain(quoting::lookalikes(&expected, &found)),
            );
        }
        let text = self.found.as_ref().and_then(Value::as_str).map(masked);
        let text = text.filter(|text| has_lines(text) && self.is_longer(FULL));
        Vec::from_iter(text.map(|text| {
            let lines = ending(&text)
                .into_iter()
                .map(|line| format!("\n  {}", clip(line, 200)));
            format!("{} ends with:{}", self.path, String::from_iter(lines))
        }))
    }
}

impl fmt::Display for UnexpectedValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.first_line())?;
        (self.said.iter()).try_for_each(|said| write!(f, "; it said: {}", clip(said, 2 * BRIEF)))
    }
}

impl Cause for UnexpectedValue {
    fn code(&self) -> &str {
        self.code
    }

    fn comparison(&self) -> Option<(String, String)> {
        let Some(found) = &self.found else {
            return Some((
                self.expected.words(FULL),
                "nothing: the field is missing".to_owned(),
            ));
        };
        if let Some([expected, found]) = self.texts().filter(|_| self.is_longer(FULL)) {
            let at = quoting::first_difference(&expected, &found);
            return Some((
                around(&expected, at, FULL / 3),
                around(&found, at, FULL / 3),
            ));
        }
        let has_its_end_below = found.as_str().is_some_and(has_lines) && self.is_longer(FULL);
        let limit = if has_its_end_below { FULL / 3 } else { FULL };
        let exactly = matches!(&self.expected, Expected::Exactly(value) if value.is_object() || value.is_array());
        let expected =
            if exactly { "exactly " } else { "" }.to_owned() + &self.expected.words(FULL);
        Some((expected, quote(found, limit)))
    }

    fn detail(&self) -> Option<String> {
        let mut lines = match self.places() {
            None => self.text_detail(),
            Some(places) if places.is_empty() => {
                vec!["as JSON they are equal, and only written differently".to_owned()]
            }
            Some(places) => {
                let others = places[1..].iter().map(|place| format!("also, {place}"));
                places[0].text_detail().into_iter().chain(others).collect()
            }
        };
        lines.extend(self.note.clone());
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    fn is_about(&self, field: &str) -> bool {
        self.path
            .rsplit_once("result.")
            .is_some_and(|(_, own)| own == field)
    }

    fn facts(&self) -> Vec<&str> {
        let shown = (self.found.as_ref()).map(|found| &**self.shown.get_or_init(|| show(found)));
        [&*self.path].into_iter().chain(shown).collect()
    }
}
