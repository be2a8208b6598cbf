//! Finds the causes of a trial's stale outputs in the traced graph, and names them.

use super::verdict::Mismatch;
use crate::evidence::GraphEdge;
use crate::journal::builds::{BuildSurvey, BuildTrial, TrialKind};
use crate::protocol::build_graph::BuildGraph;
use crate::suite::actions::rebuild::*;
use std::collections::{BTreeMap, BTreeSet};

/// Files that tools make beside an output, and that nobody ships.
const BY_PRODUCTS: [&str; 14] = [
    "o", "obj", "lo", "d", "dep", "Po", "Plo", "gcno", "dwo", "su", "map", "lst", "log", "pyc",
];
/// How many outputs of one input a finding's graph shows.
const DRAWN: usize = 8;

pub(super) struct Blame<'a> {
    pub kind: &'static str,
    pub target: &'a str,
    /// The changes that are enough to show it.
    pub changes: Vec<&'a str>,
    pub stale: Vec<&'a str>,
    pub only_warns: bool,
}

pub(super) struct Blamer<'a> {
    pub survey: &'a BuildSurvey,
    pub graph: &'a BuildGraph,
    pub trial: &'a BuildTrial,
}

fn is_by_product(file: &str) -> bool {
    let is_source_map = |stem: &str| ["js", ".ts", ".css"].iter().any(|it| stem.ends_with(it));
    (file.rsplit_once('.')).is_some_and(|(stem, ending)| {
        BY_PRODUCTS.contains(&ending) && !(ending == "map" && is_source_map(stem))
    })
}

