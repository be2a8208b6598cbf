//! Edits every input, in rounds in which one edit cannot hide a missing edge of another.

use super::change::Change;
use super::search::Search;
use super::{extension_of, folder_of, marks, name_of, rules};
use crate::drivers::editor::{self, EditKind};
use crate::journal::Fault;
use crate::journal::builds::TrialKind;
use crate::suite::actions::rebuild::{COMMIT, FLAG, LEFTOVER, RELINK, SPOIL, WASTE};
use std::collections::{BTreeMap, BTreeSet};

/// How many edits of one file are tried, if they fail to build or to show.
const ATTEMPTS: usize = 3;
/// After so many rounds of suspects that were all cleared, the tool's rules tell nothing.
const CLEARED_ROUNDS: usize = 4;
/// So many inputs of a script get a round each, if they are of a rare sort.
const RARE_INPUTS: usize = 4;
/// Without a trace, the sources are screened in at most so many groups.
const UNTRACED_GROUPS: usize = 16;

/// Parts of the names of files whose values name packages and places, and are not built in.
const MANIFESTS: [&str; 11] = [
    "Cargo.",
    "pom.xml",
    "gradle",
    "go.mod",
    "go.work",
    "pyproject",
    "CMake",
    "meson",
    ".lock",
    "-lock.",
    "tsconfig",
];

/// For each suspect input, the first targets that the rules do not lead to. There are none if a build
/// with nothing to do never even looks at it.
pub type Suspects = BTreeMap<String, BTreeSet<String>>;

/// Holds the trace against the tool's rules, and notes the inputs that those declare.
pub fn classify(search: &mut Search<'_>) -> Suspects {
    let declared = rules::graph(search.rule_sets.iter().flat_map(|set| &set.rules), false);
    let (survey, graph, mut suspects) = (&mut search.survey, &search.graph, Suspects::new());
    for input in survey.record.inputs.difference(&survey.record.build_files) {
        let mut targets = graph.reach([&**input]);
        targets.retain(|it| declared.is_written(it) && !survey.always_rewritten.contains(*it));
        let undeclared = &targets - &declared.reach([&**input]);
        let first = &undeclared - &graph.reach(undeclared.iter().copied());
        let is_watched = match survey.record.is_traced {
            true => survey.watched.contains(input),
            false => search.rule_sets.is_empty() || declared.is_read(input),
        };
        if !undeclared.is_empty() || !is_watched {
            suspects.insert(
                input.clone(),
                first.into_iter().map(str::to_owned).collect(),
            );
        } else if !targets.is_empty() {
            survey.record.declared.insert(input.clone());
        }
    }
    suspects
}

pub async fn try_inputs(search: &Search<'_>, mut suspects: Suspects) -> Result<(), Fault> {
    if ![SPOIL, RELINK, LEFTOVER, FLAG, COMMIT]
        .iter()
        .any(|kind| search.may_try(kind))
    {
        return Ok(());
    }
    let recent = search.recent_inputs().await;
    let (recent, others): (Vec<_>, Vec<_>) = search.inputs().partition(|it| recent.contains(*it));
    for inputs in [recent, others] {
        let is_open =
            |input: &&String| !search.has_found(SPOIL, input) && !search.has_found(FLAG, input);
        let own = inputs.iter().copied().filter(is_open);
        try_suspects(
            search,
            own.filter_map(|it| suspects.remove_entry(it)).collect(),
        )
        .await?;
        let mut own = Vec::from_iter(inputs.into_iter().filter(is_open));
        let (survey, record) = (&search.survey, &search.survey.record);
        let may_hide = rounds(search, &own).iter().any(|group| group.len() > 1);
        if (survey.is_script() || !record.is_traced) && may_hide && !survey.starts_anew {
            let sources = own.iter().filter(|it| !record.build_files.contains(**it));
            marks::follow(search, &Vec::from_iter(sources.copied())).await?;
            own.retain(is_open);
        }
        for group in rounds(search, &own) {
            try_round(search, group).await?;
        }
    }
    Ok(())
}

/// The `attempt`-th best edit of a file. A build file gets one that changes the least.
fn edit(search: &Search<'_>, file: &str, attempt: usize) -> Result<Option<Change>, Fault> {
    let bytes = search.lab.site.source(file)?;
    let mut edits = editor::edits(file, &bytes, search.lab.seed());
    if search.survey.record.build_files.contains(file) {
        edits.retain(|edit| !is_of_a_value(edit.kind));
        edits.reverse();
    }
    Ok(match edits.get(attempt) {
        Some(edit) => Some(Change::edit(file, &bytes, edit)),
        None => (attempt == 0).then(|| Change::spoil(file)),
    })
}

pub fn is_manifest(file: &str) -> bool {
    let is_hidden = file.starts_with('.') || name_of(file).starts_with('.');
    is_hidden || MANIFESTS.iter().any(|name| name_of(file).contains(name))
}

fn is_of_a_value(kind: EditKind) -> bool {
    matches!(kind, EditKind::Number | EditKind::String)
}

