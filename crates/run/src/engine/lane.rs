//! A lane from start to finish: its own execution, its witnesses, its evaluation and its seal.

use super::execution::{Executed, Execution};
use super::job::{Job, plan};
use super::workspace::Workspace;
use super::{Keep, Run, Update, prepare};
use crate::bundle::{self, derive};
use crate::evidence::{self, EVALUATION, Evaluation, Stop, WitnessOutcome};
use crate::git::Drift;
use crate::journal::redact::Redactor;
use crate::journal::replies::subject::SubjectFile;
use crate::journal::{Fault, Halt, LaneStatus, SuiteId};
use crate::judge;
use crate::suite::plan::{Inputs, Witness};
use crate::suite::source::{Files, write_tree};
use crate::suite::{self, Suite};
use crate::threads::Slots;

use crate::journal::limits::{MAX_SUITE, Room, within};
use std::env::consts::OS;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub struct FinishedLane {
    /// The name of `dir`.
    pub folder: String,
    pub dir: PathBuf,
    pub evaluation: Evaluation,
    pub subject: Vec<SubjectFile>,
    pub has_evidence: bool,
    /// What kind of run it was, if that is why a pass has no evidence.
    pub earns_no_evidence: Option<&'static str>,
    /// Why it does not count for its commit, though the run began in a clean checkout.
    pub drift: Option<Drift>,
    /// The advertised tools that nothing called.
    pub uncalled: Vec<String>,
    /// What `--update-snapshots` is to write: each file and its text.
    pub snapshots: Vec<(String, String)>,
}

/// Runs the lanes and gives their outcomes in order. At most `threads` runs, of lanes or of their
/// witnesses, go on at once.
pub fn run_all(run: &Run<'_>, jobs: &[Job], threads: usize) -> std::io::Result<Vec<FinishedLane>> {
    let slots = Slots::new(threads);
    crate::threads::map(jobs, threads, |(), job| {
        LaneRun::new(run, job).finish(&slots)
    })
}

struct LaneRun<'a> {
    run: &'a Run<'a>,
    job: &'a Job,
    dir: PathBuf,
    redactor: Redactor,
    /// The suite without its secrets, if it spells any out.
    redacted: Option<Suite>,
    id: SuiteId,
    room: Arc<Room>,
    halt: Option<Halt>,
    /// The first that its own run or a witness's found.
    drift: OnceLock<Drift>,
}

impl<'a> LaneRun<'a> {
    fn new(run: &'a Run<'a>, job: &'a Job) -> Self {
        let (dir, redactor) = (run.dir.join(&job.folder), job.redactor());
        let redacted = prepare::redacted_suite(&job.suite, &redactor);
        let suite = redacted
            .as_ref()
            .ok()
            .and_then(Option::as_ref)
            .unwrap_or(&job.suite);
        let (files, file) = suite.sources.tree();
        let id = SuiteId {
            name: suite.name.clone(),
            sha256: suite.sources.digest(),
            file,
        };
        let room = Arc::default();
        let halt = match &redacted {
            Err(cause) => Some(Halt::Error(cause.to_string())),
            Ok(_) => store(&files, &dir, &room).err().map(Halt::from),
        };
        Self {
            run,
            job,
            dir,
            redactor,
            redacted: redacted.ok().flatten(),
            id,
            room,
            halt,
            drift: OnceLock::new(),
        }
    }

