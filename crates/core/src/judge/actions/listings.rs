//! Checks that compare two listings of files: which files differ, and whether there are any.

use super::judging::{Judging, Seen};
use crate::suite::actions::{Action, with_action};
use crate::suite::plan::Step;
use crate::suite::template::ResultRead;
use serde_json::{Map, Value};
use std::collections::BTreeSet;

const NAMED: usize = 20;
/// The fields of a result that stand for its listing.
const LISTED: [&str; 4] = ["files", "modified_ms", "outputs", "digest"];

fn listing<'r>(step: &Step, result: &'r Value) -> Option<(&'r Map<String, Value>, &'r Value)> {
    let files = with_action!(step.action, A => A::listing(result))?;
    Some((files.as_object()?, &result["modified_ms"]))
}

/// Compares the last two listings among the step's own result and those that it reads.
pub(super) fn mismatch(seen: Seen<'_>, result: &Value) -> Option<String> {
    let mut read = BTreeSet::new();
    seen.step.each_needed(&mut |index| read.extend([index]));
    let earlier = read
        .into_iter()
        .filter_map(|index| Some((&seen.plan.steps[index], seen.scope.result(index)?)));
    let all = earlier.chain([(seen.step, result)]);
    let listings: Vec<_> = all
        .filter_map(|(step, result)| Some((step, listing(step, result)?)))
        .collect();
    let [.., (first, (before, times_before)), (_, (after, times))] = listings[..] else {
        return None;
    };
    let change = |path: &String| match (before.get(path), after.get(path)) {
        (None, _) => Some("added"),
        (_, None) => Some("removed"),
        (old, new) if old != new => Some("changed"),
        _ => None,
    };
    let paths: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let mut lines: Vec<_> = paths
        .iter()
        .filter_map(|path| Some((change(path)?, path)))
        .collect();
    if lines.is_empty() {
        let rewritten = paths.iter().filter(|path| {
            times_before
                .get(path)
                .zip(times.get(path))
                .is_some_and(|(a, b)| a != b)
        });
        lines = rewritten
            .map(|path| ("same bytes, another time", path))
            .collect();
    }
    let more = lines
        .len()
        .checked_sub(NAMED + 1)
        .map(|more| format!("\n  and {} more", more + 1));
    let named: String = lines
        .iter()
        .take(NAMED)
        .map(|(how, path)| format!("\n  {how}: {path}"))
        .chain(more)
        .collect();
    (!lines.is_empty()).then(|| {
        format!(
            "against `{}`:{named}",
            first.id.as_ref().unwrap_or(&first.label)
        )
    })
}

/// Whether the step's checks hold one listing against another, and none of them has a file.
pub(super) fn compares_only_empty_ones(seen: Seen<'_>, result: &Value) -> bool {
    let (step, mut read) = (seen.step, BTreeSet::new());
    if listing(step, result).is_some_and(|(files, _)| !files.is_empty()) {
        return false;
    }
    let mut note = |one: ResultRead<'_>| {
        if one.field.is_none_or(|field| LISTED.contains(&field)) {
            read.insert(one.step);
        }
    };
    step.each_checked(&mut note);
    if step.action == Action::Value && !step.checks.is_empty() {
        step.request.each_result_read(&mut note);
    }
    let listings = Vec::from_iter(read.into_iter().filter_map(|index| match index {
        Some(index) => listing(&seen.plan.steps[index], seen.scope.result(index)?),
        None => listing(step, result),
    }));
    listings.len() > 1 && listings.iter().all(|(files, _)| files.is_empty())
}
