//! Scripted answers to what a server asks of its client.

use serde_json::{Map, Value, json};

use crate::suite::actions::mcp::Answers;

const ELICIT: &str = "elicitation/create";

/// The capabilities that a client with these answers can honestly declare.
pub fn capabilities(answers: &Answers) -> Map<String, Value> {
    let names = answers.keys().filter_map(|method| match method.as_str() {
        "roots/list" => Some("roots"),
        "sampling/createMessage" => Some("sampling"),
        ELICIT => Some("elicitation"),
        _ => None,
    });
    names.map(|name| (name.to_owned(), json!({}))).collect()
}

/// The result to give, or the JSON-RPC error.
pub fn answer(answers: &Answers, method: &str, params: &Value) -> Result<Value, Value> {
    let Some(scripted) = answers.get(method) else {
        return match method {
            "ping" => Ok(json!({})),
            _ => Err(json!({"code": -32601, "message": format!("no answer for {method}")})),
        };
    };
    if let Some(error) = scripted.get("error") {
        return Err(error.clone());
    }
    let mut result = scripted.clone();
    let form = params["requestedSchema"]["properties"].as_object();
    let accepted = method == ELICIT && result.get("action").is_some_and(|a| a == "accept");
    if let Some(form) = form.filter(|_| accepted)
        && let Value::Object(content) = result.entry("content").or_insert_with(|| json!({}))
    {
        // A form shows its defaults, so accepting it submits them.
        for (name, field) in form {
            if let Some(default) = field.get("default") {
                content.entry(name).or_insert_with(|| default.clone());
            }
        }
    }
    Ok(result.into())
}
