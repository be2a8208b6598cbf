//! An explorer's history: what it found, what it did and what came of it, journaled as it happens.
//!
//! These types are the stored format. A variant, or a field with a default, may be added; nothing
//! is renamed or removed. They hold no verdicts.

use super::Outcome;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The index of the step that explores.
    pub step: usize,
    pub what: Recorded,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recorded {
    /// It carried out an ordinary action, with the request and the reply that a step would have.
    Performed {
        action: String,
        request: Value,
        outcome: Outcome,
    },
    /// A record of the explorer's own type, such as a [`FuzzRecord`].
    Own(Value),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FuzzRecord {
    /// The arguments that are to be tried, the plainest first, and how many `more` the budget left out.
    Chosen { cases: Vec<Value>, more: u64 },
    /// The next call tries the case with this index, or a smaller form of it.
    Trying(usize),
}

impl Record {
    /// All the JSON in it.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let (first, outcome) = match &mut self.what {
            Recorded::Performed {
                request, outcome, ..
            } => (request, Some(outcome)),
            Recorded::Own(data) => (data, None),
        };
        let reply = outcome.and_then(|outcome| match outcome {
            Outcome::Reply(reply) => Some(reply),
            Outcome::Fault(_) | Outcome::Changed(_) => None,
        });
        std::iter::once(first).chain(reply)
    }

    pub fn reply(&self) -> Option<&Value> {
        match &self.what {
            Recorded::Performed {
                outcome: Outcome::Reply(reply),
                ..
            } => Some(reply),
            _ => None,
        }
    }

    /// The words of a fault.
    pub fn message_mut(&mut self) -> Option<&mut String> {
        match &mut self.what {
            Recorded::Performed {
                outcome: Outcome::Fault(fault),
                ..
            } => Some(&mut fault.message),
            _ => None,
        }
    }

    /// The service that it started, and its new `pid`, `port` and `url`.
    pub fn started(&self) -> Option<(&str, &Value)> {
        match &self.what {
            Recorded::Performed {
                action, request, ..
            } if action == "start" => request["service"].as_str().zip(self.reply()),
            _ => None,
        }
    }
}
