//! Why an expression cannot be compiled, or has no value. The text is the same on every run.
//! It quotes values whole, since they may hold a secret; whoever shows it shortens it.

use super::guards::{SOME_ELEMENT, SOME_TEXT};
use super::names::UnknownFunction;
use cel::{ExecutionError, Value as Cel};

#[derive(Debug, thiserror::Error)]
pub enum SyntaxError {
    #[error("the expression is longer than {0} bytes")]
    TooLong(usize),
    #[error("`{expression}` is not valid CEL: {cause}")]
    Invalid { expression: String, cause: String },
    #[error("the expression would take more than {0} steps")]
    TooCostly(u64),
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("no such key: {0}")]
    NoSuchKey(String),
    #[error("the list has no element {0}")]
    NoSuchIndex(String),
    #[error("{0}{help}", help = .0.help().map(|help| format!("; {help}")).unwrap_or_default())]
    UnknownFunction(UnknownFunction),
    #[error("cannot {verb} {}", operands.join(" and "))]
    Operands { verb: String, operands: Vec<String> },
    #[error("it divides by zero")]
    DivisionByZero,
    #[error("it gives a {0}, which JSON cannot hold")]
    NotJson(String),
    #[error("a list or a text has no fields; CEL has `size(x)` for `x.length`")]
    Length,
    #[error(
        "the list is empty, so `all` saw nothing; if it may be, write `size(LIST) == 0 || LIST.all(...)`"
    )]
    NoElement,
    #[error("the text to look for is empty, and every text holds that")]
    NoText,
    #[error(transparent)]
    TooLarge(#[from] super::allowance::TooLarge),
    /// In the interpreter's own words.
    #[error("{0}")]
    Other(String),
}

/// A scalar as it is, and anything else by its type: the interpreter keeps a map's keys in an
/// order that changes from run to run.
fn describe(value: &Cel) -> String {
    match value {
        Cel::Null => "null".to_owned(),
        Cel::Bool(flag) => flag.to_string(),
        Cel::Int(number) => number.to_string(),
        Cel::UInt(number) => format!("{number}u"),
        Cel::Float(number) => format!("{number:?}"),
        Cel::String(text) => format!("{text:?}"),
        Cel::Opaque(opaque) => format!("a value of type {}", opaque.runtime_type_name()),
        other => format!("a {}", other.type_of()),
    }
}

/// The interpreter's words, up to the first map that they print.
fn interpreters_words(error: &ExecutionError) -> String {
    let text = error.to_string();
    let end = text.find("Map(").unwrap_or(text.len());
    text[..end].to_owned()
}

impl Error {
    pub(super) fn of(error: &ExecutionError, source: &str) -> Self {
        let operands = |verb: &str, values: &[&Cel]| Self::Operands {
            verb: verb.to_owned(),
            operands: values.iter().copied().map(describe).collect(),
        };
        match error {
            ExecutionError::NoSuchKey(key) => Self::NoSuchKey(key.to_string()),
            ExecutionError::IndexOutOfBounds(index) => Self::NoSuchIndex(describe(index)),
            ExecutionError::UndeclaredReference(name) => {
                Self::UnknownFunction(UnknownFunction(name.to_string()))
            }
            ExecutionError::UnsupportedBinaryOperator(operator, left, right) => {
                let verb = match *operator {
                    "sub" => "subtract",
                    "mul" => "multiply",
                    "div" | "rem" => "divide",
                    other => other,
                };
                operands(verb, &[left, right])
            }
            ExecutionError::ValuesNotComparable(left, right) => operands("compare", &[left, right]),
            ExecutionError::UnsupportedKeyType(key) => operands("make a key of", &[key]),
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => {
                Self::DivisionByZero
            }
            ExecutionError::NoSuchOverload(overload)
                if overload.function() == "_._" && source.contains(".length") =>
            {
                Self::Length
            }
            ExecutionError::FunctionError { function, .. } if function == SOME_ELEMENT => {
                Self::NoElement
            }
            ExecutionError::FunctionError { function, .. } if function == SOME_TEXT => Self::NoText,
            other => Self::Other(interpreters_words(other)),
        }
    }

    /// Whether something that it reads is not there, which is what `has` asks.
    pub fn is_absence(&self) -> bool {
        matches!(self, Self::NoSuchKey(_) | Self::NoSuchIndex(_))
    }
}
