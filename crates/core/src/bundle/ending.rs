//! What a journal shows of how its lane was stopped, so that Proofmark's own doing is not held
//! against the commit.

use super::folder::Flaw;
use crate::evidence::Failure;
use crate::journal::{Anomaly, Entry, Event, Halt};
use crate::judge::{Judge, Progress};
use crate::suite::plan::Plan;
use crate::suite::rules::{HANDSHAKE, SERVICE_EXIT};
use std::collections::{HashSet, VecDeque};

/// From the kill of a lane's processes to its last entry.
const CLOSING_MS: u64 = 1000;
/// More anomalies than any closing gives.
const KEPT: usize = 4096;
/// How a process ends that we kill, or that gets the signal which stops us. Windows has no signals.
const KILLS: [&str; 4] = [
    "was killed by signal 9",
    "was killed by signal 15",
    "was killed by signal 2",
    "was killed by signal 1",
];
const KILL_ON_WINDOWS: &str = "exited with status 137";

#[derive(Default)]
pub struct Ending {
    pub has_end: bool,
    /// Why the journal cannot be read on.
    pub unreadable: Option<Flaw>,
    /// That is only since its last line is not whole.
    pub is_torn: bool,
    /// The teardowns that failed before the lane was stopped, by name.
    pub failed_teardowns: HashSet<String>,
    is_on_windows: bool,
    /// The anomalies since the latest entry of a step. A crash that a step sees is followed by one.
    latest: VecDeque<(u64, Anomaly)>,
    /// Those with which an interrupted lane closed.
    closing: Vec<Anomaly>,
}

impl Ending {
    pub fn observe(&mut self, entry: &Entry) {
        match &entry.event {
            Event::Begin(begin) => {
                self.is_on_windows = ["windows", "wine"].contains(&&*begin.platform.os);
            }
            Event::Enter { .. } | Event::Attempt(_) => self.latest.clear(),
            Event::Anomaly(anomaly) => {
                if self.latest.len() == KEPT {
                    self.latest.pop_front();
                }
                self.latest.push_back((entry.ms, anomaly.clone()));
            }
            Event::End(end) => {
                self.has_end = true;
                let is_closing = |(ms, _): &(u64, _)| {
                    end.halt == Some(Halt::Interrupted)
                        && entry.ms.saturating_sub(*ms) <= CLOSING_MS
                };
                let closing = self.latest.drain(..).filter(is_closing);
                self.closing = closing.map(|(_, anomaly)| anomaly).collect();
            }
            _ => {}
        }
    }

    /// After the last entry. The lane was stopped in the first step that never ended.
    pub fn review(&mut self, plan: &Plan, judge: &Judge) {
        let steps = plan
            .steps
            .iter()
            .map(|step| (judge.progress(step.index), &plan.phases[step.phase]));
        let before = steps.take_while(|(progress, _)| *progress != Progress::Running);
        let failed =
            before.filter(|(progress, phase)| *progress == Progress::Failed && phase.is_teardown());
        self.failed_teardowns = failed.map(|(_, phase)| phase.name.clone()).collect();
    }

    fn is_kill(&self, anomaly: &Anomaly) -> bool {
        let said = anomaly.detail.split_once("` ").map_or("", |(_, said)| said);
        let says = |words: &str| {
            said.strip_prefix(words)
                .is_some_and(|rest| rest.starts_with([' ', ',']))
        };
        [SERVICE_EXIT.name, HANDSHAKE.name].contains(&&*anomaly.rule)
            && match self.is_on_windows {
                true => says(KILL_ON_WINDOWS),
                false => KILLS.into_iter().any(says),
            }
    }

    /// The failures but for those of services that were killed as an interrupted lane closed.
    pub fn without_kills<'a>(&self, failures: &'a [Failure]) -> &'a [Failure] {
        let killed = self.closing.iter().filter(|anomaly| self.is_kill(anomaly));
        let killed: HashSet<&String> = killed.map(|anomaly| &anomaly.service).collect();
        let mut left = failures;
        // A kill also cuts the line that the service was writing, which breaks another rule.
        for anomaly in self.closing.iter().rev() {
            if let [earlier @ .., last] = left
                && killed.contains(&anomaly.service)
                && last.code.as_ref() == Some(&anomaly.rule)
                && last.message.ends_with(&anomaly.detail)
            {
                left = earlier;
            }
        }
        left
    }
}
