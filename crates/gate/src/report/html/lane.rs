//! What the page shows of one lane, cut to a size that a browser can open.

use super::exploration::ExplorationView;
use crate::bundle::folder::{Flaw, Folder};
use crate::bundle::lane::{Facts, Lane};
use crate::bundle::strength::Strength;
use crate::evidence::Evaluation;
use crate::journal::json::stringify;
use crate::journal::{Attempt, Direction, Event, Outcome, Traffic, excerpt, file};
use crate::report::sheets;
use crate::suite::plan::{Phase, Step};
use serde::Serialize;
use serde_json::Value;
use std::collections::{BTreeMap, HashMap, HashSet};

const MAX_STEPS: usize = 200;
const MAX_TRAFFIC: usize = 500;
const MAX_LOGS: usize = 60;
const MAX_TEXT: usize = 3000;
const LOG_TAIL: u64 = 32 << 10;

#[derive(Default, Serialize)]
pub struct LaneView {
    title: String,
    status: &'static str,
    reason: Option<String>,
    /// The platform and commit, to tell lanes of one name apart.
    place: String,
    environment: Vec<(String, String)>,
    evaluation: Option<Evaluation>,
    explorations: Vec<ExplorationView>,
    strength: Option<StrengthView>,
    phases: Vec<PhaseView>,
    traffic: Vec<Message>,
    logs: Vec<Log>,
    /// What was left out, and why.
    omissions: Vec<String>,
}

#[derive(Serialize)]
struct StrengthView {
    score: String,
    scenarios: Vec<(String, String)>,
    survivors: Vec<[String; 4]>,
    more: usize,
}

impl StrengthView {
    fn of(strength: Strength) -> Self {
        let (survivors, more) = crate::report::strength::rows(&strength.survivors);
        let scenarios = strength.scenarios.into_iter().take(MAX_STEPS);
        Self {
            score: strength.score.to_string(),
            scenarios: scenarios
                .map(|(name, score)| (name, score.to_string()))
                .collect(),
            survivors,
            more,
        }
    }
}

#[derive(Serialize)]
struct PhaseView {
    name: String,
    status: &'static str,
    seconds: String,
    /// Its bar in the timeline, in percent of the lane's time.
    left: String,
    width: String,
    steps: Vec<StepView>,
}

#[derive(Default, Serialize)]
struct StepView {
    label: String,
    attempts: u64,
    started_ms: u64,
    ended_ms: u64,
    /// Of the last attempt.
    request: String,
    reply: String,
}

#[derive(Serialize)]
struct Message {
    ms: u64,
    actor: String,
    connection: u64,
    direction: Direction,
    head: String,
    text: String,
}

#[derive(Serialize)]
struct Log {
    name: String,
    text: String,
    /// The bytes before `text`.
    cut: u64,
}

