//! `isolate: scenario`. Each scenario runs as a lane of its own would, with its own folders, drivers,
//! judge and journal. Those journals are then copied into the lane's, in the suite's order.

use super::Keep;
use super::Update;
use super::execution::Execution;
use super::lane_journal::LaneJournal;
use super::scrub::scrub;
use super::sharing::shares_something;
use super::workspace::Workspace;
use crate::bundle::derive;
use crate::drivers::file_name::safe_name;
use crate::journal::redact::Redactor;
use crate::journal::{Entry, Event, Fault, Halt, PartStart, file};
use crate::temp_folder::remove_tree;
use crate::threads::Slots;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

/// A part that has ended.
struct EndedPart {
    part: usize,
    journal: PathBuf,
    halt: Option<Halt>,
    /// Its work folder, if it failed.
    failed_in: Option<PathBuf>,
}

/// What the threads of the parts share.
struct PartRunner<'a> {
    execution: &'a Execution<'a>,
    workspace: &'a Workspace,
    /// Knows the secrets of all parts that have ended.
    redactor: Mutex<Redactor>,
    /// After a `setup` that failed, or a halt, each further part would only fail in the same way.
    is_over: AtomicBool,
}

impl Execution<'_> {
    /// The parts that `--only` leaves; none for a lane that is not isolated.
    pub(super) fn parts(&self) -> Vec<usize> {
        let is_chosen = |&part: &usize| {
            self.plan
                .is_chosen(self.plan.parts[part].scenario, &self.run.only)
        };
        (0..self.plan.parts.len()).filter(is_chosen).collect()
    }

    pub(super) fn run_parts(
        &self,
        journal: &LaneJournal,
        workspace: &mut Workspace,
        slots: &Slots,
    ) -> Option<Halt> {
        let parts = PartRunner {
            execution: self,
            workspace,
            redactor: Mutex::new(self.redactor.clone()),
            is_over: AtomicBool::new(false),
        };
        let (mut halt, mut failed_in) = (None, None);
        let mut take = |ran: Result<Option<EndedPart>, Halt>| match ran {
            Ok(Some(ran)) => {
                let copied = copy(&ran.journal, ran.part, journal);
                halt = halt.take().or(ran.halt).or(copied.err().map(Halt::from));
                failed_in = failed_in.take().or(ran.failed_in);
                let scenario = journal
                    .judge
                    .borrow()
                    .scenario(self.plan.parts[ran.part].scenario);
                if halt.is_none() {
                    (self.tell)(Update::Scenario(&derive::scenario(scenario)));
                }
            }
            other => halt = halt.take().or(other.err()),
        };
        let chosen = self.parts();
        let at_once = if shares_something(self.plan) {
            1
        } else {
            chosen.len()
        };
        let ran = (chosen.chunks(at_once))
            .try_for_each(|batch| slots.each(batch, |&part| parts.run(part), &mut take));
        let redactor = parts
            .redactor
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        // One scenario's log may hold what only another has shown to be a credential.
        let logs = &workspace.folders.logs;
        if redactor.len() > self.redactor.len()
            && let Err(error) = scrub(logs, &redactor)
        {
            journal.records.spoil(Fault::io("redact", logs, error));
        }
        journal.redactor.replace(redactor);
        workspace.folders.work = failed_in.unwrap_or_else(|| workspace.folders.root.clone());
        halt.or(ran
            .err()
            .map(|error| Halt::Error(format!("cannot start a scenario: {error}"))))
    }
}

impl PartRunner<'_> {
    /// None if an earlier part has ended the lane.
    fn run(&self, part: usize) -> Result<Option<EndedPart>, Halt> {
        let execution = self.execution;
        if execution.run.interrupt.is_set() {
            return Err(Halt::Interrupted);
        }
        if self.is_over.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let known = || self.redactor.lock().unwrap_or_else(PoisonError::into_inner);
        let redactor = known().clone();
        let name = redactor.text(&execution.plan.phases[execution.plan.parts[part].scenario].name);
        let logs = safe_name(&format!("{}-{name}", part + 1));
        let folders = self
            .workspace
            .part(part + 1, &logs, &execution.job.suite.sources)?;
        let path = self.workspace.folders.private.join(format!("{part}.jsonl"));
        // The lane's own journal is what counts against its room.
        let journal = execution.journal(&path, Default::default(), redactor.clone());
        journal.judge.borrow_mut().begin_part(part);
        let halt = execution.perform(&journal, &folders);
        let halt = execution.finish(&journal, halt);
        journal.record(execution.end(None, false));

        let judge = journal.judge.borrow();
        if halt.is_some() || judge.has_failed_setup() {
            self.is_over.store(true, Ordering::Relaxed);
        }
        let learnt = journal.redactor.take();
        let is_kept = match execution.run.keep {
            Keep::Always => true,
            Keep::OfFailures => judge.has_failed(),
            Keep::Never => false,
        };
        // Only this part's redactor knows all that its folders may hold.
        if !is_kept || !learnt.is_empty() && scrub(&folders.root, &learnt).is_err() {
            let removed = remove_tree(&folders.root);
            if let Some(error) = removed.err().filter(|_| !learnt.is_empty()) {
                return Err(Fault::io("remove", &folders.root, error).into());
            }
        }
        let mut known = known();
        match known.len() == redactor.len() {
            true => *known = learnt,
            // Another part has learnt something meanwhile.
            false => known.absorb(&learnt),
        }
        Ok(Some(EndedPart {
            part,
            journal: path,
            halt,
            failed_in: judge.has_failed().then_some(folders.work),
        }))
    }
}

/// The first part's beginning is also the lane's.
fn copy(path: &Path, part: usize, lane: &LaneJournal) -> Result<(), Fault> {
    let source = std::fs::File::open(path).map_err(|error| Fault::io("read", path, error))?;
    for entry in file::read(BufReader::new(source)) {
        let Entry { ms, mut event, .. } = entry.map_err(|error| Fault::io("read", path, error))?;
        match &mut event {
            Event::Begin(begin) => {
                let context = begin.context.clone();
                if lane.judge.borrow().begin().is_none() {
                    lane.append(ms, event);
                }
                event = Event::Part(PartStart { part, context });
            }
            Event::Attempt(attempt) => attempt.base = false,
            Event::End(_) => break,
            _ => {}
        }
        lane.append(ms, event);
    }
    std::fs::remove_file(path).map_err(|error| Fault::io("remove", path, error))
}
