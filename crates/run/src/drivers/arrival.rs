//! The reply of a wait for a line or a message, with what came meanwhile and did not match.

use crate::journal::redact::Redactor;
use crate::journal::replies::MaybeRedacted;
use crate::journal::replies::arrival::Arrival;
use std::collections::VecDeque;

const SHOWN: usize = 5;
const EXIT_WAIT: std::time::Duration = std::time::Duration::from_secs(1);

/// A dying service's output ends just before its exit is known. That exit is the better reason for
/// the step to fail, so it gets a moment to do so.
pub(super) async fn after_any_exit(arrival: Arrival) -> Arrival {
    if arrival.ended.is_some() {
        tokio::time::sleep(EXIT_WAIT).await;
    }
    arrival
}

#[derive(Default)]
pub(super) struct PassedOver {
    count: usize,
    last: VecDeque<String>,
}

impl PassedOver {
    pub fn add(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.count += 1;
            self.last.drain(..self.last.len().saturating_sub(SHOWN - 1));
            self.last.push_back(text.to_owned());
        }
    }

    pub fn found(self, text: String, stream: Option<&str>) -> Arrival {
        Arrival {
            text: Some(text),
            stream: stream.map(str::to_owned),
            passed_over: MaybeRedacted::Plain(self.count),
            last: Vec::new(),
            ended: None,
        }
    }

    /// `ended` says why no more can come, if that is so.
    pub fn none(self, ended: Option<String>, redactor: &Redactor) -> Arrival {
        let mut last = Vec::from(self.last);
        last.iter_mut().for_each(|text| redactor.message(text));
        Arrival {
            text: None,
            stream: None,
            passed_over: MaybeRedacted::Plain(self.count),
            last,
            ended,
        }
    }
}