    fn execute(
        &self,
        dir: &Path,
        witness: Option<&Witness>,
        slots: &Slots,
        tell: &(dyn Fn(Update<'_>) + Sync),
    ) -> Executed {
        let job = self.job;
        let vars = witness.map_or(job.vars.clone(), |witness| witness.vars(&job.vars));
        let mut stored_vars = vars.clone();
        self.redactor.map(&mut stored_vars);
        let suite = self.redacted.as_ref().unwrap_or(&job.suite);
        let inputs = Inputs {
            witness,
            options: &job.options,
            ..Inputs::new(&vars, &job.lane.matrix, OS)
        };
        let plans = (|| {
            let own = if witness.is_some() {
                plan(&job.suite, inputs)?
            } else {
                job.plan.clone()
            };
            if self.redacted.is_none() && stored_vars == vars {
                return Ok((own.clone(), own));
            }
            let mut matrix = job.lane.matrix.clone();
            self.redactor.map(&mut matrix);
            let stored = plan(
                suite,
                Inputs {
                    vars: &stored_vars,
                    matrix: &matrix,
                    ..inputs
                },
            )?;
            match stored.steps.len() == own.steps.len() && stored.phases.len() == own.phases.len() {
                true => Ok((own, stored)),
                false => Err(suite::Error::new(
                    "which steps the lane has depends on a secret",
                    None,
                )),
            }
        })();
        let halt = self.halt.clone().or_else(|| {
            plans
                .as_ref()
                .err()
                .map(|error: &suite::Error| Halt::Error(error.to_string()))
        });
        let (plan, stored) = plans.unwrap_or_else(|_| (job.plan.clone(), job.plan.clone()));
        let witness = witness.map(|witness| witness.name.as_str());
        let (run, id, redactor) = (self.run, &self.id, &self.redactor);
        let executed = Execution {
            run,
            job,
            dir,
            witness,
            vars: &vars,
            plan: &plan,
            stored: (suite, stored),
            id,
            redactor,
            room: &self.room,
            halt,
            tell,
            began: OnceLock::new(),
            tools: Arc::default(),
        }
        .execute(slots);
        if let Some(drift) = &executed.drift {
            self.drift.get_or_init(|| drift.clone());
        }
        executed
    }

    fn tell(&self, update: Update<'_>) {
        (self.run.listener)(self.job, update);
    }

    /// None if it was interrupted, which says nothing of the suite.
    fn witness(&self, witness: &Witness, subject: &[SubjectFile]) -> Option<WitnessOutcome> {
        let dir = self.dir.join(evidence::WITNESSES).join(&witness.name);
        let within = format!("witness {}", witness.name);
        // It has one of the run's slots already.
        let executed = self.execute(&dir, Some(witness), &Slots::new(1), &|update| {
            if let Update::Step { label, .. } = update {
                self.tell(Update::Step {
                    within: &within,
                    label,
                });
            }
        });
        let mut outcome =
            derive::witness(witness, judge::catches(witness, subject, &executed.verdict));
        let mut evaluation =
            derive::evaluation(&self.id.name, &self.job.lane.name, &executed.verdict);
        let closed = close(
            executed.workspace,
            self.run.keep == Keep::Always,
            &executed.redactor,
            &mut evaluation,
        );
        if let Err(fault) = bundle::write_json(&dir.join(EVALUATION), &evaluation).and(closed) {
            outcome = derive::missed_witness(witness, fault);
        }
        // A journal that lost its end reads as interrupted too, and that witness must count as missed.
        let is_cut_short =
            executed.verdict.status == LaneStatus::Interrupted && self.run.interrupt.is_set();
        (!is_cut_short).then_some(outcome)
    }

    /// The outcome of each witness, in the suite's order. An interrupt leaves out those that had not ended.
    fn witnesses(
        &self,
        slots: &Slots,
        subject: &[SubjectFile],
    ) -> std::io::Result<Vec<WitnessOutcome>> {
        let (witnesses, mut outcomes) = (&self.job.plan.witnesses, Vec::new());
        let run = |witness: &Witness| {
            (!self.run.interrupt.is_set()).then(|| self.witness(witness, subject))?
        };
        let mut done = |outcome: Option<WitnessOutcome>| {
            outcomes.extend(outcome.inspect(|outcome| self.tell(Update::Witness(outcome))));
        };
        let at_once = if self.job.witnesses_share {
            1
        } else {
            witnesses.len().max(1)
        };
        for batch in witnesses.chunks(at_once) {
            slots.each(batch, run, &mut done)?;
        }
        Ok(outcomes)
    }

    fn finish(self, slots: &Slots) -> FinishedLane {
        let Executed {
            begin,
            mut verdict,
            workspace,
            redactor,
            ..
        } = self.execute(&self.dir, None, slots, &|update| self.tell(update));
        let mut evaluation = derive::evaluation(&self.id.name, &self.job.lane.name, &verdict);
        let is_interrupted = || self.run.interrupt.is_set();
        if verdict.status == LaneStatus::Passed && self.run.witnesses {
            match self.witnesses(slots, &verdict.domains.subject) {
                Ok(outcomes) => evaluation.witnesses = outcomes,
                Err(error) => {
                    let reason = format!("cannot run the witnesses: {error}");
                    (evaluation.status, evaluation.reason) =
                        (LaneStatus::Error, Some(reason.into()));
                }
            }
            if let Some(missed) = evaluation
                .witnesses
                .iter()
                .find(|witness| witness.caught_by.is_none())
            {
                let reason = format!(
                    "the witness `{}` was not caught: {}",
                    missed.name, missed.message
                );
                (evaluation.status, evaluation.reason) = (LaneStatus::Failed, Some(reason.into()));
            }
        }
        // A witness that was missed stays missed.
        if verdict.status == LaneStatus::Passed
            && evaluation.status != LaneStatus::Failed
            && is_interrupted()
        {
            (evaluation.status, evaluation.reason) = (
                LaneStatus::Interrupted,
                Some("the lane did not run to its end".into()),
            );
        }
        let has_failed = evaluation.status != LaneStatus::Passed && !verdict.failures.is_empty();
        let is_kept =
            self.run.keep == Keep::Always || self.run.keep == Keep::OfFailures && has_failed;
        let closed = close(workspace, is_kept, &redactor, &mut evaluation);

        let drift = self.drift.get().cloned();
        verdict.checkout_changed = drift.is_some();
        let subject = verdict.domains.subject.clone();
        let services = verdict
            .domains
            .mcp
            .as_object()
            .into_iter()
            .flat_map(|all| all.values());
        let uncalled = services
            .filter_map(|service| service["coverage"]["uncalled"].as_array())
            .flatten();
        let uncalled = uncalled
            .filter_map(|tool| Some(tool.as_str()?.to_owned()))
            .collect();
        let snapshots = verdict.snapshots.clone();
        let earns_no_evidence = begin.as_ref().and_then(bundle::earns_no_evidence);
        let earns_evidence = evaluation.status == LaneStatus::Passed && earns_no_evidence.is_none();
        let mut written = bundle::write_json(&self.dir.join(EVALUATION), &evaluation)
            .and(closed)
            .map(|()| false);
        if let Some(begin) = begin.filter(|_| earns_evidence && written.is_ok()) {
            let evidence = derive::evidence(&begin, verdict, &evaluation.witnesses);
            written = bundle::seal(
                &self.dir,
                evidence,
                &self.redactor,
                self.run.signer.as_ref(),
            )
            .map(|()| true);
        }
        if let Err(fault) = &written {
            let mut reason = fault.message.clone();
            redactor.message(&mut reason);
            (evaluation.status, evaluation.reason) = (LaneStatus::Error, Some(reason.into()));
            // Where even this cannot be written, the terminal and the exit status still tell.
            let _ = bundle::write_json(&self.dir.join(EVALUATION), &evaluation);
        }
        let outcome = FinishedLane {
            folder: self.job.folder.clone(),
            dir: self.dir.clone(),
            evaluation,
            subject,
            uncalled,
            snapshots,
            has_evidence: written == Ok(true),
            earns_no_evidence,
            drift,
        };
        if self.run.fails_fast
            && matches!(
                outcome.evaluation.status,
                LaneStatus::Failed | LaneStatus::Error
            )
        {
            self.run.interrupt.stop(Stop::FailFast);
        }
        self.tell(Update::Finished(&outcome));
        outcome
    }
}

fn store(suite: &Files, lane: &Path, room: &Room) -> Result<(), Fault> {
    let size = suite.values().map(|bytes| bytes.len() as u64).sum();
    let fits = within("the stored suite", size, MAX_SUITE)
        .and_then(|()| room.take(suite.len() as u64, size));
    fits.map_err(Fault::could_not_run)?;
    write_tree(suite, &lane.join(evidence::SUITE))
        .map_err(|error| Fault::io("write to", lane, error))
}

fn close(
    workspace: Option<Workspace>,
    keep: bool,
    redactor: &Redactor,
    evaluation: &mut Evaluation,
) -> Result<(), Fault> {
    evaluation.work = workspace.map_or(Ok(None), |workspace| workspace.close(keep, redactor))?;
    Ok(())
}
