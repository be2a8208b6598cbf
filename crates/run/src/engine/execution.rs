//! One execution of a plan, a lane's own or a witness's: from the first journal entry to the last.

use super::credentials::{self, IssuedCredentials, MetCredentials};
use super::lane_journal::LaneJournal;
use super::scrub::scrub;
use super::trace::Trace;
use super::walk::Walker;
use super::workspace::{Lasting, Ports, Workspace};
use super::{Interrupt, Job, Lack, Run, Update, prepare};
use crate::drivers::host::random_hex;
use crate::drivers::{Drivers, Folders, Host, Records, Sink, build, caches};
use crate::evidence;
use crate::git::{self, Drift};
use crate::journal::file::{self, Writer};
use crate::journal::json::spell;
use crate::journal::limits::Room;
use crate::journal::redact::Redactor;
use crate::journal::{Begin, Edition, End, Event, FORMAT, Fault, Halt, LaneStatus, SuiteId};
use crate::judge::{Judge, Verdict};
use crate::suite::Suite;
use crate::suite::actions::Action;
use crate::suite::plan::Plan;
use crate::suite::probe::{Choice, JDK_PROGRAMS};
use crate::threads::Slots;
use serde_json::{Map, Value, json};
use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

pub(super) struct Execution<'a> {
    pub run: &'a Run<'a>,
    pub job: &'a Job,
    pub dir: &'a Path,
    pub witness: Option<&'a str>,
    pub vars: &'a Map<String, Value>,
    pub plan: &'a Plan,
    /// The suite as it is stored, and its plan: what an audit will see, and so what the judge sees.
    pub stored: (&'a Suite, Arc<Plan>),
    pub id: &'a SuiteId,
    pub redactor: &'a Redactor,
    pub room: &'a Arc<Room>,
    /// Why the lane cannot start, if that is already known.
    pub halt: Option<Halt>,
    pub tell: &'a (dyn Fn(Update<'_>) + Sync),
    pub began: OnceLock<Instant>,
    /// The scenarios of an isolated lane look for them only once.
    pub tools: Arc<OnceLock<(Vec<Choice>, Option<Lack>)>>,
}

pub(super) struct Executed {
    /// Redacted, as it is in the journal.
    pub begin: Option<Begin>,
    pub verdict: Verdict,
    pub workspace: Option<Workspace>,
    pub redactor: Redactor,
    pub drift: Option<Drift>,
}

fn now() -> String {
    humantime::format_rfc3339_millis(std::time::SystemTime::now()).to_string()
}

