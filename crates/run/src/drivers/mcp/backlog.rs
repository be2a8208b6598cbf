//! What a server said of its own accord: notifications and requests, kept for the steps that
//! were running, and for a `wait` that follows them.

use serde_json::{Value, json};

use crate::journal::Anomaly;
use crate::suite::rules;

const MAX_KEPT: usize = 10_000;
const MAX_BYTES: usize = 256 << 20;

struct Item {
    is_request: bool,
    message: Value,
    awaited: bool,
}

#[derive(Default)]
pub struct Backlog {
    items: Vec<Item>,
    bytes: usize,
    /// Steps in progress; more than one under `parallel`.
    running: usize,
    overflowed: bool,
}

impl Backlog {
    /// A step that sends something starts. What came before it can no longer satisfy a `wait`.
    pub fn begin(&mut self) -> usize {
        if self.running == 0 {
            self.items.clear();
            (self.bytes, self.overflowed) = (0, false);
        }
        self.running += 1;
        self.items.len()
    }

    pub fn end(&mut self) {
        self.running = self.running.saturating_sub(1);
    }

    pub fn push(&mut self, is_request: bool, method: &str, params: Value) -> Option<Anomaly> {
        if self.items.len() < MAX_KEPT && self.bytes < MAX_BYTES {
            self.bytes += method.len() + memory_of(&params);
            self.items.push(Item {
                is_request,
                message: json!({"method": method, "params": params}),
                awaited: false,
            });
            return None;
        }
        let first = !std::mem::replace(&mut self.overflowed, true);
        first.then(|| {
            let limit = match self.bytes < MAX_BYTES {
                true => MAX_KEPT.to_string(),
                false => format!("{} MiB of", MAX_BYTES >> 20),
            };
            let detail = format!("over {limit} notifications in one step; the rest were dropped");
            Anomaly::new(rules::FLOOD, detail)
        })
    }

    /// The requests, or the notifications, heard since `start`.
    pub fn since(&self, start: usize, requests: bool) -> impl Iterator<Item = &Value> {
        let items = self.items.iter().skip(start);
        let items = items.filter(move |item| item.is_request == requests);
        items.map(|item| &item.message)
    }

    /// The parameters of the first message with this method that no earlier `wait` took.
    pub fn take(&mut self, method: &str) -> Option<Value> {
        let mut items = self.items.iter_mut();
        let item = items.find(|item| !item.awaited && item.message["method"] == method)?;
        item.awaited = true;
        Some(item.message["params"].clone())
    }
}

/// Roughly. A frame's depth is limited.
fn memory_of(value: &Value) -> usize {
    let within = match value {
        Value::String(text) => text.len(),
        Value::Number(number) => number.as_str().len(),
        Value::Array(items) => items.iter().map(memory_of).sum(),
        Value::Object(fields) => (fields.iter())
            .map(|(key, value)| size_of::<String>() + key.len() + memory_of(value))
            .sum(),
        Value::Null | Value::Bool(_) => 0,
    };
    size_of::<Value>() + within
}
