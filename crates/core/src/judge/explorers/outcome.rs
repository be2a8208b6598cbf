//! Ends an exploration: what each finding costs, and whether enough was tried.

use super::Open;
use super::checker::Finding;
use crate::evidence::{Exploration, FindingOutcome, Untried};
use crate::journal::{Anomaly, Attempt, FailureKind, Outcome, ScenarioStatus};
use crate::judge::causes::{BrokenRule, OffPlan};
use crate::judge::failure::{Cause, Failure};
use crate::judge::state::{Judge, Progress};
use crate::suite::actions::explorer::{FindingPattern, names_finding};
use crate::suite::error::suggestion;
use crate::suite::plan::{Plan, Step};
use crate::suite::rules::STALE_WAIVER;
use std::time::Duration;
use wildmatch::WildMatch;

/// Stands in for the reason of what the history gives no reason to leave out.
pub(super) const NO_REASON: &str = "none";

#[derive(Debug, thiserror::Error)]
enum Unexplored {
    #[error("the exploration shows nothing: {0}")]
    Shortfall(String),
    #[error("the history leaves out trials for no reason that it shows")]
    Gap,
    #[error("--only {0} {1}")]
    Misnamed(String, String),
}

impl Cause for Unexplored {
    fn code(&self) -> &str {
        "unexplored"
    }

    fn kind(&self) -> FailureKind {
        match self {
            Self::Shortfall(_) => FailureKind::Assertion,
            Self::Gap => FailureKind::Journal,
            // A slip on the command line must not count against the commit.
            Self::Misnamed(..) => FailureKind::CouldNotRun,
        }
    }
}

/// What a finding costs by itself, whatever its scenario is allowed.
fn status(plan: &Plan, finding: &Finding) -> ScenarioStatus {
    let is_fatal = || (plan.fatal.iter()).any(|pattern| names_finding(pattern, &finding.name));
    match plan.waivers_of(&finding.name).next() {
        Some(_) => ScenarioStatus::Waived,
        None if finding.only_warns && !is_fatal() => ScenarioStatus::Warned,
        None => ScenarioStatus::Failed,
    }
}

impl Judge {
    /// Comes before each attempt is judged. That of an explorer ends its history.
    pub(in crate::judge) fn end_exploration(&mut self, attempt: &Attempt) {
        let plan = self.plan.clone();
        let Some(step) = (plan.steps.get(attempt.step)).filter(|step| step.action.is_explorer())
        else {
            return;
        };
        let has_finished = matches!(attempt.outcome, Outcome::Reply(_))
            && self.progress(step.index) == Progress::Running;
        // A history without any record must be judged too.
        if has_finished
            && !self.narrowing(step).wants_nothing()
            && let Err(departure) = self.exploration(step)
        {
            self.fail(Some(step.index), OffPlan(departure).into());
        }
        if let Some(open) = self.domains.explorations.open.remove(&step.index) {
            let took = Duration::from_millis(self.now_ms.saturating_sub(attempt.started_ms));
            self.conclude_exploration(step, open, has_finished.then_some(took));
        }
    }

    /// A lane that was interrupted or killed keeps what its explorers had found by then.
    pub(in crate::judge) fn end_open_explorations(&mut self) {
        let plan = self.plan.clone();
        for (step, open) in std::mem::take(&mut self.domains.explorations.open) {
            self.conclude_exploration(&plan.steps[step], open, None);
        }
    }

    /// `took` is none if the generator did not finish.
    fn conclude_exploration(&mut self, step: &Step, open: Open, took: Option<Duration>) {
        let narrowing = self.narrowing(step);
        let why_left = |target: &str| match (took, open.options.budget) {
            _ if !narrowing.wants(target) => Untried::NARROWED,
            _ if !narrowing.is_in_shard(target) => Untried::SHARD,
            (None, _) => Untried::STOPPED,
            (Some(took), Some(budget)) if took >= budget.0 => Untried::BUDGET,
            // A pattern may have the target, and another kind.
            (Some(_), _) if narrowing.only.is_some() => Untried::NARROWED,
            (Some(_), _) => NO_REASON,
        };
        let conclusion = open.checker.conclude(&why_left);
        self.counts.unverifiable += conclusion.unverifiable;
        let findings = conclusion.findings.into_iter();
        let findings = Vec::from_iter(findings.map(|it| self.report_finding(step, it)));
        if let Some(failure) = conclusion.failure {
            self.fail(Some(step.index), failure);
        }
        for anomaly in open.broken {
            self.fail(Some(step.index), BrokenRule(anomaly).into());
        }
        let mut untried = conclusion.coverage.iter().flat_map(|unit| &unit.untried);
        // A run that is narrowed to some findings gives no evidence.
        let shortfall = conclusion.shortfall.filter(|_| narrowing.only.is_none());
        if untried.any(|untried| untried.reason == NO_REASON) {
            self.fail(Some(step.index), Unexplored::Gap.into());
        } else if let Some(shortfall) = shortfall
            && took.is_some()
            && self.progress(step.index) == Progress::Running
        {
            self.fail(Some(step.index), Unexplored::Shortfall(shortfall).into());
        }
        let explorations = &mut self.domains.explorations;
        explorations.targets.push((step.index, conclusion.targets));
        // A fixed experiment has only its scenario to show.
        if !step.may_find("*:*") {
            return;
        }
        explorations.ended.push(Exploration {
            scenario: self.plan.phases[step.phase].name.clone(),
            step: step.index,
            label: step.label.clone(),
            seed: open.options.seed.0,
            coverage: conclusion.coverage,
            findings,
            cleared: conclusion.cleared,
        });
    }

