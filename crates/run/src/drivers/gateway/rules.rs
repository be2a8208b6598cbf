//! What providers refuse. Each format applies the rules of its own provider.

use std::collections::HashSet;

use serde_json::Value;

use super::conversation::{Offer, Refusal, list};
use crate::protocol::providers;

type Checked = Result<(), Refusal>;

pub fn required_list<'a>(body: &'a Value, key: &str) -> Result<&'a [Value], Refusal> {
    match list(&body[key]) {
        [] => Err(Refusal::missing(format!(
            "`{key}` must be a list that is not empty"
        ))),
        items => Ok(items),
    }
}

/// Refuses a tool for what its provider objects to.
pub fn of_tool(name: &str, checked: providers::Checked) -> Checked {
    checked.map_err(|objection| Refusal::of_tool(objection.rule, name, objection.problem))
}

pub fn tool_count(tools: &[Offer], most: usize) -> Checked {
    if tools.len() <= most {
        return Ok(());
    }
    let problem = format!("{} tools were offered; the limit is {most}", tools.len());
    Err(Refusal::new("tool-count", problem))
}

pub fn unique_names(tools: &[Offer]) -> Checked {
    let mut seen = HashSet::new();
    let refusal = |tool: &Offer| Refusal::of_tool("tool-repeated", &tool.name, "offered twice");
    let repeated = tools.iter().find(|tool| !seen.insert(&tool.name));
    repeated.map(refusal).map_or(Ok(()), Err)
}

/// Checks that each tool call in a history has one result, and each result a call.
#[derive(Default)]
pub struct Pairing<'a> {
    open: Vec<&'a str>,
}

fn unpaired(problem: String) -> Checked {
    Err(Refusal::new("tool-pairing", problem))
}

impl<'a> Pairing<'a> {
    pub fn call(&mut self, id: &'a str) {
        self.open.push(id);
    }

    pub fn result(&mut self, id: &str) -> Checked {
        let Some(at) = self.open.iter().position(|open| *open == id) else {
            return unpaired(format!("the result for `{id}` follows no such call"));
        };
        self.open.remove(at);
        Ok(())
    }

    /// Called wherever the provider wants every call so far to be answered.
    pub fn settled(&self) -> Checked {
        match self.open.first() {
            Some(id) => unpaired(format!("the call `{id}` has no result")),
            None => Ok(()),
        }
    }
}