/// The best edit, on top of a changed value, which reaches whatever has inlined that.
fn edit_with_value(search: &Search<'_>, file: &str) -> Result<Option<Change>, Fault> {
    if is_manifest(file) {
        return edit(search, file, 0);
    }
    let (bytes, seed) = (search.lab.site.source(file)?, search.lab.seed());
    let Some(value) = editor::edits(file, &bytes, seed)
        .into_iter()
        .find(|it| is_of_a_value(it.kind))
    else {
        return edit(search, file, 0);
    };
    let edited = value.apply(&bytes);
    let item = editor::edits(file, &edited, seed)
        .into_iter()
        .find(|it| it.kind == EditKind::Item);
    Ok(Some(match item {
        Some(item) => {
            let mut both = Change::edit(file, &edited, &item);
            both.command = format!("{}; {}", value.command(file), both.command);
            both
        }
        None => Change::edit(file, &bytes, &value),
    }))
}

pub fn edits<'a>(
    search: &Search<'_>,
    files: impl IntoIterator<Item = &'a String>,
    attempt: usize,
) -> Result<Vec<Change>, Fault> {
    let changes = files.into_iter().map(|file| edit(search, file, attempt));
    changes.filter_map(Result::transpose).collect()
}

async fn try_suspects(search: &Search<'_>, mut suspects: Suspects) -> Result<(), Fault> {
    let mut cleared_rounds = 0;
    while !suspects.is_empty()
        && cleared_rounds < CLEARED_ROUNDS
        && !search.lab.site.trials.is_budget_spent()
    {
        let round = take_round(search, &mut suspects);
        let targets = round.values().flatten();
        let targets = targets.filter(|it| search.lab.base.built.contains_key(*it));
        search.lab.suspected.replace(targets.cloned().collect());
        cleared_rounds += usize::from(!confirm(search, round).await?);
        search.lab.suspected.take();
        // Every source of a library would show the same missed relink.
        for relinked in search.found_targets(RELINK) {
            let beside =
                BTreeSet::from_iter(search.graph.writers(&relinked).flat_map(|it| &it.writes));
            suspects.retain(|input, targets| {
                targets.is_empty()
                    || targets.iter().any(|it| !beside.contains(it))
                    || search.graph.next(input).any(|it| it == relinked)
            });
        }
    }
    Ok(())
}

/// Takes suspects of which none reaches a target that another is suspected of missing. Those that the
/// build never looks at can hide nothing, and all go together.
fn take_round(search: &Search<'_>, suspects: &mut Suspects) -> Suspects {
    let survey = &search.survey;
    let is_unwatched = |input: &String, targets: &mut BTreeSet<String>| {
        let is_known = !survey.watched.is_empty();
        targets.is_empty() || is_known && !survey.watched.contains(input)
    };
    let unwatched = Suspects::from_iter(suspects.extract_if(.., is_unwatched));
    if !unwatched.is_empty() {
        return unwatched;
    }
    let (mut reached, mut doubted) = (BTreeSet::new(), BTreeSet::<String>::new());
    let fits = |input: &String, targets: &mut BTreeSet<String>| {
        let derived = search.graph.reach([&**input]);
        let is_apart = targets.iter().all(|it| !reached.contains(&**it))
            && derived.iter().all(|it| !doubted.contains(*it));
        if is_apart {
            reached.extend(derived);
            doubted.extend(targets.iter().cloned());
        }
        is_apart
    };
    suspects.extract_if(.., fits).collect()
}

/// Edits the suspects until a stale output shows, or the build reacts. Gives whether it ignored any.
async fn confirm(search: &Search<'_>, mut round: Suspects) -> Result<bool, Fault> {
    let mut has_ignored = false;
    for attempt in 0..ATTEMPTS + 2 {
        // If no edit shows in an output, one that breaks the file still shows in the exit status.
        // And nonsense in its place shows, whatever format the file has.
        let changes = match attempt {
            0..ATTEMPTS => edits(search, round.keys(), attempt)?,
            ATTEMPTS => round
                .keys()
                .filter_map(|it| breaking(search, it).transpose())
                .collect::<Result<_, _>>()?,
            _ => (round.iter().filter(|(_, targets)| !targets.is_empty()))
                .map(|(input, _)| Change::spoil(input))
                .collect(),
        };
        if changes.is_empty() || search.lab.site.trials.is_budget_spent() {
            continue;
        }
        let kind = if attempt < ATTEMPTS {
            TrialKind::Edit
        } else {
            TrialKind::Spoil
        };
        let open = search.lab.change(kind, &changes).await?;
        let trial = &open.trial;
        if trial.tested.succeeded {
            round.retain(|_, targets| match targets.is_empty() {
                true => changes.len() > 1 || !search.has_reacted(trial),
                false => !targets.is_subset(&trial.rewritten),
            });
        } else if kind == TrialKind::Spoil {
            break;
        }
        if round.is_empty() {
            break;
        }
        let relinks = search.found_targets(RELINK).len();
        has_ignored = true;
        search.settle(kind, changes, Some(open)).await?;
        let has_relink = search.found_targets(RELINK).len() > relinks;
        round.retain(|input, targets| {
            let is_direct =
                targets.is_empty() || search.graph.next(input).any(|it| targets.contains(it));
            !search.has_found(SPOIL, input) && (is_direct || !has_relink)
        });
    }
    Ok(has_ignored)
}

