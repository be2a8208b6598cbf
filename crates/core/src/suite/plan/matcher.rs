//! A compiled `expect`.

use crate::suite::Span;
use crate::suite::cel::Reads;
use crate::suite::template::{ResultRead, Template};

pub const OPERATORS: [&str; 8] = [
    "$some",
    "$every",
    "$exactly",
    "$contains",
    "$matches",
    "$without",
    "$not",
    "$size",
];
/// Those that every edition has.
pub const FIRST_OPERATORS: &[&str] = OPERATORS.split_at(6).0;

#[derive(Debug)]
pub struct Matcher {
    pub test: Test,
    pub span: Span,
}

/// Operators are fixed when the lane is planned, so nothing that a subject says can become one.
#[derive(Debug)]
pub enum Test {
    Like(Template),
    Object(Vec<(String, Matcher)>),
    Array(Vec<Matcher>),
    All(Vec<Matcher>),
    Some(Box<Matcher>),
    Every(Box<Matcher>),
    Not(Box<Matcher>),
    Size(Box<Matcher>),
    /// The value of `KEY?` below `$not`. If the key is missing, that is a plain mismatch.
    Optional(Box<Matcher>),
    Exactly(Template),
    Contains(Template),
    Matches(Template),
    Without(Template),
}

impl Matcher {
    /// The matchers directly below it.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let (listed, named): (&[Self], &[(String, Self)]) = match &self.test {
            Test::Object(fields) => (&[], fields),
            Test::Array(all) | Test::All(all) => (all, &[]),
            Test::Some(inner)
            | Test::Every(inner)
            | Test::Not(inner)
            | Test::Size(inner)
            | Test::Optional(inner) => (std::slice::from_ref(inner), &[]),
            _ => (&[], &[]),
        };
        listed.iter().chain(named.iter().map(|(_, inner)| inner))
    }

    /// The value that it compares with.
    pub fn operand(&self) -> Option<&Template> {
        match &self.test {
            Test::Like(value)
            | Test::Exactly(value)
            | Test::Contains(value)
            | Test::Matches(value)
            | Test::Without(value) => Some(value),
            _ => None,
        }
    }

    /// The keys that it asks of a map, each with its matcher.
    pub fn fields(&self) -> Vec<(&str, &Self)> {
        match &self.test {
            Test::Object(fields) => fields.iter().map(|(key, inner)| (&**key, inner)).collect(),
            Test::All(all) => all.iter().flat_map(Self::fields).collect(),
            _ => Vec::new(),
        }
    }

    /// Visits its operand, and those of the matchers below it.
    pub(super) fn each_template(&self, visit: &mut dyn FnMut(&Template)) {
        self.operand().into_iter().for_each(&mut *visit);
        self.children().for_each(|inner| inner.each_template(visit));
    }

    /// How much it looks at of the value that it is matched with.
    fn reads(&self) -> Reads {
        match &self.test {
            Test::Object(fields) if !fields.is_empty() => {
                let keys = fields
                    .iter()
                    .map(|(key, inner)| (key.clone(), inner.reads()));
                Reads::Keys(keys.collect())
            }
            _ => Reads::Whole,
        }
    }

    /// For a whole `expect`: visits the fields of the result that it is about.
    pub(super) fn each_field(&self, visit: &mut dyn FnMut(ResultRead<'_>)) {
        match &self.test {
            Test::Object(fields) => fields.iter().for_each(|(key, inner)| {
                visit(ResultRead {
                    step: None,
                    field: Some(key),
                    reads: &inner.reads(),
                })
            }),
            Test::All(all) => all.iter().for_each(|inner| inner.each_field(visit)),
            _ => visit(ResultRead {
                step: None,
                field: None,
                reads: &Reads::Whole,
            }),
        }
    }
}
