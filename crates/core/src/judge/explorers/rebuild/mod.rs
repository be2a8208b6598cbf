//! The checker of `rebuild`. It decides which trials show a stale build, what caused each, and which
//! inputs were tried.

mod blame;
mod coverage;
mod verdict;

use super::checker::{Checking, Conclusion, Finding, HistoryChecker, Observation};
use crate::journal::Anomaly;
use crate::journal::builds::{BuildRecord, BuildSurvey, BuildTrial, TrialKind};
use crate::journal::json::read;
use crate::judge::causes::Departure;
use crate::protocol::build_graph::BuildGraph;
use crate::suite::actions::rebuild::{Experiment, Rebuild, RebuildAction, UNEXPLAINED};
use crate::suite::rules::Rulebook;
use blame::{Blame, Blamer};
use coverage::{Tally, has_compared};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use verdict::{Mismatch, StaleBuild, reproduction, some_of};

impl Checking for RebuildAction {
    fn checker(request: Rebuild, _: Rulebook) -> Box<dyn HistoryChecker> {
        match request.experiment {
            Some(experiment) => Box::new(ExperimentChecker {
                experiment,
                trials: Vec::new(),
            }),
            None => Box::new(SearchChecker {
                narrows_inputs: !request.build.inputs.is_empty() || request.sabotage,
                has_probe: !request.build.probe.0.is_empty(),
                ..SearchChecker::default()
            }),
        }
    }
}

#[derive(Default)]
struct SearchChecker {
    narrows_inputs: bool,
    has_probe: bool,
    survey: Option<BuildSurvey>,
    graph: BuildGraph,
    /// By name, each with the number of changes that it takes.
    findings: BTreeMap<String, (usize, Finding)>,
    /// Stale trials that do not show their cause, by their changes, until a finding has one of those.
    unexplained: Vec<(BTreeSet<String>, StaleBuild)>,
    /// For the last words of an incremental build that should not have failed, its finding.
    failures: BTreeMap<String, String>,
    tally: Tally,
}

impl HistoryChecker for SearchChecker {
    fn note(&mut self, record: &Value) -> Result<Vec<String>, Departure> {
        match (read(record)?, &self.survey) {
            (BuildRecord::Surveyed(survey), None)
                if self.narrows_inputs || survey.excluded.is_empty() =>
            {
                self.graph = BuildGraph::new(survey.steps.clone());
                self.survey = Some(*survey);
                Ok(Vec::new())
            }
            (BuildRecord::Tried(trial), Some(_)) => Ok(self.take(&trial)),
            _ => Err(Departure::OtherRequest),
        }
    }

    fn observe(
        &mut self,
        _: Observation<'_>,
        _: &mut Vec<Anomaly>,
    ) -> Result<Vec<String>, Departure> {
        Err(Departure::OtherRequest)
    }

    fn conclude(self: Box<Self>, why_left: &dyn Fn(&str) -> &'static str) -> Conclusion {
        let survey = self.survey.unwrap_or_default();
        let mut conclusion = self.tally.conclude(&survey, self.has_probe, why_left);
        for (name, (_, finding)) in self.findings {
            let target = name.split_once(':').map_or("", |(_, target)| target);
            conclusion.targets.insert(target.to_owned(), true);
            conclusion.cleared.remove(&name);
            conclusion.findings.push(finding);
        }
        conclusion.failure = self.unexplained.into_iter().last().map(|it| it.1.into());
        conclusion
    }
}

impl SearchChecker {
    /// Gives the names of the findings that the trial shows.
    fn take(&mut self, trial: &BuildTrial) -> Vec<String> {
        let Some(survey) = &self.survey else {
            return Vec::new();
        };
        let graph = &self.graph;
        let blamer = Blamer {
            survey,
            graph,
            trial,
        };
        let stale = blamer.stale();
        let mismatch = Mismatch::of(trial, !stale.is_empty());
        self.tally.count(survey, graph, trial);
        let failure_words = (mismatch == Some(Mismatch::Fails) && trial.kind != TrialKind::Order)
            .then(|| trial.tested.last_words())
            .filter(|words| !words.is_empty());
        if let Some(known) = failure_words.and_then(|words| self.failures.get(words)) {
            return vec![known.clone()];
        }
        let blames = match mismatch {
            Some(mismatch) => blamer.causes(mismatch),
            None => Vec::from_iter(blamer.waste()),
        };
        if let Some(mismatch) = mismatch.filter(|_| blames.is_empty()) {
            let changes = trial.changes.keys().cloned().collect();
            (self.unexplained).push((changes, failure(trial, mismatch, &stale)));
            return vec![UNEXPLAINED.to_owned()];
        }
        let mut shown = Vec::new();
        for blame in blames {
            if mismatch.is_some() {
                (self.unexplained).retain(|(all, _)| !all.contains(blame.changes[0]));
            }
            let (size, finding) = (blame.changes.len(), finding(&blamer, &blame, mismatch));
            shown.push(finding.name.clone());
            (self.failures).extend(failure_words.map(|it| (it.to_owned(), finding.name.clone())));
            let rank = |size: usize, finding: &Finding| (finding.only_warns, size);
            let known = self.findings.get(&finding.name);
            if known.is_none_or(|known| rank(size, &finding) < rank(known.0, &known.1)) {
                self.findings.insert(finding.name.clone(), (size, finding));
            }
        }
        shown
    }
}

