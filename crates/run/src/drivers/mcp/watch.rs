//! The way into the journal, for one service.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use serde_json::json;

use crate::drivers::Sink;
use crate::journal::replies::mcp::SessionNote;
use crate::journal::{Anomaly, Event, Note, Topic};

/// A server that prints junk without end must not fill the disk with reports of it.
const MAX_REPORTS_A_RULE: u32 = 100;

#[derive(Clone)]
pub struct Watch {
    sink: Sink,
    service: Rc<str>,
    /// How often each rule has been reported.
    reports: Rc<RefCell<HashMap<String, u32>>>,
}

impl Watch {
    pub fn new(sink: Sink, service: &str) -> Self {
        Self {
            sink,
            service: service.into(),
            reports: Rc::default(),
        }
    }

    pub fn report(&self, anomaly: Anomaly) {
        let mut reports = self.reports.borrow_mut();
        let count = reports.entry(anomaly.rule.clone()).or_default();
        if *count < MAX_REPORTS_A_RULE {
            *count += 1;
            self.sink.record(Event::Anomaly(anomaly.at(&self.service)));
        }
    }

    pub fn report_all(&self, anomalies: impl IntoIterator<Item = Anomaly>) {
        anomalies
            .into_iter()
            .for_each(|anomaly| self.report(anomaly));
    }

    pub fn note(&self, note: &SessionNote) {
        let service = self.service.to_string();
        self.sink.record(Event::Note(Note {
            topic: Topic::Mcp,
            service,
            data: json!(note),
        }));
    }
}
