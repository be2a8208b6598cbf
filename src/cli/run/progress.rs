//! A run's live progress: a line for each result, and on a terminal a spinner for each lane.

use crate::engine::{FinishedLane, Job, Update};
use crate::evidence::{EVIDENCE, Failure, Summary, Waiver};
use crate::journal::{LaneStatus, ScenarioStatus};
use crate::report::requirements;
use crate::report::text::{self, diagnostic, inert};
use crate::suite::source::{BUILT_IN, Origin};
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::collections::HashMap;
use std::io::IsTerminal;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

const GREEN: u8 = 32;
const RED: u8 = 31;
const YELLOW: u8 = 33;

/// The command that looks for just this finding, or takes the shortest route to a failed move.
fn replay(job: &Job, failure: &Failure) -> Option<String> {
    let mut more = vec!["--lane", &job.lane.name, "--only"];
    match (&failure.finding, &failure.route) {
        (Some(finding), _) => more.push(finding),
        (None, route) => more.extend([failure.scenario.as_ref()?, "--route", route.as_ref()?]),
    }
    let redactor = job.redactor();
    let words = job
        .arguments
        .iter()
        .map(String::as_str)
        .chain(more)
        .map(|word| redactor.text(word));
    Some(format!(
        "  replay:   proofmark run {}\n",
        inert(&shell_words::join(words))
    ))
}

pub struct Terminal {
    /// Standard output is taken by `--json`.
    to_stderr: bool,
    colour: bool,
    live: Option<MultiProgress>,
    spinners: Mutex<HashMap<String, ProgressBar>>,
}

impl Terminal {
    /// A trace would tear the spinners.
    pub fn new(to_stderr: bool, is_traced: bool) -> Self {
        let is_live = !to_stderr && !is_traced && std::io::stdout().is_terminal();
        Self {
            to_stderr,
            colour: !to_stderr && text::has_colour(&std::io::stdout()),
            live: is_live.then(|| MultiProgress::with_draw_target(ProgressDrawTarget::stdout())),
            spinners: Mutex::default(),
        }
    }

    fn print(&self, lines: &str) {
        match &self.live {
            _ if self.to_stderr => text::err(lines),
            Some(live) => live.suspend(|| text::out(lines)),
            None => text::out(lines),
        }
    }

    fn line(&self, word: &str, colour: u8, rest: &str) -> String {
        let rest = inert(rest).replace('\n', "\n            ");
        match self.colour {
            true => format!("\x1b[1;{colour}m{word:>11}\x1b[0m {rest}"),
            false => format!("{word:>11} {rest}"),
        }
    }

    pub fn update(&self, job: &Job, update: Update<'_>) {
        match update {
            Update::Step { within, label } => self.spin(job, Some((within, label))),
            Update::Scenario(scenario) => {
                let (word, colour) = match scenario.status {
                    ScenarioStatus::Passed => ("ok", GREEN),
                    ScenarioStatus::Waived => ("known", YELLOW),
                    ScenarioStatus::Warned => ("warned", YELLOW),
                    ScenarioStatus::NotApplicable => ("n/a", YELLOW),
                    ScenarioStatus::Failed | ScenarioStatus::NotRun => ("FAILED", RED),
                };
                self.print(&self.line(
                    word,
                    colour,
                    &format!(
                        "{} {} ({:.1}s)",
                        job.title(),
                        scenario.name,
                        scenario.elapsed
                    ),
                ));
            }
            Update::Witness(witness) => self.print(&match &witness.caught_by {
                Some(scenario) => self.line(
                    "caught",
                    GREEN,
                    &format!("{} witness {}, by {scenario}", job.title(), witness.name),
                ),
                None => self.line(
                    "MISSED",
                    RED,
                    &format!(
                        "{} witness {}: {}",
                        job.title(),
                        witness.name,
                        witness.message
                    ),
                ),
            }),
            Update::Finished(outcome) => {
                self.spin(job, None);
                self.print(&self.lane(job, outcome).join("\n"));
            }
        }
    }