fn environment(lane: &Lane) -> Vec<(String, String)> {
    let mut rows = Vec::new();
    let mut add = |name: &str, value: String| rows.push((name.to_owned(), value));
    if let Some(
        facts @ Facts {
            begin, evaluation, ..
        },
    ) = &lane.facts
    {
        let platform = &begin.platform;
        add(
            "Platform",
            format!("{} {}, {}", platform.os, platform.arch, platform.version),
        );
        if let Some(commit) = &begin.commit {
            add(
                "Commit",
                format!(
                    "{}{}",
                    commit.sha,
                    if commit.dirty { " (dirty tree)" } else { "" }
                ),
            );
        }
        begin
            .paths()
            .into_iter()
            .for_each(|kind| add("Paths", kind.name().to_owned()));
        add("Started", begin.started.clone());
        add("Suite", begin.suite.sha256.clone());
        for file in &facts.subject {
            add(
                &format!("Subject {}", file.name),
                format!(
                    "{}{}",
                    file.sha256,
                    if file.reference {
                        " (the reference, not a release)"
                    } else {
                        ""
                    }
                ),
            );
        }
        facts
            .tools
            .iter()
            .for_each(|(name, version)| add(&format!("Tool {name}"), version.clone()));
        for (key, value) in begin
            .vars
            .iter()
            .filter(|(key, _)| facts.planned.changed_vars.contains(key))
        {
            add(&format!("Var {key}"), excerpt(&stringify(value), 300));
        }
        let (claims, restarts) = (
            &evaluation.metrics.false_completions,
            &evaluation.metrics.restarts,
        );
        let counts = [
            (
                "False completions",
                claims.claims,
                format!("{} of {} claims", claims.count, claims.claims),
            ),
            (
                "Restarts",
                restarts.observations,
                format!(
                    "{} in {} observations",
                    restarts.count, restarts.observations
                ),
            ),
            (
                "Unverifiable",
                evaluation.metrics.unverifiable,
                format!(
                    "{} verdicts rest on redacted data",
                    evaluation.metrics.unverifiable
                ),
            ),
        ];
        counts
            .into_iter()
            .filter(|(_, count, _)| *count > 0)
            .for_each(|(name, _, text)| add(name, text));
        if let Some(key) = &facts.key {
            let signer = facts.signer.as_deref().unwrap_or("signer not checked");
            add(
                "Signed",
                format!("{} ({signer})", key.fingerprint(Default::default())),
            );
        }
        begin.ci.iter().for_each(|ci| {
            add(
                "CI run",
                ci.url.clone().unwrap_or_else(|| ci.provider.clone()),
            )
        });
    }
    add("Folder", lane.dir.display().to_string());
    rows
}

fn shown(value: &Value) -> String {
    excerpt(
        &serde_json::to_string_pretty(value).unwrap_or_default(),
        MAX_TEXT,
    )
}

impl StepView {
    fn note(&mut self, step: &Step, attempt: &Attempt, ms: u64) {
        if self.attempts == 0 {
            (self.label, self.started_ms) = (step.label.clone(), attempt.started_ms);
        }
        (self.attempts, self.ended_ms) = (self.attempts + 1, ms);
        self.request = shown(&attempt.request);
        self.reply = match &attempt.outcome {
            Outcome::Reply(reply) => shown(reply),
            Outcome::Changed(_) => String::new(),
            Outcome::Fault(fault) => excerpt(&fault.message, MAX_TEXT),
        };
    }
}

impl Message {
    fn of(traffic: Traffic, ms: u64) -> Self {
        let head = [
            traffic.method,
            traffic.path,
            traffic.status.map(|status| status.to_string()),
        ];
        Self {
            ms,
            actor: format!("{}.{}", traffic.recorder, traffic.actor),
            connection: traffic.connection,
            direction: traffic.direction,
            head: head.into_iter().flatten().collect::<Vec<_>>().join(" "),
            text: excerpt(&traffic.text, MAX_TEXT),
        }
    }
}

impl LaneView {
    pub fn of(lane: &Lane, in_detail: bool) -> Self {
        let place = |Facts { begin, .. }: &Facts| {
            let commit = begin
                .commit
                .as_ref()
                .map(|commit| format!(", {}", sheets::commit(Some(commit))));
            format!(
                "{} {}{}",
                begin.platform.os,
                begin.platform.arch,
                commit.unwrap_or_default()
            )
        };
        let mut view = Self {
            title: lane.title(),
            status: lane.status.name(),
            reason: lane.reason.clone(),
            place: lane.facts.as_ref().map(place).unwrap_or_default(),
            environment: environment(lane),
            evaluation: lane.facts.is_some().then(|| {
                let mut evaluation = lane.as_evaluation();
                evaluation.warnings = crate::report::requirements::warnings(&evaluation.warnings);
                evaluation
            }),
            ..Self::default()
        };
        if let Some(facts) = &lane.facts {
            let explorations = facts.evaluation.explorations.iter();
            view.explorations = explorations.map(ExplorationView::of).collect();
            let read = Folder::list(&lane.files).and_then(|folder| {
                view.read_journal(&folder, facts)?;
                if in_detail {
                    view.read_logs(&folder)
                } else {
                    Ok(())
                }
            });
            view.omissions
                .extend(read.err().map(|flaw| flaw.to_string()));
        }
        let measured = lane
            .accepted()
            .filter(|_| in_detail)
            .and_then(|facts| Strength::of(lane, facts).ok());
        view.strength = measured
            .filter(|strength| strength.score.mutants > 0)
            .map(StrengthView::of);
        if !in_detail {
            view.phases.iter_mut().for_each(|phase| phase.steps.clear());
            view.traffic.clear();
            view.omissions =
                vec!["Steps, traffic and logs are in a report of this lane alone.".to_owned()];
        }
        view
    }