impl<'a> Blamer<'a> {
    /// The outputs that differ, but for those that do no harm: an intermediate file that is left
    /// behind, a by-product that is not made again, and an archive to which a member was appended.
    pub fn stale(&self) -> Vec<&'a str> {
        let trial = self.trial;
        let is_deleted = matches!(trial.kind, TrialKind::DeleteFile | TrialKind::DeleteFolder);
        let missing = (trial.missing.iter()).filter(|file| !(is_deleted && is_by_product(file)));
        let extra =
            (trial.extra.iter()).filter(|file| !is_by_product(file) && !self.graph.is_read(file));
        let changed = trial.changed.difference(&trial.reordered);
        let all = changed.chain(missing).chain(extra);
        let mut all = Vec::from_iter(all.map(String::as_str));
        // Only the first few are named, and an object alone reads like a false alarm.
        all.sort_by_key(|file| !self.survey.outputs.contains(*file));
        all
    }

    /// Empty if the trial has several changes, and does not tell them apart.
    pub fn causes(&self, mismatch: Mismatch) -> Vec<Blame<'a>> {
        let (trial, survey) = (self.trial, self.survey);
        let (kind, only_warns) = match trial.kind {
            TrialKind::Edit if mismatch == Mismatch::Outputs => return self.of_edits(),
            TrialKind::Scenario | TrialKind::Waste => return Vec::new(),
            TrialKind::Edit | TrialKind::Spoil => (SPOIL, false),
            TrialKind::Add => (ADD, false),
            TrialKind::Remove => (REMOVE, false),
            TrialKind::Rename => (RENAME, false),
            TrialKind::DeleteFolder => (DELETE, false),
            // A script that keeps one record for all its outputs does not promise to look at each.
            TrialKind::DeleteFile => (DELETE, !survey.has_rules && !survey.looks_at_outputs),
            TrialKind::Order => (ORDER, false),
            TrialKind::Commit => (COMMIT, false),
            TrialKind::Variable => (VARIABLE, survey.has_rules),
            TrialKind::Flag => (FLAG, false),
        };
        let [target] = self.changes()[..] else {
            return Vec::new();
        };
        // Neither Make nor Maven tracks its own flags.
        let is_untracked =
            survey.has_rules && survey.build_files.contains(target) || target.ends_with("pom.xml");
        vec![match trial.kind {
            TrialKind::Edit => self.of_input(target, self.stale()),
            _ => Blame {
                kind,
                target,
                changes: vec![target],
                stale: self.stale(),
                only_warns: only_warns || kind == FLAG && is_untracked,
            },
        }]
    }

    /// The outputs that were written again for an input that they do not derive from.
    pub fn waste(&self) -> Option<Blame<'a>> {
        let (TrialKind::Waste, [input]) = (self.trial.kind, &self.changes()[..]) else {
            return None;
        };
        let derived = self.graph.reach([*input]);
        let rewritten = self.trial.rewritten.intersection(&self.survey.outputs);
        let wasted = rewritten.map(String::as_str);
        let stale = Vec::from_iter(wasted.filter(|file| !derived.contains(file)));
        (!stale.is_empty()).then(|| Blame {
            kind: WASTE,
            target: input,
            changes: vec![input],
            stale,
            only_warns: true,
        })
    }

    /// A made-up file is named by its sort, as in `add:src/*.c`, so that a waiver outlasts the seed.
    pub fn name(&self, blame: &Blame<'_>) -> String {
        let Blame { kind, target, .. } = *blame;
        let is_real = self.survey.inputs.contains(target) || self.survey.probed.contains(target);
        if is_real || ![ADD, REMOVE].contains(&kind) {
            return format!("{kind}:{target}");
        }
        let (folder, name) = target.split_at(target.rfind('/').map_or(0, |at| at + 1));
        let extension = name.rfind('.').map_or("", |at| &name[at..]);
        format!("{kind}:{folder}*{extension}")
    }

    fn changes(&self) -> Vec<&'a str> {
        self.trial.changes.keys().map(String::as_str).collect()
    }

    fn of_input(&self, input: &'a str, stale: Vec<&'a str>) -> Blame<'a> {
        let is_build_file = self.survey.build_files.contains(input);
        Blame {
            kind: if is_build_file { FLAG } else { SPOIL },
            target: input,
            changes: vec![input],
            stale,
            only_warns: is_build_file,
        }
    }

    fn of_edits(&self) -> Vec<Blame<'a>> {
        let (trial, mut stale, edited) = (self.trial, self.stale(), self.changes());
        let of_all = |kind, target| Blame {
            kind,
            target,
            changes: edited.clone(),
            stale: self.stale(),
            only_warns: kind == LEFTOVER,
        };
        // An edit may give an output another name, and few tools remove the file with the old one.
        if stale.iter().all(|file| trial.extra.contains(*file)) {
            let folder = stale.first().and_then(|file| file.rsplit_once('/'));
            return vec![of_all(LEFTOVER, folder.map_or(".", |(folder, _)| folder))];
        }
        stale.retain(|file| !trial.extra.contains(*file));
        let reaches = edited.iter().map(|it| (*it, self.graph.reach([*it])));
        let reaches = BTreeMap::from_iter(reaches);
        let mut sources: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (input, file) in reaches
            .iter()
            .flat_map(|(i, all)| all.iter().map(|f| (*i, *f)))
        {
            sources.entry(file).or_default().push(input);
        }
        // An input that no step reads may reach anything, as through a variable of Make.
        let is_mapped = reaches.values().all(|reach| !reach.is_empty());
        let is_unreached = stale.iter().all(|file| !sources.contains_key(file));
        if self.survey.reads_repository && is_mapped && is_unreached {
            return vec![of_all(COMMIT, UNCOMMITTED)];
        }

        let mut blames = self.missed_relinks(&stale, &sources);
        let explained = BTreeSet::from_iter(blames.iter().flat_map(|blame| blame.stale.clone()));
        let mut by_input: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for file in stale.iter().filter(|file| !explained.contains(*file)) {
            match (&edited[..], sources.get(file).map(Vec::as_slice)) {
                ([input], _) => by_input.entry(input).or_default().push(file),
                (_, Some([input])) if is_mapped => by_input.entry(input).or_default().push(file),
                _ => {
                    let lost = trial.lost_marks.iter().filter(|it| it.1.contains(*file));
                    for (input, _) in lost.filter(|it| trial.changes.contains_key(it.0)) {
                        by_input.entry(input).or_default().push(file);
                    }
                }
            }
        }
        blames.extend((by_input.into_iter()).map(|(input, stale)| self.of_input(input, stale)));
        blames
    }

    /// The files that were not made again, although all that they read of the edits was.
    fn missed_relinks(
        &self,
        stale: &[&'a str],
        sources: &BTreeMap<&'a str, Vec<&'a str>>,
    ) -> Vec<Blame<'a>> {
        let rewritten = &self.trial.rewritten;
        let mut blames: Vec<Blame<'a>> = Vec::new();
        // Of a step's files, its main output names the finding.
        let mut kept = Vec::from_iter(sources.iter().filter(|(it, _)| !rewritten.contains(**it)));
        kept.sort_by_key(|(file, _)| (!stale.contains(file), is_by_product(file)));
        for (file, inputs) in kept {
            let reads = self.graph.writers(file).flat_map(|step| &step.reads);
            let mut affected = reads.filter(|read| {
                sources.contains_key(read.as_str()) || self.trial.changes.contains_key(*read)
            });
            let is_named = |blame: &Blame<'_>| {
                (self.graph.writers(file)).any(|step| step.writes.contains(blame.target))
            };
            if !affected.all(|read| rewritten.contains(read)) || blames.iter().any(is_named) {
                continue;
            }
            let derived = self.graph.reach([*file]);
            let is_its = |it: &&str| it == file || derived.contains(it);
            let stale = Vec::from_iter(stale.iter().copied().filter(is_its));
            blames.extend((!stale.is_empty()).then(|| Blame {
                kind: RELINK,
                target: file,
                changes: inputs.clone(),
                stale,
                only_warns: false,
            }));
        }
        blames
    }

    /// The edges from a finding's input to its stale outputs.
    pub fn edges(&self, blame: &Blame<'a>) -> Vec<GraphEdge> {
        let edge = |from: &str, to: &str, is_broken| GraphEdge {
            from: from.to_owned(),
            to: to.to_owned(),
            is_broken,
        };
        let (mut edges, start) = (Vec::new(), blame.changes[0]);
        let (mut pending, mut seen) = (vec![start], BTreeSet::new());
        let is_fresh = |file: &str| file == start || self.trial.rewritten.contains(file);
        let leads_to_stale = |file: &&str| {
            let derived = self.graph.reach([*file]);
            (blame.stale.iter()).any(|stale| stale == file || derived.contains(stale))
        };
        while let Some(from) = pending.pop().filter(|_| edges.len() < 4 * DRAWN) {
            let next = self.graph.next(from).filter(leads_to_stale).take(DRAWN);
            for to in BTreeSet::from_iter(next) {
                edges.push(edge(from, to, is_fresh(from) && !is_fresh(to)));
                pending.extend(seen.insert(to).then_some(to));
            }
        }
        if edges.is_empty() {
            let others = blame.stale.iter().filter(|stale| **stale != start);
            edges.extend(others.take(DRAWN).map(|stale| edge(start, stale, true)));
        }
        edges
    }
}