    fn report_finding(&mut self, step: &Step, mut finding: Finding) -> FindingOutcome {
        let plan = self.plan.clone();
        let (own, phase) = (status(&plan, &finding), &plan.phases[step.phase]);
        let (name, code) = (finding.name.clone(), finding.code().to_owned());
        let graph = std::mem::take(&mut finding.graph);
        let failure = Failure::from(finding);
        let text = failure.text().replacen(&format!("[{name}] "), "", 1);
        let noted = Anomaly::of_scenario(&name, &step.label, text);
        match own {
            ScenarioStatus::Waived => (plan.waivers_of(&name))
                .for_each(|waiver| self.anomalies.excuse_by(waiver, noted.clone())),
            ScenarioStatus::Warned => self.anomalies.warn(noted),
            _ => self.fail(Some(step.index), failure),
        }
        let status = match own {
            ScenarioStatus::Failed if phase.is_waived => ScenarioStatus::Waived,
            ScenarioStatus::Failed if phase.only_warns => ScenarioStatus::Warned,
            own => own,
        };
        FindingOutcome {
            name,
            code,
            status,
            graph,
        }
    }

    /// None if the pattern matches a target that was tried, and else words that say why not.
    fn why_untried(
        &self,
        text: &str,
        kind: &str,
        matches: impl Fn(&str) -> bool,
    ) -> Option<String> {
        let explored = self.domains.explorations.targets.iter();
        let own = explored.filter(|(step, _)| self.plan.steps[*step].may_find(text));
        let targets = own.flat_map(|(_, targets)| targets);
        let matching = targets.clone().filter(|(target, _)| matches(target));
        let help = match matching.map(|(_, is_tried)| *is_tried).max() {
            Some(true) => return None,
            Some(false) => Some("its target was left untried".to_owned()),
            None => {
                let names = Vec::from_iter(targets.map(|(target, _)| format!("{kind}:{target}")));
                suggestion(text, names.iter().map(String::as_str))
            }
        };
        let help = help.map(|help| format!("; {help}")).unwrap_or_default();
        Some(format!("names nothing that was explored{help}"))
    }

    /// Only the run shows which targets there are, so only now can a misspelt one be told.
    pub(in crate::judge) fn review_finding_names(&mut self) {
        let plan = self.plan.clone();
        let of_findings = |text| {
            let mut scenarios = plan.scenarios();
            FindingPattern::parse(text).filter(|_| {
                plan.may_find(text) && !scenarios.any(|it| WildMatch::new(text).matches(&it.name))
            })
        };
        let only = self.only().to_vec();
        for text in &only {
            if let Some(pattern) = of_findings(text)
                && let Some(why) = self.why_untried(text, pattern.kind, |it| pattern.covers(it))
            {
                self.fail(None, Unexplored::Misnamed(text.clone(), why).into());
            }
        }
        // Another shard may need the waiver.
        let is_split =
            (plan.steps.iter()).any(|step| step.splits() && self.narrowing(step).shard.is_some());
        for text in plan.waive.keys().filter(|_| only.is_empty() && !is_split) {
            let is_unused = (self.anomalies.waived.get(text)).is_some_and(|it| it.count == 0);
            let Some(pattern) = of_findings(text).filter(|_| is_unused) else {
                continue;
            };
            let why = self.why_untried(text, pattern.kind, |it| pattern.has_target(it));
            let gone = "was not found; remove the waiver unless it shows only at times";
            let detail = format!("it is waived, but {}", why.as_deref().unwrap_or(gone));
            self.find(vec![Anomaly::new(STALE_WAIVER, detail).at(text)]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::Fault;

    #[test]
    fn a_finding_that_only_warns_fails_if_it_is_fatal_and_a_waiver_comes_first() {
        let finding = Finding {
            name: "waste:src/a.h".to_owned(),
            summary: String::new(),
            cause: Box::new(Fault::broke("")),
            reproduction: String::new(),
            only_warns: true,
            graph: Vec::new(),
        };
        let mut plan = Plan::default();
        plan.fatal.insert("waste:lib/*".to_owned());
        assert_eq!(status(&plan, &finding), ScenarioStatus::Warned);
        plan.fatal.insert("waste:src/*".to_owned());
        assert_eq!(status(&plan, &finding), ScenarioStatus::Failed);
        plan.waive
            .insert("*:src/a.h".to_owned(), "known".to_owned());
        assert_eq!(status(&plan, &finding), ScenarioStatus::Waived);
    }
}
