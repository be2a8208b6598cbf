//! Looks for an output that is read before any rule guarantees it.

use super::experiments::start_unbuilt;
use super::rules::{self, BuildRule};
use super::search::Search;
use super::site::RunSettings;
use super::survey::RuleTool;
use super::{BUILT, CURRENT, folder_of, name_of};
use crate::journal::Fault;
use crate::journal::builds::{BuildOutcome, TrialKind};
use crate::suite::actions::rebuild::ORDER;
use std::collections::BTreeSet;

/// How many targets are built first, one after the other.
const REORDERED: usize = 4;
/// How often a parallel build is tried if two steps write one file, since it may be lucky.
const RACES: usize = 4;

pub async fn try_orders(search: &Search<'_>) -> Result<(), Fault> {
    if !search.owns(ORDER) || search.survey.tool.is_none() {
        return Ok(());
    }
    let (site, usual) = (search.lab.site, RunSettings::default());
    for (target, command) in reorderings(search).await?.into_iter().take(REORDERED) {
        if search.may_try(ORDER) {
            start_unbuilt(search.lab).await?;
            let mut tested = site.outcome(&site.run(&command, &usual).await?);
            if tested.succeeded {
                tested = site.build(&usual).await?;
            }
            let label = format!("the build that makes {target} first");
            let line = format!("{} && {}", shell_words::join(&command), site.line());
            judge(search, &target, &label, line, tested).await?;
        }
    }
    let writes = Vec::from_iter(
        search
            .survey
            .record
            .steps
            .iter()
            .flat_map(|step| &step.writes),
    );
    let is_shared = BTreeSet::from_iter(&writes).len() < writes.len();
    for race in 0..if is_shared { RACES } else { 1 } {
        let is_open = search.found_targets(ORDER).is_empty() && search.may_try(ORDER);
        if is_open
            && search.survey.tool == Some(RuleTool::Make)
            && (race < 2 || search.has_spare_time())
        {
            start_unbuilt(search.lab).await?;
            let own = site.spec.env.get("MAKEFLAGS").map_or("", |flags| flags);
            let flags = format!("{own} -j4").trim().to_owned();
            let tested = site
                .build(&RunSettings::with_env(&[("MAKEFLAGS", &flags)]))
                .await?;
            let line = format!("MAKEFLAGS={} {}", shell_words::quote(&flags), site.line());
            judge(search, "parallel", "a parallel build", line, tested).await?;
        }
    }
    Ok(())
}

async fn judge(
    search: &Search<'_>,
    target: &str,
    label: &str,
    line: String,
    tested: BuildOutcome,
) -> Result<(), Fault> {
    let mut trial = search
        .lab
        .plain_trial(label, tested, search.lab.site.preparation_line());
    trial.kind = TrialKind::Order;
    trial.tested_line.push(String::new());
    trial.changes.insert(target.to_owned(), line);
    search.record(search.lab.against(BUILT, CURRENT, trial).await?);
    Ok(())
}

/// The targets that read a generated file and do not wait for it, each with a command that makes it.
async fn reorderings(search: &Search<'_>) -> Result<Vec<(String, Vec<String>)>, Fault> {
    let (site, graph, mut found) = (search.lab.site, &search.graph, Vec::new());
    let command = &site.spec.command.0;
    let start = match &search.survey.ninja {
        Some((program, file)) => [name_of(program), "-C", folder_of(file), "-f", name_of(file)]
            .map(str::to_owned)
            .to_vec(),
        None if command.first().is_some_and(|it| RuleTool::of(it).is_some()) => {
            command[..1].to_vec()
        }
        None => return Ok(found),
    };
    if !search
        .survey
        .record
        .steps
        .iter()
        .flat_map(|step| &step.reads)
        .any(|it| graph.is_written(it))
    {
        return Ok(found);
    }
    // Before the first build there are no lists of headers, which would hide the fault.
    start_unbuilt(search.lab).await?;
    let sets = rules::ask(site, &search.survey).await;
    let Some(set) = sets.last().filter(|set| !set.is_serial) else {
        return Ok(found);
    };
    let used = || set.rules.iter().filter(|rule| rule.is_used);
    let order = rules::graph(used(), true);
    let mut blamed = BTreeSet::new();
    for made in used().filter(|rule| graph.is_written(&rule.target)) {
        let mut readers = BTreeSet::from_iter(graph.next(&made.target));
        let later = order.reach([&*made.target]);
        readers.retain(|it| order.is_written(it) && !later.contains(it) && *it != made.target);
        let is_early =
            |rule: &&BuildRule| readers.contains(&*rule.target) && site.trials.wants(&rule.target);
        // One reader is enough to show that a file comes too late.
        let early = (!readers.is_empty())
            .then(|| used().find(is_early))
            .flatten();
        if let Some(early) = early.filter(|rule| blamed.insert(&rule.target)) {
            let rest = if search.survey.ninja.is_some() {
                &[]
            } else {
                &command[1..]
            };
            found.push((
                early.target.clone(),
                [&start, &[early.name.clone()][..], rest].concat(),
            ));
        }
    }
    Ok(found)
}
