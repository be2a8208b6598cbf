//! The way into the journal, for one service.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use crate::drivers::Sink;
use crate::journal::{Anomaly, Event, Note, Topic};
use crate::suite::rules::Rule;

/// A server that prints junk without end must not fill the disk with reports of it.
const MAX_REPORTS_A_RULE: u32 = 100;

pub struct Reporter {
    sink: Sink,
    service: String,
    /// How often each rule has been reported.
    reports: RefCell<HashMap<String, u32>>,
    connections: Cell<u64>,
}

impl Reporter {
    pub fn new(sink: Sink, service: &str) -> Rc<Self> {
        Rc::new(Self {
            sink,
            service: service.to_owned(),
            reports: RefCell::default(),
            connections: Cell::default(),
        })
    }

    /// For a rule that only the bytes show. The judge applies all others.
    pub fn report(&self, anomaly: Anomaly) {
        let mut reports = self.reports.borrow_mut();
        let count = reports.entry(anomaly.rule.clone()).or_default();
        if *count < MAX_REPORTS_A_RULE {
            *count += 1;
            self.sink.record(Event::Anomaly(anomaly.at(&self.service)));
        }
    }

    pub fn broken(&self, rule: Rule, detail: String) {
        self.report(Anomaly::new(rule, detail));
    }

    pub fn note(&self, topic: Topic, data: &impl serde::Serialize) {
        self.sink.record(Note::event(topic, &self.service, data));
    }

    pub fn name_a_connection(&self) -> String {
        self.connections.update(|count| count + 1);
        self.connections.get().to_string()
    }
}