/// Without a mismatch, it is of wasted work.
fn finding<'a>(blamer: &Blamer<'a>, blame: &Blame<'a>, mismatch: Option<Mismatch>) -> Finding {
    let mut trial = blamer.trial.clone();
    if trial.changes.len() > 1 {
        let edited = some_of(&blame.changes);
        trial.label = format!("after an edit of {edited}, the incremental build");
    }
    let (summary, seen) = match mismatch {
        Some(it) => (
            it.summary(&trial, &blame.stale),
            it.details(&trial, &blame.stale),
        ),
        None => (
            format!("{} makes {} again", trial.label, some_of(&blame.stale)),
            format!("no step that leads there read {}", blame.target),
        ),
    };
    Finding {
        name: blamer.name(blame),
        summary,
        cause: Box::new(StaleBuild {
            summary: seen,
            detail: None,
        }),
        reproduction: reproduction(
            &trial,
            &blame.changes,
            mismatch.unwrap_or(Mismatch::Outputs),
        ),
        only_warns: blame.only_warns,
        graph: blamer.edges(blame),
    }
}

fn failure(trial: &BuildTrial, mismatch: Mismatch, stale: &[&str]) -> StaleBuild {
    let changes = Vec::from_iter(trial.changes.keys().map(String::as_str));
    let (seen, steps) = (
        mismatch.details(trial, stale),
        reproduction(trial, &changes, mismatch),
    );
    StaleBuild {
        summary: mismatch.summary(trial, stale),
        detail: Some(
            format!("{seen}\nTo see it again:\n{steps}")
                .trim_start()
                .to_owned(),
        ),
    }
}

/// A fixed experiment has no findings of its own: its scenario is its name.
struct ExperimentChecker {
    experiment: Experiment,
    trials: Vec<BuildTrial>,
}

impl HistoryChecker for ExperimentChecker {
    fn note(&mut self, record: &Value) -> Result<Vec<String>, Departure> {
        let BuildRecord::Tried(trial) = read(record)? else {
            return Err(Departure::OtherRequest);
        };
        let shown = first_mismatch(&trial).map(|_| UNEXPLAINED.to_owned());
        self.trials.push(*trial);
        Ok(Vec::from_iter(shown))
    }

    fn observe(
        &mut self,
        _: Observation<'_>,
        _: &mut Vec<Anomaly>,
    ) -> Result<Vec<String>, Departure> {
        Err(Departure::OtherRequest)
    }

    fn conclude(self: Box<Self>, _: &dyn Fn(&str) -> &'static str) -> Conclusion {
        let mut trials = self.trials.iter();
        let (failure, shortfall) = match self.experiment {
            Experiment::InputsMatter => {
                let why = "no input or edit changes what a clean build gives. The build reads none of `inputs`, \
                    or it hides its own errors, or the project holds files of an earlier build";
                (
                    None,
                    (!trials.any(|it| it.had_effect)).then(|| why.to_owned()),
                )
            }
            Experiment::NotInVain => {
                let idle = Vec::from_iter(trials.filter(|it| !it.had_effect).map(|it| &*it.label));
                (None, (!idle.is_empty()).then(|| idle.join("; ")))
            }
            _ => {
                let why = "no two builds succeeded and had a file to compare";
                let is_empty = !trials.clone().any(has_compared);
                (
                    trials.find_map(first_mismatch),
                    is_empty.then(|| why.to_owned()),
                )
            }
        };
        Conclusion {
            failure: failure.map(Into::into),
            shortfall,
            ..Conclusion::default()
        }
    }
}

fn first_mismatch(trial: &BuildTrial) -> Option<StaleBuild> {
    let stale = (trial.changed.iter())
        .chain(&trial.missing)
        .chain(&trial.extra);
    let stale = Vec::from_iter(stale.map(String::as_str));
    Mismatch::of(trial, !stale.is_empty()).map(|mismatch| failure(trial, mismatch, &stale))
}