impl Execution<'_> {
    /// Holds one of the `slots` for each thread that it runs on.
    pub fn execute(self, slots: &Slots) -> Executed {
        let has_parts = self.halt.is_none() && !self.parts().is_empty();
        let _slot = (!has_parts).then(|| slots.take());
        self.began.get_or_init(Instant::now);
        let logs = self.dir.join("logs");
        let made = std::fs::create_dir_all(&logs);
        let journal = self.journal(
            &self.dir.join(file::NAME),
            self.room.clone(),
            self.redactor.clone(),
        );
        let records = &journal.records;
        made.unwrap_or_else(|error| records.spoil(Fault::io("write to", self.dir, error)));
        let lasting = Lasting {
            logs,
            stored_suite: self.run.dir.join(&self.job.folder).join(evidence::SUITE),
            run: Some(self.run.dir.clone()),
        };
        let sources = Some(&self.job.suite.sources).filter(|_| !has_parts);
        let mut workspace = Workspace::create(self.job.paths, Some(lasting), sources);
        let halt = match (&self.halt, &mut workspace) {
            (Some(halt), _) => Some(halt.clone()),
            (None, Err(fault)) => Some(fault.clone().into()),
            (None, Ok(workspace)) if has_parts => self.run_parts(&journal, workspace, slots),
            (None, Ok(workspace)) => self.perform(&journal, &workspace.folders),
        };
        let halt = self.finish(&journal, halt);
        let commit = self.run.commit.as_ref();
        let drift = commit.filter(|_| halt.is_none()).and_then(git::drift_from);
        journal.record(self.end(halt, drift.is_some()));

        let judge = journal.judge.replace(Judge::new(Arc::default()));
        let begin = judge.begin().cloned();
        let mut verdict = judge.conclude(self.stored.0);
        // The last entry itself may have been lost.
        if let Some(trouble) = records.take_trouble() {
            (verdict.status, verdict.reason) = (LaneStatus::Error, Some(trouble.message));
        }
        Executed {
            begin,
            verdict,
            workspace: workspace.ok(),
            redactor: journal.redactor.take(),
            drift,
        }
    }

    /// `room` is what the file itself may take. Logs always count against the lane's.
    pub(super) fn journal(
        &self,
        path: &Path,
        room: Arc<Room>,
        redactor: Redactor,
    ) -> Rc<LaneJournal> {
        let records = Rc::new(Records::new(self.room.clone()));
        let writer = Writer::create(path, room);
        let writer = writer.map_err(|error| records.spoil(Fault::io("write", path, error)));
        Rc::new(LaneJournal::new(
            Judge::new(self.stored.1.clone()),
            writer.ok(),
            records,
            redactor,
            (
                IssuedCredentials::of(self.plan),
                MetCredentials::new(self.job.secrets.clone(), self.plan),
            ),
            *self.began.get_or_init(Instant::now),
        ))
    }

    pub(super) fn perform(&self, journal: &Rc<LaneJournal>, folders: &Folders) -> Option<Halt> {
        let trace = |print| Trace::new(print, self.job, self.witness, self.stored.1.clone());
        journal.trace.replace(self.run.trace.map(trace));
        match crate::event_loop::block_on(self.drive(journal, folders)) {
            Ok(driven) => driven.err(),
            Err(error) => Some(Halt::Error(format!("cannot start the lane: {error}"))),
        }
    }

    /// Sees that the journal has a beginning, and gives the reason to put at its end.
    pub(super) fn finish(&self, journal: &LaneJournal, halt: Option<Halt>) -> Option<Halt> {
        if journal.judge.borrow().begin().is_none() {
            journal.record(self.begin(Map::new()));
        }
        match (halt, journal.records.take_trouble()) {
            (Some(Halt::Interrupted), _) => Some(Halt::Interrupted),
            (halt, trouble) => trouble.map(Halt::from).or(halt),
        }
    }

    pub(super) fn end(&self, halt: Option<Halt>, checkout_changed: bool) -> Event {
        Event::End(End {
            finished: now(),
            halt,
            checkout_changed,
        })
    }

    fn begin(&self, context: Map<String, Value>) -> Event {
        let run = self.run;
        Event::Begin(Box::new(Begin {
            format: FORMAT,
            edition: Edition::TODAY,
            proofmark: env!("CARGO_PKG_VERSION").to_owned(),
            run: run.id.clone(),
            started: now(),
            suite: self.id.clone(),
            lane: self.job.lane.name.clone(),
            vars: self.vars.clone(),
            options: self.job.options.clone(),
            witness: self.witness.map(str::to_owned),
            only: run.only.clone(),
            witnesses: run.witnesses,
            shard: run.shard,
            commit: run.commit.clone(),
            tree: run.tree.clone(),
            platform: run.platform.clone(),
            ci: run.ci.clone(),
            context,
        }))
    }

    /// Whatever happens, no process of the lane is left when this returns.
    async fn drive(&self, journal: &Rc<LaneJournal>, folders: &Folders) -> Result<(), Halt> {
        let (writer, is_killing) = (journal.clone(), Rc::new(std::cell::Cell::new(false)));
        let is_closing = is_killing.clone();
        let sink = Sink(Rc::new(move |event| {
            // What our own kill does to a service breaks no rule.
            if !(is_closing.get() && matches!(event, Event::Anomaly(_))) {
                writer.record(event);
            }
        }));
        let drivers = Drivers::new(Host::new(
            folders.clone(),
            sink,
            journal.records.clone(),
            journal.redactor.clone(),
        ));
        let ports = Ports::default();
        let walker = Walker {
            plan: self.plan,
            drivers: &drivers,
            journal,
            ports: &ports,
            tell: self.tell,
            step_ended: Default::default(),
        };
        let driven = tokio::select! {
            biased;
            () = self.run.interrupt.wait() => Err(Halt::Interrupted),
            driven = self.steps(&walker) => driven,
        };
        if driven == Err(Halt::Interrupted) && journal.judge.borrow().begin().is_some() {
            let _ = tokio::time::timeout(Interrupt::TEARDOWN, walker.tear_down()).await;
        }
        is_killing.set(driven == Err(Halt::Interrupted));
        let killed = drivers.host.close().await;
        // A process may have printed a credential before it was known to be one.
        let logs = &folders.logs;
        (journal.learn_from_logs(logs)).map_err(|error| Fault::io("read", logs, error))?;
        let redactor = journal.redactor.borrow();
        if redactor.len() > self.redactor.len() {
            scrub(logs, &redactor).map_err(|error| Fault::io("redact", logs, error))?;
        }
        driven?;
        Ok(killed?)
    }

    async fn steps(&self, walker: &Walker<'_>) -> Result<(), Halt> {
        let Walker {
            drivers,
            journal,
            ports,
            ..
        } = *walker;
        let (host, suite) = (&drivers.host, &self.job.suite);
        let (requires, tools) = (self.plan.requires.clone(), self.tools.clone());
        let find = move || tools.get_or_init(|| prepare::find_tools(&requires)).clone();
        let found = tokio::task::spawn_blocking(find).await;
        let (tools, lack) = found.map_err(|error| Halt::Error(error.to_string()))?;
        match lack {
            Some(lack) if lack.optional && !self.job.required => {
                return Err(Halt::Skipped(lack.reason));
            }
            Some(lack) => return Err(Halt::Error(lack.reason)),
            None => {}
        }
        if let Some(name) = credentials::missing_variable(self.plan) {
            return Err(Halt::Error(format!(
                "needs the environment variable {name}"
            )));
        }
        let cwd = std::env::current_dir().unwrap_or_default();
        // Spelled out, it would name another folder, in which every file is missing.
        for (root, path) in [("cwd", &cwd), ("suite", &host.folders.suite)] {
            if path.to_str().is_none()
                && self
                    .plan
                    .steps
                    .iter()
                    .any(|step| step.request.reads_context(root))
            {
                let name = spell(path.as_os_str());
                return Err(Halt::Error(format!(
                    "the suite reads `{root}`, but the name of {name} is not UTF-8"
                )));
            }
        }
        let text = |path: &Path| spell(path.as_os_str());
        let context = [
            ("work", json!(text(&host.folders.work))),
            ("nonce", json!(format!("n{}", random_hex(8)?))),
            ("cwd", json!(text(&cwd))),
            ("lane", json!(self.job.lane.name)),
            (
                "suite",
                json!({ "name": suite.name, "dir": text(&host.folders.suite) }),
            ),
            (
                "secrets",
                prepare::secrets(suite, self.plan).map_err(Fault::could_not_run)?,
            ),
            ("ports", ports.reserve(&self.plan.ports)?),
            (
                "recorders",
                drivers
                    .recorders
                    .open(host, &drivers.services, &self.plan.recorders)?,
            ),
        ];
        let mut tools_of_jdk = tools.iter().map(|choice| &choice.tool);
        let jdk = tools_of_jdk.find(|tool| JDK_PROGRAMS.contains(&&*tool.name));
        let caches = caches::open(host, &self.plan.caches, jdk.map(|jdk| jdk.home.as_ref()))?;
        let env = Some(credentials::environment(self.plan)).filter(|env| !env.is_empty());
        journal.record(
            self.begin(
                context
                    .into_iter()
                    .chain(caches.map(|folders| ("caches", folders)))
                    .chain(env.map(|env| ("env", env.into())))
                    .map(|(key, value)| (key.to_owned(), value))
                    .collect(),
            ),
        );
        tools.into_iter().for_each(|choice| host.require(choice));
        if self
            .plan
            .steps
            .iter()
            .any(|step| step.action == Action::Build)
        {
            // So that the commands before the first build meet its JDK too. If there is none, that
            // build says so.
            let _ = build::jdk::of_lane(host);
        }
        walker.phases().await;
        (self.tell)(Update::Step {
            within: "closing",
            label: "stop everything",
        });
        drivers.shut_down().await;
        Ok(())
    }
}
