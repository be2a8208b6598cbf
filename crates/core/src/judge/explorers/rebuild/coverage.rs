//! Which inputs the trials of a search have tried, and how.

use crate::evidence::{UnitCoverage, Untried};
use crate::journal::builds::{BuildSurvey, BuildTrial, TrialKind};
use crate::journal::replies::MaybeRedacted;
use crate::judge::explorers::checker::Conclusion;
use crate::judge::explorers::outcome::NO_REASON;
use crate::protocol::build_graph::BuildGraph;
use crate::suite::actions::rebuild::{REMOVE, SPOIL};
use std::collections::{BTreeMap, BTreeSet};

/// How an input was tried, from the weakest way to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Method {
    /// Its edit failed both builds.
    Broken,
    /// With other inputs of the same step, which can hide a missing edge.
    Together,
    /// The same, but the tool's rules have all of its edges.
    Declared,
    /// The same, but a stale output lacked the mark of this very edit.
    Marked,
    Alone,
}

impl Method {
    fn code(self) -> &'static str {
        match self {
            Self::Broken => "broken",
            Self::Together => "together",
            Self::Declared => "declared",
            Self::Marked => "marked",
            Self::Alone => "alone",
        }
    }
}

#[derive(Default)]
pub(super) struct Tally {
    inputs: BTreeMap<String, Method>,
    /// Those in which a source was added, removed or renamed.
    folders: BTreeSet<String>,
    /// Every target of a trial.
    targets: BTreeSet<String>,
    cleared: BTreeSet<String>,
    has_compared: bool,
}

pub(super) fn has_compared(trial: &BuildTrial) -> bool {
    let has_succeeded =
        trial.tested.succeeded && trial.clean.as_ref().is_some_and(|it| it.succeeded);
    has_succeeded && (trial.compared.as_ref()).is_some_and(|it| *it != MaybeRedacted::Plain(0))
}

impl Tally {
    pub fn count(&mut self, survey: &BuildSurvey, graph: &BuildGraph, trial: &BuildTrial) {
        let (targets, is_compared) = (trial.changes.keys(), has_compared(trial));
        self.targets.extend(targets.clone().cloned());
        self.has_compared |= is_compared;
        let clean = trial.clean.as_ref();
        let is_wrongly_failed = !trial.tested.succeeded && clean.is_some_and(|it| it.succeeded);
        let is_judged = is_compared || is_wrongly_failed || clean.is_some() && targets.len() == 1;
        match trial.kind {
            TrialKind::Edit | TrialKind::Spoil if is_judged => {}
            TrialKind::Add | TrialKind::Remove | TrialKind::Rename => {
                let folder =
                    |file: &String| file.rsplit_once('/').map_or(".", |it| it.0).to_owned();
                self.folders.extend(targets.clone().map(folder));
                let removed = targets.filter(|_| is_judged && trial.kind == TrialKind::Remove);
                return (self.cleared).extend(removed.map(|file| format!("{REMOVE}:{file}")));
            }
            _ => return,
        }
        let mut edits_of: BTreeMap<&str, usize> = BTreeMap::new();
        let outputs_of = |input: &String| BTreeSet::from_iter(graph.next(input));
        for output in targets.clone().flat_map(outputs_of) {
            *edits_of.entry(output).or_default() += 1;
        }
        for input in targets.clone() {
            let is_apart = graph.is_read(input) && graph.next(input).all(|it| edits_of[it] == 1);
            let has_built = trial.tested.succeeded || is_wrongly_failed;
            let method = match () {
                () if !has_built => Method::Broken,
                () if targets.len() == 1 => Method::Alone,
                () if trial.lost_marks.contains_key(input) => Method::Marked,
                () if survey.declared.contains(input) => Method::Declared,
                () if is_apart => Method::Alone,
                () => Method::Together,
            };
            let known = self.inputs.entry(input.clone()).or_insert(method);
            *known = method.max(*known);
            (self.cleared).extend((!is_wrongly_failed).then(|| format!("{SPOIL}:{input}")));
        }
    }

    pub fn conclude(
        self,
        survey: &BuildSurvey,
        has_probe: bool,
        why_left: &dyn Fn(&str) -> &'static str,
    ) -> Conclusion {
        let mut targets = BTreeMap::from_iter(self.targets.into_iter().map(|it| (it, true)));
        let mut inputs = UnitCoverage::new(match survey.is_traced {
            true => UnitCoverage::FILE_READ,
            false => UnitCoverage::UNTRACED_FILE,
        });
        for input in &survey.inputs {
            match self.inputs.get(input) {
                Some(method) => {
                    inputs.tried += 1;
                    *inputs.methods.entry(method.code().to_owned()).or_default() += 1;
                }
                None if survey.excluded.contains(input) => inputs.leave("fixed", 1, Some(input)),
                None => inputs.leave(why_left(input), 1, Some(input)),
            }
            targets.entry(input.clone()).or_insert(false);
        }
        for input in &survey.unspellable {
            inputs.leave("name", 1, Some(input));
        }
        let mut outputs = UnitCoverage::new("output");
        for output in &survey.outputs {
            match survey.uncompared.contains(output) {
                true => outputs.leave("varies", 1, Some(output)),
                false => outputs.tried += u64::from(self.has_compared),
            }
            targets.entry(output.clone()).or_insert(self.has_compared);
        }
        let mut folders = UnitCoverage::new("listed folder");
        for folder in &survey.folders {
            match self.folders.contains(folder) {
                true => folders.tried += 1,
                false if why_left(folder) == NO_REASON => folders.leave("sampled", 1, Some(folder)),
                false => folders.leave(why_left(folder), 1, Some(folder)),
            }
        }
        let is_elsewhere = |it: &Untried| it.reason == Untried::SHARD;
        let shortfall = if survey.inputs.is_empty() {
            Some("the build reads no source of the project")
        } else if inputs.tried == 0 && inputs.untried.iter().any(is_elsewhere) {
            None
        } else if inputs.tried == 0 {
            Some("no input was tried")
        } else if !self.has_compared {
            Some("no build of changed sources succeeded, so no output was compared")
        } else if outputs.tried == 0 && !has_probe {
            Some("every output differs all over between two clean builds; give a `probe`")
        } else {
            None
        };
        let has_any = |unit: &UnitCoverage| unit.tried > 0 || !unit.untried.is_empty();
        Conclusion {
            coverage: [inputs, outputs, folders]
                .into_iter()
                .filter(has_any)
                .collect(),
            targets,
            cleared: self.cleared,
            shortfall: shortfall.map(str::to_owned),
            ..Conclusion::default()
        }
    }
}
