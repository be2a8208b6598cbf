//! What a server said of its own accord: notifications and requests, kept for the steps that
//! were running, and for a `wait` that follows them.

use serde_json::{Value, json};

use crate::journal::Anomaly;
use crate::suite::rules;

const MAX_KEPT: usize = 10_000;

struct Item {
    is_request: bool,
    message: Value,
    awaited: bool,
}

#[derive(Default)]
pub struct Backlog {
    items: Vec<Item>,
    /// Steps in progress; more than one under `parallel`.
    running: usize,
    overflowed: bool,
}

impl Backlog {
    /// A step that sends something starts. What came before it can no longer satisfy a `wait`.
    pub fn begin(&mut self) -> usize {
        if self.running == 0 {
            self.items.clear();
            self.overflowed = false;
        }
        self.running += 1;
        self.items.len()
    }

    pub fn end(&mut self) {
        self.running = self.running.saturating_sub(1);
    }

    pub fn push(&mut self, is_request: bool, method: &str, params: Value) -> Option<Anomaly> {
        if self.items.len() < MAX_KEPT {
            self.items.push(Item {
                is_request,
                message: json!({"method": method, "params": params}),
                awaited: false,
            });
            return None;
        }
        let first = !std::mem::replace(&mut self.overflowed, true);
        let detail = format!("over {MAX_KEPT} notifications in one step; the rest were dropped");
        first.then(|| Anomaly::new(rules::FLOOD, detail))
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
