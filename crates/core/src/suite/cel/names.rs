//! What to say about a function that does not exist.

use crate::suite::error::suggestion;

/// For suggestions only: the interpreter itself is asked whether a function exists.
pub(super) const FUNCTIONS: &[&str] = &[
    "bool",
    "bytes",
    "capture",
    "charAt",
    "contains",
    "distinct",
    "double",
    "dyn",
    "endsWith",
    "fileUri",
    "flatten",
    "format",
    "hasValue",
    "indexOf",
    "int",
    "join",
    "keys",
    "lastIndexOf",
    "lowerAscii",
    "matches",
    "merge",
    "or",
    "orValue",
    "parseJson",
    "path",
    "percentile",
    "range",
    "replace",
    "reverse",
    "sha256",
    "shellLine",
    "size",
    "slice",
    "sort",
    "split",
    "startsWith",
    "string",
    "substring",
    "toJson",
    "trim",
    "type",
    "uint",
    "upperAscii",
    "value",
];

/// The parser expands these, if they have the right arguments.
const MACROS: &[&str] = &["all", "exists", "exists_one", "filter", "has", "map"];

/// Names from JavaScript, Python and Java, and how CEL says the same.
const ELSEWHERE: &[(&[&str], &str)] = &[
    (&["includes"], "`text.contains(part)` or `item in list`"),
    (
        &["find", "findAll", "match", "search", "test"],
        "`text.matches(regex)`, `text.capture(regex)` or `list.filter(x, ...)`",
    ),
    (&["len", "length", "count", "isEmpty"], "`size(x)`"),
    (&["toLowerCase", "lower"], "`text.lowerAscii()`"),
    (&["toUpperCase", "upper"], "`text.upperAscii()`"),
    (&["strip"], "`text.trim()`"),
    (&["str", "toString"], "`string(x)`"),
    (&["parseInt", "Number"], "`int(x)`"),
    (&["some", "any"], "`list.exists(x, ...)`"),
    (&["every"], "`list.all(x, ...)`"),
];

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("there is no function `{0}`")]
pub struct UnknownFunction(pub String);

impl UnknownFunction {
    pub fn help(&self) -> Option<String> {
        let name = self.0.as_str();
        if let Some((_, ours)) = ELSEWHERE.iter().find(|(names, _)| names.contains(&name)) {
            return Some(format!("did you mean {ours}?"));
        }
        if MACROS.contains(&name) {
            return Some(
                "check its arguments, as in `list.all(x, x > 0)` or `has(a.b)`".to_owned(),
            );
        }
        if FUNCTIONS.contains(&name) {
            return Some(format!(
                "only one of `x.{name}(...)` and `{name}(x, ...)` exists; write the other"
            ));
        }
        suggestion(name, FUNCTIONS.iter().chain(MACROS).copied())
    }
}
