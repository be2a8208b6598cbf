//! Names in a call that are nearly the server's own. Servers answer an unknown tool with an error
//! and ignore an unknown argument, so such a step can pass while it tests nothing.

use crate::journal::Anomaly;
use crate::suite::rules;
use serde_json::Value;
use std::collections::BTreeMap;

fn is_near(name: &str, other: &str) -> bool {
    let slips = (name.len() / 4).min(2);
    name.len().abs_diff(other.len()) <= slips && strsim::damerau_levenshtein(name, other) <= slips
}

/// `advertised` has the server's tools by name.
pub fn check(
    tool: &str,
    args: Option<&Value>,
    advertised: &BTreeMap<String, Value>,
) -> Vec<Anomaly> {
    let anomaly = |detail: String| Anomaly::new(rules::MISSPELT_NAME, detail).of_tool(tool);
    let Some(definition) = advertised.get(tool) else {
        let near = advertised.keys().find(|other| is_near(tool, other));
        let detail = near.map(|other| format!("it is not listed, but {other:?} is"));
        return Vec::from_iter(detail.map(anomaly));
    };
    let declared = definition["inputSchema"]["properties"].as_object();
    let Some((args, declared)) = args.and_then(Value::as_object).zip(declared) else {
        return Vec::new();
    };
    let unknown = args.keys().filter(|name| !declared.contains_key(*name));
    let misspelt = |name: &String| {
        let near = (declared.keys()).find(|it| !args.contains_key(*it) && is_near(name, it))?;
        Some(format!("it has no argument {name:?}, but has {near:?}"))
    };
    unknown.filter_map(misspelt).map(anomaly).collect()
}
