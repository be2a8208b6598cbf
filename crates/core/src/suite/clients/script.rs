//! The tool calls that the gateway asks a client to make, in order.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::journal::numbers::Precision;

/// One scripted tool call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Call {
    /// A name by which later calls can take values from this call's result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// The tool's name as the server lists it, without any client's prefix.
    pub tool: String,
    /// The arguments.
    #[serde(default)]
    pub args: Map<String, Value>,
    /// Arguments that come from the results of earlier calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub take: Vec<Take>,
    /// The tool must answer with an error. By default it must not.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fails: bool,
}

/// Copies a value from an earlier result into the arguments. It stands beside `args`, not inside,
/// so that no data in the arguments can ever be mistaken for a reference.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Take {
    /// The `id` of an earlier call.
    pub from: String,
    /// A JSON pointer into that call's result, such as `/id`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// For a result that is not JSON: a regular expression whose first group is the value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// A JSON pointer into the arguments, such as `/id`. A last segment of `-` appends to a list.
    pub into: String,
}

/// Why a script cannot be played.
#[derive(Debug, thiserror::Error, PartialEq)]
#[error("script[{index}]: {problem}")]
pub struct ScriptError {
    pub index: usize,
    pub problem: BadCall,
}

#[derive(Debug, thiserror::Error, PartialEq)]
pub enum BadCall {
    #[error("`tool` is empty")]
    NoTool,
    #[error("the id `{0}` is used twice")]
    RepeatedId(String),
    #[error("no earlier call has the id `{0}`")]
    UnknownId(String),
    #[error("no such call")]
    NoSuchCall,
    #[error("the result of `{from}` has no `{wanted}`")]
    NotInResult { from: String, wanted: String },
    #[error("`{key}` is a JSON pointer: write `/{given}`")]
    NotAPointer { key: &'static str, given: String },
    #[error("`pattern` needs a group, in parentheses, around the value")]
    NoGroup,
    #[error("`pattern`: {0}")]
    Pattern(#[from] regex::Error),
    #[error("`take` needs exactly one of `path` and `pattern`")]
    PathOrPattern,
    #[error("`args` has no list element at `{0}`")]
    NoElement(String),
    #[error("`args` has no object or list at `{0}`")]
    NoParent(String),
}

/// Finds every mistake that does not depend on a result.
pub fn validate(script: &[Call]) -> Result<(), ScriptError> {
    for (index, call) in script.iter().enumerate() {
        let fail = |problem| ScriptError { index, problem };
        let earlier = |id: &str| script[..index].iter().any(|c| c.id.as_deref() == Some(id));
        if call.tool.is_empty() {
            return Err(fail(BadCall::NoTool));
        }
        if let Some(id) = call.id.as_deref().filter(|id| earlier(id)) {
            return Err(fail(BadCall::RepeatedId(id.to_owned())));
        }
        let mut args = Value::Object(call.args.clone());
        for take in &call.take {
            if !earlier(&take.from) {
                return Err(fail(BadCall::UnknownId(take.from.clone())));
            }
            take.validate().map_err(fail)?;
            place(&mut args, &take.into, Value::Null).map_err(fail)?;
        }
    }
    Ok(())
}

/// The arguments of `script[index]`, given the text of each earlier call's result.
pub fn arguments(script: &[Call], index: usize, results: &[&str]) -> Result<Value, ScriptError> {
    let fail = |problem| ScriptError { index, problem };
    let call = script.get(index).ok_or_else(|| fail(BadCall::NoSuchCall))?;
    let mut args = Value::Object(call.args.clone());
    for take in &call.take {
        let source = script
            .iter()
            .position(|c| c.id.as_deref() == Some(&take.from));
        let value = source
            .and_then(|at| results.get(at))
            .and_then(|text| take.extract(text))
            .ok_or_else(|| {
                let wanted = take.path.as_ref().or(take.pattern.as_ref());
                let (from, wanted) = (take.from.clone(), wanted.cloned().unwrap_or_default());
                fail(BadCall::NotInResult { from, wanted })
            })?;
        place(&mut args, &take.into, value).map_err(fail)?;
    }
    Ok(args)
}

impl Take {
    fn validate(&self) -> Result<(), BadCall> {
        match (&self.path, &self.pattern) {
            (Some(path), None) if path.is_empty() || path.starts_with('/') => Ok(()),
            (Some(path), None) => Err(BadCall::NotAPointer {
                key: "path",
                given: path.clone(),
            }),
            (None, Some(pattern)) => match regex::Regex::new(pattern) {
                Ok(regex) if regex.captures_len() > 1 => Ok(()),
                Ok(_) => Err(BadCall::NoGroup),
                Err(error) => Err(error.into()),
            },
            _ => Err(BadCall::PathOrPattern),
        }
    }

    fn extract(&self, text: &str) -> Option<Value> {
        if let Some(path) = &self.path {
            return json_within(text).find_map(|value| value.pointer(path).cloned());
        }
        let regex = regex::Regex::new(self.pattern.as_deref()?).ok()?;
        Some(regex.captures(text)?.get(1)?.as_str().into())
    }
}

fn place(args: &mut Value, pointer: &str, value: Value) -> Result<(), BadCall> {
    let (parent, last) = pointer
        .rsplit_once('/')
        .filter(|_| pointer.starts_with('/'))
        .ok_or_else(|| BadCall::NotAPointer {
            key: "into",
            given: pointer.to_owned(),
        })?;
    match args.pointer_mut(parent) {
        Some(Value::Object(object)) => {
            object.insert(last.replace("~1", "/").replace("~0", "~"), value);
        }
        Some(Value::Array(list)) if last == "-" => list.push(value),
        Some(Value::Array(list)) => match last.parse().ok().and_then(|i: usize| list.get_mut(i)) {
            Some(slot) => *slot = value,
            None => return Err(BadCall::NoElement(pointer.to_owned())),
        },
        _ => return Err(BadCall::NoParent(parent.to_owned())),
    }
    Ok(())
}

/// The outermost JSON objects and lists in a text. Clients wrap a result in words of their own.
pub fn json_within(text: &str) -> impl Iterator<Item = Value> + '_ {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.find(['{', '['])?..];
            let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
            match values.next() {
                Some(Ok(mut value)) => {
                    rest = &rest[values.byte_offset()..];
                    if Precision::Exact.settle(&mut value).is_ok() {
                        return Some(value);
                    }
                }
                _ => rest = &rest[1..],
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    fn script(take: Value) -> Vec<Call> {
        serde_json::from_value(json!([
            {"id": "add", "tool": "add"},
            {"tool": "get", "args": {"ids": []}, "take": [take]},
        ]))
        .unwrap()
    }

    #[test]
    fn a_taken_value_keeps_its_type() {
        let script = script(json!({"from": "add", "path": "/id", "into": "/ids/-"}));
        let wrapped = "Wall time: [0.1 s]\nOutput:\n{\"id\": 7}\n<reminder>{}</reminder>";
        assert_eq!(arguments(&script, 1, &[wrapped]), Ok(json!({"ids": [7]})));
        assert!(arguments(&script, 1, &["{\"other\": {\"id\": 7}}"]).is_err());
    }

    #[test]
    fn a_pattern_reads_plain_text() {
        let script = script(json!({"from": "add", "pattern": "note (\\w+)", "into": "/a~1b"}));
        let args = arguments(&script, 1, &["Saved note n17."]);
        assert_eq!(args, Ok(json!({"ids": [], "a/b": "n17"})));
    }

    #[test]
    fn mistakes_are_found_before_anything_runs() {
        for (take, words) in [
            (json!({"from": "x", "path": "", "into": "/a"}), "no earlier"),
            (json!({"from": "add", "into": "/a"}), "exactly one"),
            (json!({"from": "add", "path": "id", "into": "/a"}), "`/id`"),
            (json!({"from": "add", "path": "", "into": "a"}), "`/a`"),
            (json!({"from": "add", "path": "", "into": "/x/y"}), "`/x`"),
            (json!({"from": "add", "path": "", "into": "/ids/0"}), "list"),
            (json!({"from": "add", "pattern": "a", "into": "/"}), "group"),
        ] {
            let error = validate(&script(take)).unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(6),
            ..ProptestConfig::default()
        })]

        #[test]
        fn json_is_found_in_any_wrapping(before in "[^{\\[]*", inner in ".*", after in ".*") {
            let value = json!({"text": inner});
            let text = format!("{before}{value}{after}");
            let found: Vec<Value> = json_within(&text).collect();
            prop_assert_eq!(found.first(), Some(&value));
        }
    }
}
