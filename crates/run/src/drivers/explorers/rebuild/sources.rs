//! Adds, removes, renames and breaks sources, and deletes outputs.

use super::change::{Change, Effect};
use super::search::Search;
use super::{BUILT, CURRENT, edges, extension_of, folder_of, is_within, name_of, rules};
use crate::drivers::editor::{self, shell_path};
use crate::journal::Fault;
use crate::journal::builds::TrialKind;
use crate::suite::actions::rebuild::{ADD, DELETE, REMOVE, RENAME, SPOIL};
use std::collections::{BTreeMap, BTreeSet};

/// Stems of files that others need, so that removing one only breaks the build.
const CENTRAL: [&str; 7] = ["main", "index", "lib", "mod", "app", "build", "__init__"];

/// For each sort of input in each listed folder, the one that is least likely to be needed. Sorts
/// that a build with nothing to do does not list come first, and then one of each extension.
fn samples<'a>(search: &'a Search<'_>) -> Vec<&'a String> {
    let (survey, record) = (&search.survey, &search.survey.record);
    let mut sorts: BTreeMap<_, Vec<&String>> = BTreeMap::new();
    let chosen = record.inputs.difference(&record.excluded);
    for input in
        chosen.filter(|it| !record.build_files.contains(*it) && !survey.configuring.contains(*it))
    {
        // A file that the build does not watch is missed when it is removed too, for the same cause.
        let is_unfit = edges::is_manifest(input) || search.has_found(SPOIL, input);
        if record.folders.contains(folder_of(input)) && !is_unfit {
            sorts
                .entry((extension_of(input), folder_of(input)))
                .or_default()
                .push(input);
        }
    }
    let mut ranks: BTreeMap<&str, usize> = BTreeMap::new();
    let mut ranked = Vec::new();
    for ((extension, folder), inputs) in sorts {
        let is_central = |file: &str| {
            CENTRAL.contains(
                &&*name_of(file)
                    .split('.')
                    .next()
                    .unwrap_or_default()
                    .to_lowercase(),
            )
        };
        let sample = inputs
            .iter()
            .min_by_key(|it| (is_central(it), search.graph.next(it).count()));
        let rank = ranks.entry(extension).or_default();
        *rank += 1;
        let order = (
            survey.watched.contains(folder),
            *rank,
            usize::MAX - inputs.len(),
        );
        ranked.extend(sample.map(|sample| (order, *sample)));
    }
    ranked.sort();
    ranked.into_iter().map(|(_, sample)| sample).collect()
}

pub async fn add_and_remove(search: &Search<'_>) -> Result<(), Fault> {
    if !search.lab.site.trials.narrowing.is_in_shard(ADD) {
        return Ok(());
    }
    let (site, seed, samples) = (search.lab.site, search.lab.seed(), samples(search));
    let (mut siblings, mut renames) = (Vec::new(), Vec::new());
    for sample in &samples {
        let bytes = site.source(sample)?;
        if let Some(sibling) = editor::sibling(sample, &bytes, seed) {
            siblings.push(Change::new(
                &sibling.path,
                sibling.command(),
                Effect::Write(sibling.bytes.clone()),
            ));
        }
        renames.extend(editor::renamed(sample, &bytes, seed).map(|to| Change::rename(sample, &to)));
    }
    siblings.retain(|sibling| site.trials.wants(&sibling.target));
    renames.retain(|rename| site.trials.wants(&rename.target));
    let mut taken_up = Vec::new();
    let is_anew = search.survey.starts_anew;
    if search.may_try(ADD) && search.may_be_stale() {
        taken_up = search.screen(TrialKind::Add, siblings).await?;
        search.screen(TrialKind::Add, probed_files(search)).await?;
    } else if !search.may_try(ADD) {
        taken_up = siblings;
    }
    // Make lists every folder, even where its rules name each source. It then takes up no new file.
    let is_listed = |file: &str| {
        let is_alike = |other: &str| {
            (extension_of(other), folder_of(other)) == (extension_of(file), folder_of(file))
        };
        is_anew || !search.may_try(ADD) || taken_up.iter().any(|it| is_alike(&it.target))
    };
    if search.may_try(REMOVE) {
        let is_due = |it: &&&String| {
            (is_listed(it) || !search.survey.record.has_rules)
                && !search.lab.base.named.contains(**it)
                && site.trials.wants(it)
        };
        let removals = samples.iter().filter(is_due).map(|it| Change::remove(it));
        search.screen(TrialKind::Remove, removals.collect()).await?;
    }
    let is_sound = || {
        [ADD, REMOVE]
            .iter()
            .all(|kind| search.found_targets(kind).is_empty())
    };
    // The build may need each real source, but it can do without one that was added.
    let is_needed = search.has_spare_time() || !search.has_compared_removal.get();
    if let Some(sibling) = taken_up
        .first()
        .filter(|_| is_needed && is_sound() && search.may_try(REMOVE))
    {
        let mut added = search
            .lab
            .change(TrialKind::Add, std::slice::from_ref(sibling))
            .await?
            .trial;
        added.kind = TrialKind::Remove;
        search.record(search.lab.undo(&added, false).await?);
    }
    renames.retain(|rename| is_listed(&rename.target));
    if is_sound() && search.may_try(RENAME) && search.may_be_stale() {
        renames.truncate(if search.has_spare_time() { 4 } else { 1 });
        search.screen(TrialKind::Rename, renames).await?;
    }
    Ok(())
}

