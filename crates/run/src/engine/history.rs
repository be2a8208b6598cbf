//! Takes an explorer's records into the lane's journal.

use super::lane_journal::LaneJournal;
use crate::drivers::explorers::History;
use crate::journal::history::Record;
use crate::journal::json::is_deeper;
use crate::journal::{Anomaly, Event, MAX_STEP_DEPTH};
use crate::suite::actions::explorer::Narrowing;
use crate::suite::rules::TOO_DEEP;

impl History for LaneJournal {
    fn add(&self, mut record: Record) -> Vec<String> {
        let is_too_deep = (record.values_mut()).any(|value| is_deeper(value, MAX_STEP_DEPTH));
        let mut event = Event::Record(record);
        let refusal = match is_too_deep {
            true => Some(format!(
                "a value is nested more than {MAX_STEP_DEPTH} levels deep"
            )),
            false => event.settle_numbers().err().map(|error| error.to_string()),
        };
        // What cannot be journaled cannot be judged.
        if let Some(detail) = refusal {
            self.record(Event::Anomaly(Anomaly::new(TOO_DEEP, detail).at("history")));
            return Vec::new();
        }
        self.record(event);
        self.judge.borrow().shown().to_vec()
    }

    fn narrowing(&self, step: usize) -> Narrowing {
        let judge = self.judge.borrow();
        (judge.step(step)).map_or_else(Narrowing::default, |step| judge.narrowing(step))
    }
}
