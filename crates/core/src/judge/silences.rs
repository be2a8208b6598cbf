//! Holds each silence of `log` or `receive` against the patterns that were heard. The lint that
//! asks for a control cannot know what a result will fill in.

use super::failure::Cause;
use crate::suite::actions::Action;
use crate::suite::plan::Step;
use serde_json::Value;
use std::collections::HashSet;

/// An action's name, its service or connection, and its `match`.
type Wait = (&'static str, String, String);

#[derive(Default)]
pub struct Silences {
    kept: Vec<(usize, Wait)>,
    heard: HashSet<Wait>,
}

#[derive(Debug, thiserror::Error)]
#[error("no step got a message that matches {0}, so its silence shows nothing")]
pub struct Unheard(String);

impl Cause for Unheard {
    fn code(&self) -> &str {
        "broken-control"
    }

    fn facts(&self) -> Vec<&str> {
        vec![&self.0]
    }
}

impl Silences {
    pub fn passed(&mut self, step: &Step, request: &Value) {
        let source = match step.action {
            Action::Log => &request["service"],
            Action::Receive => &request["from"],
            _ => return,
        };
        let mut pattern = request["match"].clone();
        if pattern.is_null() {
            return;
        }
        pattern.sort_all_objects();
        let pattern = crate::journal::json::stringify(&pattern).into_owned();
        let wait = (step.action.name(), source.to_string(), pattern);
        match request["silent"] == true {
            true => self.kept.push((step.index, wait)),
            false => drop(self.heard.insert(wait)),
        }
    }

    pub fn absorb(&mut self, later: Self) {
        self.kept.extend(later.kept);
        self.heard.extend(later.heard);
    }

    /// Each silence that had no control, by the index of its step.
    pub fn uncontrolled(&self) -> Vec<(usize, Unheard)> {
        let unheard = (self.kept.iter()).filter(|(_, wait)| !self.heard.contains(wait));
        let named = unheard.map(|(step, (.., pattern))| (*step, Unheard(format!("`{pattern}`"))));
        named.collect()
    }
}