/// The absent files that a build script looks for, and that no later build looks for again.
pub fn probed_files(search: &Search<'_>) -> Vec<Change> {
    let (survey, site) = (&search.survey, search.lab.site);
    let texts = Vec::from_iter(super::state::script_texts(search).map(|(_, text)| text));
    let is_named = |path: &&String| {
        let quoted = |text: &String| {
            ['"', '\'', ' ', '/']
                .iter()
                .any(|it| text.contains(&format!("{it}{}", name_of(path))))
        };
        name_of(path).contains('.') && texts.iter().any(quoted)
    };
    // A script that looks for an input in several folders must notice one that comes earlier.
    let hidden_by = |path: &str| {
        let is_plain = !edges::is_manifest(path) && extension_of(path) != "json";
        let mut inputs = survey
            .record
            .inputs
            .iter()
            .filter(|_| survey.is_script() && is_plain);
        inputs.find(|input| name_of(input) == name_of(path))
    };
    let unwatched = survey.probed.difference(&survey.watched);
    let unwatched = unwatched.filter(|path| is_named(path) || hidden_by(path).is_some());
    let folders = BTreeSet::from_iter(search.lab.base.sources.iter().map(|it| folder_of(it)));
    let is_free = |path: &&String| {
        folders.contains(folder_of(path))
            && !site.path(BUILT, path).exists()
            && !search.graph.is_written(path)
    };
    let create = |path: &String| {
        if let Some(input) = hidden_by(path) {
            let bytes = site.source(input).ok()?;
            let edits = editor::edits(path, &bytes, search.lab.seed());
            let mut change = Change::edit(path, &bytes, edits.first()?);
            let (from, to) = (shell_path(input), shell_path(path));
            change.command = format!("cp {from} {to}; {}", change.command);
            return Some(change);
        }
        let start: &[u8] = if extension_of(path) == "json" {
            b"{}\n"
        } else {
            b""
        };
        let edit = editor::edits(path, start, search.lab.seed())
            .into_iter()
            .next()?;
        Some(Change::write(
            path,
            &String::from_utf8_lossy(&edit.apply(start)),
        ))
    };
    unwatched.filter(is_free).filter_map(create).collect()
}