    fn spin(&self, job: &Job, doing: Option<(&str, &str)>) {
        let Some((live, mut spinners)) = self.live.as_ref().zip(self.spinners.lock().ok()) else {
            return;
        };
        let Some((within, label)) = doing else {
            return spinners
                .remove(&job.folder)
                .iter()
                .for_each(ProgressBar::finish_and_clear);
        };
        let spinner = spinners.entry(job.folder.clone()).or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner:>11} {wide_msg}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            let spinner = live.add(ProgressBar::new_spinner().with_style(style));
            spinner.enable_steady_tick(Duration::from_millis(100));
            spinner
        });
        spinner.set_message(inert(&format!("{} {within}: {label}", job.title())));
    }

    fn failure(&self, job: &Job, failure: &Failure, others: &[&Failure]) -> String {
        let text = failure.text() + &requirements::of_failure(&job.plan, failure, others);
        let (headline, rest) = text.split_once('\n').unwrap_or((&text, ""));
        let within = String::from_iter(failure.scenario.iter().map(|name| format!("{name}: ")));
        let is_on_disk = matches!(job.suite.sources.origin, Origin::Disk(_));
        let own =
            (failure.places.iter()).filter(|place| is_on_disk && !place.file.contains(BUILT_IN));
        let own = Vec::from_iter(own.cloned());
        let head = diagnostic(&(within + headline), &own, None, self.colour);
        let rest: String = inert(rest)
            .lines()
            .map(|line| format!("  {line}\n"))
            .collect();
        // The manual explains failures by their code, which a broken rule's message has already.
        let code = (failure.code.iter()).filter(|code| !headline.contains(&format!("[{code}]")));
        let code = String::from_iter(code.map(|code| format!("  code:     {code}\n")));
        format!("\n{head}\n{rest}{code}")
    }

    fn lane(&self, job: &Job, outcome: &FinishedLane) -> Vec<String> {
        let (title, lane) = (job.title(), &outcome.evaluation);
        let mut lines = Vec::new();
        for (failure, others) in requirements::by_cause(&lane.failures) {
            let replay = replay(job, failure).unwrap_or_default();
            lines.push(self.failure(job, failure, &others) + &replay);
        }
        lines.extend(requirements::table(&job.plan, lane));
        let mut say = |word, colour, rest: String| lines.push(self.line(word, colour, &rest));
        for scenario in &lane.scenarios {
            if let Some(untried) = &scenario.untried {
                say(
                    "untried",
                    YELLOW,
                    format!("{title} {}: {untried}", scenario.name),
                );
            }
        }
        let is_scenario = |name: &str| lane.scenarios.iter().any(|scenario| scenario.name == name);
        for exploration in &lane.explorations {
            let coverage = crate::report::explorations::coverage(exploration);
            say("explored", GREEN, format!("{title} {coverage}"));
        }
        for warning in requirements::warnings(&lane.warnings) {
            let (name, detail) = (warning.name(), &warning.detail);
            let advice = requirements::advice(&job.plan, name);
            // The failure of a scenario names its step itself.
            let service = match warning.service.as_str() {
                "" => String::new(),
                service => format!("{service}: "),
            };
            say(
                "warning",
                YELLOW,
                format!("{title} [{name}] {service}{detail}{advice}"),
            );
        }
        for Waiver {
            rule,
            reason,
            count,
            seen,
        } in &lane.waivers
        {
            let words = match (is_scenario(rule), seen.first()) {
                (true, Some(failure)) => {
                    let first_line = failure.detail.lines().next().unwrap_or_default();
                    format!("{rule}: {reason}\n{first_line}")
                }
                (true, None) => format!("{rule}: {reason}"),
                (false, _) if *count == 1 => format!("[{rule}] broken once: {reason}"),
                (false, _) => format!("[{rule}] broken {count} times: {reason}"),
            };
            say("waived", YELLOW, format!("{title} {words}"));
        }
        let count = |status| {
            lane.scenarios
                .iter()
                .filter(|scenario| scenario.status == status)
                .count()
        };
        let mut tally = format!(
            "{title}: {} of {} scenarios",
            count(ScenarioStatus::Passed),
            lane.scenarios.len()
        );
        for status in [
            ScenarioStatus::Warned,
            ScenarioStatus::Waived,
            ScenarioStatus::NotApplicable,
            ScenarioStatus::NotRun,
        ] {
            if count(status) > 0 {
                tally += &format!(", {} {}", count(status), status.words());
            }
        }
        tally += &format!(" ({:.1}s)", lane.elapsed);
        let reason = lane.reason.as_deref().unwrap_or("");
        match lane.status {
            LaneStatus::Passed => say("PASSED", GREEN, tally),
            LaneStatus::Failed => say("FAILED", RED, format!("{tally}\n{reason}")),
            LaneStatus::Skipped => say("SKIPPED", YELLOW, format!("{title}: {reason}")),
            LaneStatus::Error => say("ERROR", RED, format!("{title}: {reason}")),
            LaneStatus::Interrupted => say("INTERRUPTED", YELLOW, tally),
        }
        if outcome.has_evidence && !outcome.uncalled.is_empty() {
            let tools = crate::journal::excerpt(&outcome.uncalled.join(", "), 200);
            say(
                "note",
                YELLOW,
                format!(
                    "{} advertised but never called: {tools}",
                    outcome.uncalled.len()
                ),
            );
        }
        let references: Vec<&str> = outcome
            .subject
            .iter()
            .filter(|file| file.reference)
            .map(|file| &*file.name)
            .collect();
        if !references.is_empty() {
            say(
                "note",
                YELLOW,
                format!(
                    "the subject was the reference, not a release: {}",
                    references.join(", ")
                ),
            );
        }
        match lane.status {
            _ if outcome.has_evidence => say("evidence", GREEN, shown(&outcome.dir.join(EVIDENCE))),
            LaneStatus::Passed => (outcome.earns_no_evidence.iter())
                .for_each(|run| say("note", YELLOW, format!("{run} writes no evidence"))),
            LaneStatus::Failed | LaneStatus::Interrupted => {
                say("logs", YELLOW, shown(&outcome.dir.join("logs")))
            }
            LaneStatus::Skipped | LaneStatus::Error => {}
        }
        lane.work
            .iter()
            .for_each(|work| say("work", YELLOW, work.display().to_string()));
        lines
    }

    pub fn note(&self, note: &str) {
        self.print(&self.line("note", YELLOW, note));
    }

    /// Says why the run's evidence cannot gate a release.
    pub fn no_clean_commit(&self, cause: &str) {
        let (first, advice) = cause.split_once('\n').unwrap_or((cause, ""));
        let note = format!("{first}, so this evidence is of no clean commit");
        self.note(&note);
        for line in advice
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty())
        {
            self.note(line);
        }
    }

    pub fn summary(&self, summary: &Summary, path: &Path) {
        let counts = text::tally(summary.lanes.iter().map(|lane| lane.status.name()));
        let colour = if summary.status == LaneStatus::Passed {
            GREEN
        } else {
            RED
        };
        self.print(&format!(
            "\n{}",
            self.line("lanes", colour, &format!("{counts}; see {}", shown(path)))
        ));
    }
}

fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here)
        .unwrap_or(path)
        .display()
        .to_string()
}