pub fn breaking(search: &Search<'_>, file: &str) -> Result<Option<Change>, Fault> {
    let bytes = search.lab.site.source(file)?;
    Ok(editor::breaking_edit(file, &bytes).map(|edit| Change::edit(file, &bytes, &edit)))
}

/// Declared inputs need one round. The others are spread over as many as the time allows.
fn rounds<'a>(search: &Search<'_>, inputs: &[&'a String]) -> Vec<Vec<&'a String>> {
    let record = &search.survey.record;
    let mut groups: BTreeMap<usize, Vec<&String>> = BTreeMap::new();
    let (settled, mut open): (Vec<&String>, Vec<_>) = (inputs.iter())
        .partition(|it| record.declared.contains(**it) || record.build_files.contains(**it));
    let is_script = search.survey.is_script() && !search.survey.starts_anew;
    let rare = if is_script {
        take_rare(&mut open)
    } else {
        Vec::new()
    };
    let clean_ms = search.lab.base.clean_time.as_millis() as usize;
    let most = match record.is_traced {
        _ if search.survey.starts_anew && clean_ms > 250 => 1,
        true => (2 + 750 / (clean_ms + 50)).min(8),
        false => UNTRACED_GROUPS,
    };
    // Without a trace, files of one sort most likely have the same rules.
    let sort = |input: &'a String| (extension_of(input), folder_of(input));
    let sorts = Vec::from_iter(BTreeSet::from_iter(open.iter().map(|input| sort(input))));
    for (index, input) in open.iter().enumerate() {
        let number = match record.is_traced || open.len() <= most {
            true => index,
            false => sorts.binary_search(&sort(input)).unwrap_or_default(),
        };
        groups.entry(number % most).or_default().push(input);
    }
    // A build file may make everything be built again, so it joins a round that can hide nothing.
    let is_shared =
        groups.len() == most || record.declared.is_empty() && !record.has_rules && groups.len() > 2;
    groups
        .entry(if is_shared && !is_script { 0 } else { most })
        .or_default()
        .extend(settled);
    let rare = rare.into_iter().map(|input| vec![input]);
    rare.chain(groups.into_values()).collect()
}

/// Tables and settings, whose values may be built into any output, and leave no mark there.
fn take_rare<'a>(inputs: &mut Vec<&'a String>) -> Vec<&'a String> {
    let sort = |input: &'a String| (extension_of(input), folder_of(input));
    let mut counts = BTreeMap::new();
    for input in inputs.iter() {
        *counts.entry(sort(input)).or_insert(0) += 1;
    }
    let is_rare = |input: &&'a String| counts[&sort(input)] <= RARE_INPUTS && !is_manifest(input);
    let mut rare = Vec::from_iter(inputs.iter().copied().filter(is_rare));
    rare.sort_by_key(|input| counts[&sort(input)]);
    rare.truncate(RARE_INPUTS);
    inputs.retain(|input| !rare.contains(input));
    rare
}

async fn try_round(search: &Search<'_>, group: Vec<&String>) -> Result<(), Fault> {
    let record = &search.survey.record;
    if group.is_empty() || search.lab.site.trials.is_budget_spent() {
        return Ok(());
    }
    let rich = group.iter().map(|it| {
        match record.declared.contains(*it) || record.build_files.contains(*it) {
            true => edit(search, it, 0),
            false => edit_with_value(search, it),
        }
    });
    let mut changes: Vec<_> = rich
        .filter_map(Result::transpose)
        .collect::<Result<_, _>>()?;
    let mut first = Some(search.lab.change(TrialKind::Edit, &changes).await?);
    // A changed value is the likeliest to have broken it.
    if first.take_if(|open| !open.trial.tested.succeeded).is_some() {
        changes = edits(search, group, 0)?;
    }
    for attempt in 1..=ATTEMPTS {
        let refused = search
            .settle(TrialKind::Edit, changes, first.take())
            .await?;
        changes = edits(search, &refused, attempt)?;
    }
    Ok(())
}

/// Edits a few inputs from which the rules lead to more outputs than the trace does.
pub async fn find_waste(search: &Search<'_>) -> Result<(), Fault> {
    let (survey, outputs) = (&search.survey, &search.lab.base.outputs);
    if !survey.record.is_traced || !survey.always_rewritten.is_disjoint(outputs) {
        return Ok(());
    }
    let declared = rules::graph(search.rule_sets.iter().flat_map(|set| &set.rules), false);
    let wastes = |input: &&String| {
        let needless = &declared.reach([&***input]) - &search.graph.reach([&***input]);
        survey.record.declared.contains(*input) && needless.iter().any(|it| outputs.contains(*it))
    };
    for (index, input) in search.inputs().filter(wastes).take(3).enumerate() {
        if search.may_try(WASTE) && (index == 0 || search.has_spare_time()) {
            let open = search
                .lab
                .change(TrialKind::Waste, &edits(search, [input], 0)?)
                .await?;
            search.record(open.trial);
        }
    }
    Ok(())
}
