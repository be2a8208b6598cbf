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
    let earlier = |index| Some((&seen.plan.steps[index], seen.scope.result(index)?));
    let all = read
        .into_iter()
        .filter_map(earlier)
        .chain([(seen.step, result)]);
    let listings = Vec::from_iter(all.filter_map(|(step, it)| Some((step, listing(step, it)?))));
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
    let rewritten = |path: &String| {
        (times_before.get(path)? != times.get(path)?).then_some("same bytes, another time")
    };
    let lines_by = |how: &dyn Fn(&String) -> Option<&'static str>| {
        let line = |path: &&String| Some(format!("\n  {}: {path}", how(path)?));
        Some(Vec::from_iter(paths.iter().filter_map(line))).filter(|lines| !lines.is_empty())
    };
    let mut lines = lines_by(&change).or_else(|| lines_by(&rewritten))?;
    if lines.len() > NAMED {
        let more = lines.split_off(NAMED).len();
        lines.push(format!("\n  and {more} more"));
    }
    let name = first.id.as_ref().unwrap_or(&first.label);
    Some(format!("against `{name}`:{}", lines.concat()))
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
