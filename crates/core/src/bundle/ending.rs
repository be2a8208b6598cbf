//! What a journal shows of how its lane was stopped. Damage that the stop itself caused is not
//! counted as a failure of the commit.

use super::folder::Flaw;
use crate::editions;
use crate::journal::{Anomaly, Begin, Entry, Event, Halt};
use crate::judge::{Judge, Progress};
use crate::suite::plan::Plan;
use crate::suite::rules::STOPPED_LANE;
use std::collections::HashSet;

/// The most time from the kill of a lane's processes to its last entry.
const CLOSING_MS: u64 = 1000;
/// HUP, INT, KILL and TERM. Whoever stops a run may send these to its services too.
const STOP_SIGNALS: [i32; 4] = [1, 2, 9, 15];

/// A failure that an anomaly or a note about a service brought.
struct Breach {
    ms: u64,
    service: String,
    is_kill: bool,
    /// Its index among the lane's failures.
    failure: usize,
}

#[derive(Default)]
pub struct JournalEnd {
    pub has_end: bool,
    /// Why the rest of the journal cannot be read.
    pub unreadable: Option<Flaw>,
    /// The only reason for that is a last line that was cut short.
    pub is_torn: bool,
    /// The teardowns that failed before the lane was stopped, by name.
    pub failed_teardowns: HashSet<String>,
    /// The indexes of the failures that came of killing a service as an interrupted lane closed.
    pub kills: HashSet<usize>,
    /// Those since the latest entry of a step. A crash that a step noticed is followed by one.
    latest: Vec<Breach>,
}

impl JournalEnd {
    /// Passes an entry on to the judge.
    pub fn observe(&mut self, entry: Entry, judge: &mut Judge, plan: &Plan, begin: &Begin) {
        let (ms, earlier) = (entry.ms, judge.failures().len());
        let is_kill = |anomaly: &Anomaly| match plan.rules.has(STOPPED_LANE) {
            true => (anomaly.signal).is_some_and(|signal| STOP_SIGNALS.contains(&signal)),
            false => editions::two::is_kill(anomaly, &begin.platform.os),
        };
        let mut about = None;
        match &entry.event {
            Event::Enter { .. } | Event::Attempt(_) => self.latest.clear(),
            Event::Anomaly(anomaly) => about = Some((anomaly.service.clone(), is_kill(anomaly))),
            Event::Note(note) => about = Some((note.service.clone(), false)),
            Event::End(end) => {
                self.has_end = true;
                if end.halt == Some(Halt::Interrupted) {
                    self.find_kills(ms);
                }
            }
            _ => {}
        }
        judge.observe(entry);
        if let Some((service, is_kill)) = about {
            let breach = |failure| Breach {
                ms,
                service: service.clone(),
                is_kill,
                failure,
            };
            self.latest
                .extend((earlier..judge.failures().len()).map(breach));
        }
    }

    fn find_kills(&mut self, end_ms: u64) {
        (self.latest).retain(|breach| end_ms.saturating_sub(breach.ms) <= CLOSING_MS);
        let killed = self.latest.iter().filter(|breach| breach.is_kill);
        let killed: HashSet<&String> = killed.map(|breach| &breach.service).collect();
        // A kill also cuts the line that the service was writing, which breaks another rule.
        let of_killed = (self.latest.iter()).filter(|breach| killed.contains(&breach.service));
        self.kills = of_killed.map(|breach| breach.failure).collect();
    }

    /// Call it after the last entry. The lane was stopped in the first step that never ended.
    pub fn find_failed_teardowns(&mut self, plan: &Plan, judge: &Judge) {
        let steps = plan
            .steps
            .iter()
            .map(|step| (judge.progress(step.index), &plan.phases[step.phase]));
        let before = steps.take_while(|(progress, _)| *progress != Progress::Running);
        let failed =
            before.filter(|(progress, phase)| *progress == Progress::Failed && phase.is_teardown());
        self.failed_teardowns = failed.map(|(_, phase)| phase.name.clone()).collect();
    }
}