/// First the folders of `outputs`, as a `clean` would, and then single files.
pub async fn delete_outputs(search: &Search<'_>) -> Result<(), Fault> {
    let (lab, base) = (search.lab, search.lab.base);
    let made = &base.outputs - &base.first.configured;
    let mut folders = lab.site.output_paths();
    folders.retain(|path| !path.is_empty() && lab.site.path(BUILT, path).is_dir());
    // With all that the build wrote gone, the next one is only another clean build.
    let is_empty = |name| {
        std::fs::read_dir(lab.site.stage(BUILT).join(name)).is_ok_and(|mut it| it.next().is_none())
    };
    let holds_all = |folder: &String| {
        base.built
            .keys()
            .all(|it| is_within(it, folder) != base.first.configured.contains(it))
    };
    folders.retain(|folder| !(is_empty("home") && is_empty("temp") && holds_all(folder)));
    let folders = folders.iter().filter_map(|folder| {
        let files = Vec::from_iter(made.iter().filter(|it| is_within(it, folder)).cloned());
        let words = Vec::from_iter(files.iter().map(|it| shell_path(it))).join(" ");
        match base.first.configured.iter().any(|it| is_within(it, folder)) {
            _ if files.is_empty() => None,
            true => Some(Change::new(
                folder,
                format!("rm {words}"),
                Effect::RemoveFiles(files),
            )),
            false => Some(Change::remove(folder)),
        }
    });
    // With rules, the suspects are the files that are the target of none.
    let declared = rules::graph(search.rule_sets.iter().flat_map(|set| &set.rules), false);
    let is_final =
        |it: &&String| !search.graph.is_read(it) && !["d", "o"].contains(&extension_of(it));
    let mut files = Vec::from_iter(
        made.iter()
            .filter(is_final)
            .filter(|it| lab.site.trials.wants(it)),
    );
    // A link is mostly made on the side, by the rule of what it leads to.
    files.retain(|file| base.built.get(*file).is_some_and(|it| it.is_file()));
    let (survey, record) = (&search.survey, &search.survey.record);
    files.sort_by_key(|file| (declared.is_written(file), survey.watched.contains(*file)));
    let mut extensions = BTreeSet::new();
    files.retain(|file| extensions.insert(extension_of(file)));
    let overlooked = files.iter().filter(|it| !survey.watched.contains(**it));
    files.truncate(match () {
        () if record.has_rules => 3,
        () if record.looks_at_outputs => overlooked
            .count()
            .clamp(usize::from(search.has_spare_time()), 3),
        () => usize::from(search.has_spare_time()),
    });

    let folders = folders
        .take(3)
        .map(|change| (TrialKind::DeleteFolder, change));
    let files = files
        .into_iter()
        .map(|file| (TrialKind::DeleteFile, Change::remove(file)));
    for (kind, change) in Vec::from_iter(folders.chain(files)) {
        if !search.owns(DELETE) || !search.found_targets(DELETE).is_empty() {
            break;
        }
        let mut trial = lab.change(kind, &[change]).await?.trial;
        (trial.clean, trial.clean_line) = (
            Some(base.first.outcome.clone()),
            vec![lab.site.clean_line()],
        );
        search.record(lab.against(BUILT, CURRENT, trial).await?);
    }
    Ok(())
}

/// Breaks one input of each sort. The build must fail again, and recover once the input is back.
pub async fn fail_steps(search: &Search<'_>) -> Result<(), Fault> {
    let (lab, record) = (search.lab, &search.survey.record);
    let is_open = |it: &&String| {
        !record.build_files.contains(*it)
            && !lab.base.named.contains(*it)
            && !search.has_found(SPOIL, it)
            && !search.survey.configuring.contains(*it)
    };
    let mut inputs = Vec::from_iter(search.inputs().filter(is_open));
    inputs.sort_by_cached_key(|input| {
        (
            edges::is_manifest(input),
            search.graph.reach([&***input]).len(),
        )
    });
    let mut extensions = BTreeSet::new();
    inputs.retain(|input| extensions.insert(extension_of(input)));
    let mut failures = 0;
    for (index, input) in inputs.into_iter().enumerate() {
        // Each rule has its own way to fail, and a build without rules has only one.
        let is_essential = index < 4 && (record.has_rules || failures == 0);
        if !search.may_try(SPOIL) || !is_essential && !search.has_spare_time() {
            break;
        }
        let change = edges::breaking(search, input)?.unwrap_or_else(|| Change::spoil(input));
        let mut open = lab.change(TrialKind::Spoil, &[change]).await?;
        lab.repeat_if_failed(&mut open.trial).await?;
        let trial = match open.trial.repeated.as_ref().map(|it| it.succeeded) {
            None => continue,
            Some(true) => lab.against_clean(open).await?,
            Some(false) => lab.undo(&open.trial, false).await?,
        };
        failures += 1;
        if !search.record(trial).is_empty() {
            break;
        }
    }
    Ok(())
}
