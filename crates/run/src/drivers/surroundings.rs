//! A lane's folders, and the way into its journal and logs.

use super::process::Exit;
use crate::journal::limits::Room;
use crate::journal::{Anomaly, Event, Fault};
use crate::suite::rules::Rule;
use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

/// Appends to the lane's journal. Drivers hand over raw data; it is redacted on the way in.
#[derive(Clone)]
pub struct Sink(pub Rc<dyn Fn(Event)>);

impl Sink {
    pub fn record(&self, event: Event) {
        (self.0)(event);
    }

    pub fn anomaly(&self, rule: Rule, service: &str, detail: impl Into<String>) {
        self.record(Event::Anomaly(
            Anomaly::new(rule, detail.into()).at(service),
        ));
    }

    /// The same, for a rule that the service broke by ending.
    pub fn exit(&self, rule: Rule, service: &str, exit: Exit, detail: String) {
        let mut anomaly = Anomaly::new(rule, detail).at(service);
        if let Exit::Signal(signal) = exit {
            anomaly.signal = Some(signal);
        }
        self.record(Event::Anomaly(anomaly));
    }
}

/// A lane's folders. All but `logs`, `suite` and `stored_suite` are removed with the work folder.
#[derive(Debug, Clone)]
pub struct Folders {
    /// It holds the next four.
    pub root: PathBuf,
    /// Where commands start.
    pub work: PathBuf,
    pub home: PathBuf,
    pub temp: PathBuf,
    /// For a driver's own files, outside `work`.
    pub private: PathBuf,
    pub logs: PathBuf,
    /// The folder of the suite's main file.
    pub suite: PathBuf,
    /// Where the evidence keeps its copy of the suite.
    pub stored_suite: PathBuf,
    /// The folder of the run that the lane belongs to.
    pub run: Option<PathBuf>,
}

impl Folders {
    /// Takes the place of `work` for a build that cannot bear the space in that name.
    pub fn plain_work(&self) -> PathBuf {
        self.root.join("plain")
    }

    /// Where the repositories of copied projects keep their objects.
    pub fn git_objects(&self) -> PathBuf {
        self.private.join("git")
    }
}

/// What the writers of a lane's journal and logs share.
#[derive(Default)]
pub struct Records {
    pub room: Arc<Room>,
    /// Counts the logs that are held open: each has a clone of it.
    pub open_logs: Rc<()>,
    trouble: RefCell<Option<Fault>>,
}

impl Records {
    pub fn new(room: Arc<Room>) -> Self {
        Self {
            room,
            ..Self::default()
        }
    }

    /// Says that the lane's record can no longer be trusted, as when a log is lost. No further step
    /// begins, and there is no evidence.
    pub fn spoil(&self, cause: Fault) {
        self.trouble.borrow_mut().get_or_insert(cause);
    }

    pub fn is_spoiled(&self) -> bool {
        self.trouble.borrow().is_some()
    }

    /// The first cause, which is then forgotten.
    pub fn take_trouble(&self) -> Option<Fault> {
        self.trouble.take()
    }
}
