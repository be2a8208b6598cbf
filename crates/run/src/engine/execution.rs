//! One execution of a plan, a lane's own or a witness's: from the first journal entry to the last.

use super::credentials::{self, IssuedCredentials, MetCredentials};
use super::lane_journal::LaneJournal;
use super::scrub::scrub;
use super::walk::Walker;
use super::workspace::{Lasting, Ports, Workspace};
use super::{Interrupt, Job, Run, Update, prepare};
use crate::drivers::host::random_hex;
use crate::drivers::{Drivers, Host, Records, Sink, build, caches};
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
use crate::suite::probe::JDK_PROGRAMS;
use serde_json::{Map, Value, json};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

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
    pub tell: &'a dyn Fn(Update<'_>),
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
    pub fn execute(self) -> Executed {
        let logs = self.dir.join("logs");
        let writer = std::fs::create_dir_all(&logs)
            .and_then(|()| Writer::create(&self.dir.join(file::NAME), self.room.clone()));
        let records = Rc::new(Records::new(self.room.clone()));
        let writer = writer.map_err(|error| records.spoil(Fault::io("write to", self.dir, error)));
        let journal = Rc::new(LaneJournal::new(
            Judge::new(self.stored.1.clone()),
            writer.ok(),
            records.clone(),
            self.redactor.clone(),
            IssuedCredentials::of(self.plan),
            MetCredentials::new(self.job.secrets.clone(), self.plan),
        ));

        let stored_suite = self.run.dir.join(&self.job.folder).join(evidence::SUITE);
        let lasting = Lasting { logs, stored_suite };
        let workspace =
            Workspace::create(self.job.paths, Some(lasting), Some(&self.job.suite.sources));
        let halt = match (&self.halt, &workspace) {
            (Some(halt), _) => Some(halt.clone()),
            (None, Err(fault)) => Some(fault.clone().into()),
            (None, Ok(workspace)) => {
                match crate::event_loop::block_on(self.drive(&journal, workspace)) {
                    Ok(driven) => driven.err(),
                    Err(error) => Some(Halt::Error(format!("cannot start the lane: {error}"))),
                }
            }
        };
        if journal.judge.borrow().begin().is_none() {
            journal.record(self.begin(Map::new()));
        }
        let halt = match (halt, records.take_trouble()) {
            (Some(Halt::Interrupted), _) => Some(Halt::Interrupted),
            (halt, trouble) => trouble.map(Halt::from).or(halt),
        };
        let commit = self.run.commit.as_ref();
        let drift = commit.filter(|_| halt.is_none()).and_then(git::drift_from);
        journal.record(Event::End(End {
            finished: now(),
            halt,
            checkout_changed: drift.is_some(),
        }));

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
    async fn drive(&self, journal: &Rc<LaneJournal>, workspace: &Workspace) -> Result<(), Halt> {
        let (writer, is_killing) = (journal.clone(), Rc::new(std::cell::Cell::new(false)));
        let is_our_doing = is_killing.clone();
        let sink = Sink(Rc::new(move |event| {
            // What our own kill does to a service breaks no rule.
            if !(is_our_doing.get() && matches!(event, Event::Anomaly(_))) {
                writer.record(event);
            }
        }));
        let drivers = Drivers::new(Host::new(
            workspace.folders.clone(),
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
        let logs = &workspace.folders.logs;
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
        let requires = self.plan.requires.clone();
        let found = tokio::task::spawn_blocking(move || prepare::find_tools(&requires)).await;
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
