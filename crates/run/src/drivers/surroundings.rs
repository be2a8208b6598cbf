//! Where a lane's work happens: its folders and tools, and the way into its journal.

use super::marks::Marks;
use super::originals::Originals;
use crate::journal::limits::Room;
use crate::journal::redact::Redactor;
use crate::journal::{Anomaly, Event, Fault, Tool};
use crate::suite::probe::{Choice, JDK_PROGRAMS};
use crate::suite::rules::Rule;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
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
        self.record(Event::Anomaly(Anomaly::new(rule, detail).at(service)));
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
    /// Where the repositories of copied projects keep their objects.
    pub fn git_objects(&self) -> PathBuf {
        self.private.join("git")
    }
}

/// What the writers of a lane's journal and logs share.
#[derive(Default)]
pub struct Records {
    pub room: Arc<Room>,
    /// Each log that is held open has a clone, so its count is theirs.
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

pub struct Surroundings {
    pub folders: Folders,
    pub sink: Sink,
    pub redactor: Rc<RefCell<Redactor>>,
    pub records: Rc<Records>,
    pub marks: Rc<Marks>,
    pub originals: Originals,
    /// Variables that every command gets, which point tools at their caches.
    pub shared_env: RefCell<BTreeMap<String, OsString>>,
    /// What `requires` found.
    pub required: RefCell<Vec<Choice>>,
    tools: RefCell<BTreeMap<String, Tool>>,
}

impl Surroundings {
    pub fn new(
        folders: Folders,
        sink: Sink,
        records: Rc<Records>,
        redactor: Rc<RefCell<Redactor>>,
    ) -> Self {
        Self {
            folders,
            sink,
            redactor,
            records,
            marks: Rc::default(),
            originals: Originals::default(),
            shared_env: RefCell::default(),
            required: RefCell::default(),
            tools: RefCell::default(),
        }
    }

    /// A path from a suite, which is relative to `work`.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folders.work.join(path).components().collect()
    }

    /// A tool that `requires` found or a driver added.
    pub fn tool(&self, name: &str) -> Option<Tool> {
        self.tools.borrow().get(name).cloned()
    }

    /// Any program of the lane's one JDK, if it has one.
    pub fn jdk(&self) -> Option<Tool> {
        JDK_PROGRAMS.into_iter().find_map(|name| self.tool(name))
    }

    pub fn require(&self, choice: Choice) {
        self.add_tool(choice.tool.clone());
        self.required.borrow_mut().push(choice);
    }

    /// Records a tool in the evidence; commands that name it then run this very file.
    pub fn add_tool(&self, tool: Tool) {
        let known = self
            .tools
            .borrow_mut()
            .insert(tool.name.clone(), tool.clone());
        if known.as_ref() != Some(&tool) {
            self.sink.record(Event::Tool(tool));
        }
    }
}