    fn read_journal(&mut self, folder: &Folder, facts: &Facts) -> Result<(), Flaw> {
        let plan = &facts.planned.plan;
        let (mut steps, mut messages) = (BTreeMap::<usize, StepView>::new(), 0);
        for entry in file::read(folder.reader(file::NAME)?).map_while(Result::ok) {
            match entry.event {
                Event::Attempt(attempt) => {
                    if let Some(step) = plan.steps.get(attempt.step) {
                        steps
                            .entry(step.index)
                            .or_default()
                            .note(step, &attempt, entry.ms);
                    }
                }
                Event::Wire(traffic) => {
                    messages += 1;
                    self.traffic
                        .extend((messages <= MAX_TRAFFIC).then(|| Message::of(traffic, entry.ms)));
                }
                _ => {}
            }
        }
        if messages > MAX_TRAFFIC {
            self.omissions.push(format!(
                "Only the first {MAX_TRAFFIC} of {messages} wire messages are shown."
            ));
        }
        let Evaluation {
            scenarios,
            failures,
            ..
        } = &facts.evaluation;
        let statuses =
            HashMap::<_, _>::from_iter(scenarios.iter().map(|one| (&one.name, one.status)));
        let failed = HashSet::<_>::from_iter(failures.iter().flat_map(|failure| &failure.scenario));
        for phase in &plan.phases {
            let status = match statuses.get(&phase.name).filter(|_| phase.is_scenario()) {
                Some(status) => status.words(),
                None if failed.contains(&phase.name) => "failed",
                None => "ran",
            };
            let steps: Vec<_> = phase
                .steps
                .clone()
                .filter_map(|index| steps.remove(&index))
                .collect();
            if phase.is_scenario() || !steps.is_empty() {
                self.add_phase(phase, status, steps, &facts.evaluation);
            }
        }
        Ok(())
    }

    fn add_phase(
        &mut self,
        phase: &Phase,
        status: &'static str,
        mut steps: Vec<StepView>,
        evaluation: &Evaluation,
    ) {
        let seconds = |ms: Option<u64>| ms.unwrap_or(0) as f64 / 1000.0;
        let start = seconds(steps.iter().map(|step| step.started_ms).min());
        let length = (seconds(steps.iter().map(|step| step.ended_ms).max()) - start).max(0.0);
        let percent = |seconds: f64| {
            format!(
                "{:.2}",
                (100.0 * seconds / evaluation.elapsed.max(0.001)).min(100.0)
            )
        };
        if steps.len() > MAX_STEPS {
            // A failure is in the last step that ran.
            self.omissions.push(format!(
                "Only the last {MAX_STEPS} of {} steps of {} are shown.",
                steps.len(),
                phase.name
            ));
            steps.drain(..steps.len() - MAX_STEPS);
        }
        let (left, width, seconds) = (percent(start), percent(length), format!("{length:.2}"));
        self.phases.push(PhaseView {
            name: phase.name.clone(),
            status,
            seconds,
            left,
            width,
            steps,
        });
    }

    fn read_logs(&mut self, folder: &Folder) -> Result<(), Flaw> {
        for name in folder.names().filter(|name| name.starts_with("logs/")) {
            if self.logs.len() == MAX_LOGS {
                self.omissions
                    .push(format!("Only the first {MAX_LOGS} logs are shown."));
                break;
            }
            let (bytes, cut) = folder.tail(name, LOG_TAIL)?;
            let text = String::from_utf8_lossy(&bytes).into_owned();
            self.logs.extend((!text.is_empty()).then(|| Log {
                name: name.to_owned(),
                text,
                cut,
            }));
        }
        Ok(())
    }
}
