//! Turns a matcher's miss into a failure that says what was wanted.

use super::matching::{
    Matching, Miss, ValuePath, Why, is_incomparable, names_in, paths_of, size_of,
};
use super::misses::{BannedKeys, NotEvaluated, Purpose};
use super::unexpected::{Expected, UnexpectedValue};
use crate::journal::json::stringify;
use crate::journal::unlike;
use crate::judge::failure::{Failure, show};
use crate::judge::quoting::{FULL, clip, quote};
use crate::suite::plan::{Matcher, Test};
use crate::suite::template::Template;
use serde_json::Value;

const NO_KEY: &str =
    "`$not` does not hold of a missing field; if it may be missing, write its key as `KEY?`";
const OTHER_TYPE: &str = "`$not` holds only of a value that it can compare; for any other value at all, write `$not: { $exactly: ... }`";

impl Matching<'_> {
    pub(super) fn failure(self, miss: Miss<'_>) -> Failure {
        let Miss {
            matcher,
            found,
            path,
            why,
            is_negated,
        } = miss;
        let words = |words: &str| {
            UnexpectedValue::new(
                &path,
                Expected::Words(words.to_owned()),
                Some(found.clone()),
            )
        };
        let is_comparable = matches!(why, Why::Differs);
        let mut mismatch = match (why, &matcher.test) {
            (Why::NoValue(error), _) => {
                let purpose = Purpose::Expected;
                return Failure::from(NotEvaluated { purpose, error }).at(matcher.span);
            }
            (Why::NoKey(key), _) => {
                let wanted = if is_negated {
                    "a value for `$not` to compare".to_owned()
                } else {
                    self.describe(matcher)
                };
                let mut mismatch = UnexpectedValue::new(
                    ValuePath::Key(&ValuePath::Root(&path), key),
                    Expected::Words(wanted),
                    None,
                );
                let keys = found
                    .as_object()
                    .into_iter()
                    .flatten()
                    .map(|(key, _)| &**key);
                let keys = || {
                    format!(
                        "the keys of {path} are: {}",
                        clip(&Vec::from_iter(keys).join(", "), FULL / 2)
                    )
                };
                mismatch.note = match path == "result" {
                    true => (found["exists"] == false).then(|| "there is no such file".to_owned()),
                    false => (size_of(found) != Some(0)).then(keys),
                };
                mismatch
            }
            (_, Test::Without(keys)) if is_comparable => {
                let keys = self.value(keys);
                let places = paths_of(names_in(&keys), found, ValuePath::Root(&path));
                let (first, keys) = (
                    places.first().cloned().unwrap_or_default(),
                    keys.to_string(),
                );
                let found = show(&places.into());
                return Failure::from(BannedKeys {
                    path,
                    first,
                    keys,
                    found,
                })
                .at(matcher.span);
            }
            (_, Test::Without(_)) if found.is_object() || found.is_array() => {
                words("a map or a list that is not empty, for `$without` to look through")
            }
            (_, Test::Without(_)) => words("a map or a list, and keys to look for"),
            (_, Test::Object(_)) => words("a map"),
            (_, Test::Every(_)) => words("a list that is not empty"),
            (_, Test::Array(none)) if none.is_empty() => words("an empty list"),
            (_, Test::Array(matchers)) => words(&format!("a list of {}", matchers.len())),
            (_, Test::Some(inner)) => words(&format!(
                "a list with some element like {}",
                self.describe(inner)
            )),
            (_, Test::Size(inner)) => match size_of(found) {
                None => words("a text, a list or a map, for `$size`"),
                Some(size) => {
                    let wanted = Expected::Words(self.describe(inner));
                    let mut mismatch = UnexpectedValue::new(
                        format!("the size of {path}"),
                        wanted,
                        Some(size.into()),
                    );
                    mismatch.note = Some(format!("its value: {}", quote(found, FULL)));
                    mismatch
                }
            },
            (_, Test::Not(inner)) => self.unwanted(inner, found, &path),
            (_, Test::Like(pattern)) => {
                let pattern = self.value(pattern);
                let counts = |pattern: &Value, found: Option<&Value>| {
                    is_comparable || is_incomparable(pattern, found)
                };
                match unlike(&pattern, Some(found), self.rules.precision(), &counts) {
                    Some(place) => {
                        let wanted = Expected::Like(place.left.cloned().unwrap_or_default());
                        UnexpectedValue::new(path + &place.path, wanted, place.right.cloned())
                    }
                    None => words(&self.describe(matcher)),
                }
            }
            _ => UnexpectedValue::new(path, self.expected(matcher, true), Some(found.clone())),
        };
        if is_negated {
            let (wanted, advice) = match mismatch.found {
                None => ("a value for `$not` to compare".to_owned(), NO_KEY),
                Some(_) => (
                    format!(
                        "a value that `$not` can compare with {}",
                        self.describe(matcher)
                    ),
                    OTHER_TYPE,
                ),
            };
            mismatch.expected = Expected::Words(wanted);
            mismatch.note = Some(mismatch.note.map_or(String::new(), |note| note + "\n") + advice);
        }
        Failure::from(mismatch).at(matcher.span)
    }

    /// For a value that matches what is below `$not`. Of a list, it names the element.
    fn unwanted(self, matcher: &Matcher, found: &Value, path: &str) -> UnexpectedValue {
        let matcher = match &matcher.test {
            Test::All(all) if all.len() == 1 => &all[0],
            _ => matcher,
        };
        let within = Self {
            is_in_an_element: true,
            ..self
        };
        if let (Test::Some(inner), Value::Array(items)) = (&matcher.test, found)
            && let Some(nth) = (items.iter())
                .position(|item| within.matches(inner, item, ValuePath::Root("")).is_ok())
        {
            let wanted = Expected::Words(format!("no element like {}", self.describe(inner)));
            return UnexpectedValue::new(
                format!("{path}[{nth}]"),
                wanted,
                Some(items[nth].clone()),
            );
        }
        UnexpectedValue::new(path, self.expected(matcher, false), Some(found.clone()))
    }

    fn expected(self, matcher: &Matcher, is_wanted: bool) -> Expected {
        match &matcher.test {
            Test::Contains(part) => Expected::Containing(self.value(part), is_wanted),
            Test::Matches(regex) => {
                Expected::Matching(stringify(&self.value(regex)).into_owned(), is_wanted)
            }
            Test::Exactly(value) if is_wanted => Expected::Exactly(self.value(value)),
            _ if is_wanted => Expected::Words(self.describe(matcher)),
            _ => Expected::Words(format!("anything but {}", self.describe(matcher))),
        }
    }

    fn value(self, template: &Template) -> Value {
        let value = template.render(self.scope, Some(self.result));
        value.map_or("?".into(), |value| value.into_owned())
    }

    fn describe(self, matcher: &Matcher) -> String {
        let inner = |between| {
            Vec::from_iter(matcher.children().map(|inner| self.describe(inner))).join(between)
        };
        let value = |template| quote(&self.value(template), FULL);
        match &matcher.test {
            Test::Like(expected) | Test::Exactly(expected) => value(expected),
            Test::Object(fields) => {
                let fields =
                    (fields.iter()).map(|(key, inner)| format!("{key}: {}", self.describe(inner)));
                format!("{{{}}}", Vec::from_iter(fields).join(", "))
            }
            Test::Array(_) => format!("[{}]", inner(", ")),
            Test::All(_) | Test::Optional(_) => inner(" and "),
            Test::Some(_) => format!("some {}", inner("")),
            Test::Every(_) => format!("every {}", inner("")),
            Test::Not(_) => format!("anything but {}", inner("")),
            Test::Size(_) => format!("a size of {}", inner("")),
            Test::Contains(part) => format!("containing {}", value(part)),
            Test::Matches(regex) => format!("matching {}", value(regex)),
            Test::Without(keys) => format!("without {}", value(keys)),
        }
    }
}
