//! What changed between two runs. Ports, PIDs, nonces and work folders change every time, and do not count.

use super::sheet::Sheet;
use super::sheets;
use crate::bundle::lane::{Facts, Lane};
use crate::bundles::Bundles;
use crate::evidence::Exception;
use crate::journal::json::{parse_deep, stringify};
use crate::journal::{differences, excerpt};
use crate::judge::surface::{self, Surface};
use crate::judge::varying::mask_lane_values;
use crate::suite::actions::mcp::Listing;
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, HashSet};

/// A change in time counts from this factor and this many seconds on.
const NOTICEABLE: (f64, f64) = (1.5, 0.5);

#[derive(Debug, Serialize)]
pub struct Diff {
    /// The worst first.
    pub surface: Vec<SurfaceChange>,
    pub changes: Vec<ChangedField>,
    /// The seconds of all lanes, before and after.
    pub elapsed: [f64; 2],
    /// The exceptions that lie on either side. Only a policy says whether they count.
    pub exceptions: Vec<Exception>,
}

#[derive(Debug, Serialize)]
pub struct ChangedField {
    pub lane: String,
    /// A dotted path, such as `tools.java` or `mcp.notes.tools.add.inputSchema.required[1]`.
    pub what: String,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

/// A change to what a server offers.
#[derive(Debug, Serialize)]
pub struct SurfaceChange {
    pub lane: String,
    pub service: String,
    #[serde(flatten)]
    pub change: surface::Change,
}

fn surfaces(lane: &Lane) -> BTreeMap<String, Surface> {
    let Some(facts) = &lane.facts else {
        return BTreeMap::new();
    };
    let mcp: Value = parse_deep(facts.mcp.as_bytes()).unwrap_or_default();
    let mut all: BTreeMap<String, Surface> =
        parse_deep(facts.surfaces.as_bytes()).unwrap_or_default();
    for (service, surface) in &mut all {
        let tools = mcp[service]["tools"]
            .as_object()
            .into_iter()
            .flat_map(Map::values);
        surface.set(Listing::Tools, tools.cloned().collect());
        *surface = surface.with_lane_values_masked(&facts.begin.context);
    }
    // A service that never opened a session has not lost what it offers.
    all.retain(|_, surface| !surface.capabilities.is_null());
    all
}

fn by_name(pairs: impl Iterator<Item = (impl Ord + Serialize, impl Serialize)>) -> Value {
    json!(pairs.collect::<BTreeMap<_, _>>())
}

/// All that is compared of a lane, but its times.
fn outline(lane: &Lane) -> Value {
    let Some(Facts {
        begin,
        evaluation,
        tools,
        subject,
        mcp,
        ..
    }) = &lane.facts
    else {
        return json!({ "status": lane.status });
    };
    let mut mcp: Value = serde_json::from_str(mcp).unwrap_or_default();
    mask_lane_values(&mut mcp, &begin.context);
    for service in mcp
        .as_object_mut()
        .into_iter()
        .flat_map(Map::values_mut)
        .filter_map(Value::as_object_mut)
    {
        // Lists of names would shift with each tool that is added; `tools` says it better.
        service.remove("coverage");
    }
    let mut files = Map::new();
    for file in subject {
        let name = if files.contains_key(&file.name) {
            format!("{} ({})", file.name, files.len() + 1)
        } else {
            file.name.clone()
        };
        files.insert(
            name,
            format!(
                "{}{}",
                file.sha256,
                if file.reference { " (reference)" } else { "" }
            )
            .into(),
        );
    }
    let explorations = || evaluation.explorations.iter();
    let explored = Vec::from_iter(explorations().map(|one| {
        let tried = by_name(one.coverage.iter().map(|unit| (&unit.unit, unit.tried)));
        let name = format!("{}: {}", one.scenario, one.label);
        (name, json!({ "seed": one.seed, "tried": tried }))
    }));
    json!({
        "status": lane.status,
        "scenarios": by_name(evaluation.scenarios.iter().map(|scenario| (&scenario.name, scenario.status))),
        "findings": by_name(explorations().flat_map(|one| &one.findings).map(|finding| (&finding.name, finding.status))),
        "explored": by_name(explored.iter().map(|(name, coverage)| (name, coverage))),
        "witnesses": by_name(evaluation.witnesses.iter().map(|witness| (&witness.name, &witness.caught_by))),
        "waivers": by_name(evaluation.waivers.iter().map(|waiver| (&waiver.rule, &waiver.reason))),
        "warnings": by_name(evaluation.warnings.iter().map(|warning| (warning.name(), "given"))),
        "subject": files,
        "tools": tools,
        "mcp": mcp,
        "suite": begin.suite.sha256,
        "vars": begin.vars,
        "commit": sheets::commit(begin.commit.as_ref()),
        "platform": begin.platform,
        "proofmark": begin.proofmark,
    })
}

/// The latest run of each lane, by title, and by platform too if `with_platform`.
fn keyed(lanes: &[Lane], with_platform: bool) -> BTreeMap<String, &Lane> {
    let mut lanes: Vec<&Lane> = lanes.iter().collect();
    lanes.sort_by_key(|lane| lane.facts.as_ref().map(|facts| &facts.begin.started));
    let key = |lane: &Lane| match lane
        .facts
        .as_ref()
        .filter(|_| with_platform)
        .map(|facts| &facts.begin.platform)
    {
        Some(platform) => format!("{} ({} {})", lane.title(), platform.os, platform.arch),
        None => lane.title(),
    };
    lanes.into_iter().map(|lane| (key(lane), lane)).collect()
}

fn times(lane: &Lane) -> BTreeMap<String, f64> {
    let evaluation = lane.facts.as_ref().map(|facts| &facts.evaluation);
    let scenarios = evaluation
        .into_iter()
        .flat_map(|evaluation| &evaluation.scenarios);
    let ran =
        scenarios.filter(|scenario| scenario.status != crate::journal::ScenarioStatus::NotRun);
    let ran = ran.map(|scenario| (format!("seconds.{}", scenario.name), scenario.elapsed));
    ran.chain(evaluation.map(|evaluation| ("seconds".to_owned(), evaluation.elapsed)))
        .collect()
}

impl Diff {
    pub fn of(before: &Bundles, after: &Bundles) -> Self {
        let signed = before.exceptions.iter().chain(&after.exceptions);
        let exceptions = signed.map(|signed| signed.exception.clone()).collect();
        let (before, after) = (&before.lanes[..], &after.lanes[..]);
        let with_platform = [before, after]
            .iter()
            .any(|lanes| keyed(lanes, true).len() > keyed(lanes, false).len());
        let (before, mut after) = (keyed(before, with_platform), keyed(after, with_platform));
        let total = |lanes: &BTreeMap<String, &Lane>| {
            lanes
                .values()
                .filter_map(|lane| lane.facts.as_ref())
                .map(|facts| facts.evaluation.elapsed)
                .sum()
        };
        let elapsed = [total(&before), total(&after)];
        // Two single lanes are compared whatever their names.
        let only = (before.len() == 1 && after.len() == 1)
            .then(|| after.keys().next().cloned())
            .flatten();
        let (mut changes, mut surface) = (Vec::new(), Vec::new());
        let mut add = |lane: &str, what, before, after| {
            changes.push(ChangedField {
                lane: lane.to_owned(),
                what,
                before,
                after,
            })
        };
        for (title, old) in &before {
            let Some(new) = after.remove(only.as_ref().unwrap_or(title)) else {
                add(title, "status".to_owned(), Some(json!(old.status)), None);
                continue;
            };
            if old.title() != new.title() {
                add(
                    title,
                    "lane".to_owned(),
                    Some(old.title().into()),
                    Some(new.title().into()),
                );
            }
            for found in differences(&outline(old), &outline(new)) {
                add(title, found.path, found.left.cloned(), found.right.cloned());
            }
            let offered = surfaces(new);
            for (service, old) in surfaces(old) {
                let found = offered
                    .get(&service)
                    .into_iter()
                    .flat_map(|new| new.changes_since(&old));
                surface.extend(found.map(|change| SurfaceChange {
                    lane: title.clone(),
                    service: service.clone(),
                    change,
                }));
            }
            let new_times = times(new);
            for (what, old) in times(old) {
                let is_noticeable = |new: &&f64| {
                    new.max(old) >= new.min(old) * NOTICEABLE.0
                        && (**new - old).abs() >= NOTICEABLE.1
                };
                if let Some(new) = new_times.get(&what).filter(is_noticeable) {
                    add(title, what, Some(json!(old)), Some(json!(new)));
                }
            }
        }
        for (title, new) in after {
            add(&title, "status".to_owned(), None, Some(json!(new.status)));
        }
        surface.sort_by_key(|one: &SurfaceChange| one.change.class);
        Self {
            surface,
            changes,
            elapsed,
            exceptions,
        }
    }

    pub fn sheet(&self) -> Sheet {
        let [before, after] = self.elapsed;
        // The surface says better what has become of a tool.
        let said = self
            .surface
            .iter()
            .map(|one| (&one.lane, format!("mcp.{}.tools.", one.service)));
        let said = HashSet::<_>::from_iter(said);
        let is_of_a_tool = |ChangedField { lane, what, .. }: &&ChangedField| {
            let mut starts = what
                .match_indices(".tools.")
                .map(|(at, found)| &what[..at + found.len()]);
            starts.any(|start| said.contains(&(lane, start.to_owned())))
        };
        let others = Vec::from_iter(self.changes.iter().filter(|change| !is_of_a_tool(change)));
        let count = match self.surface.len() + others.len() {
            0 => "no changes".to_owned(),
            1 => "1 change".to_owned(),
            count => format!("{count} changes"),
        };
        let mut sheet = Sheet {
            verdict: format!("{count}; {before:.1}s before, {after:.1}s after"),
            ..Sheet::default()
        };
        let show = |value: &Option<Value>| {
            value
                .as_ref()
                .map_or("(none)".to_owned(), |value| excerpt(&stringify(value), 80))
        };
        let row = |change: &ChangedField| {
            vec![
                change.lane.clone(),
                change.what.clone(),
                show(&change.before),
                show(&change.after),
            ]
        };
        let classed = self.surface.iter().map(
            |SurfaceChange {
                 lane,
                 service,
                 change,
             }| {
                vec![
                    change.class.name().to_owned(),
                    lane.clone(),
                    format!("{service}: {}", change.what),
                    change.how.to_string(),
                ]
            },
        );
        sheet.table(&["class", "lane", "what", "how"], classed);
        sheet.table(
            &["lane", "what", "before", "after"],
            others.into_iter().map(row),
        );
        let exception =
            |Exception {
                 suite,
                 lane,
                 run,
                 reason,
                 ..
             }: &Exception| { format!("{suite}/{lane} in the run {run}: {reason}") };
        sheet.notes("exception", self.exceptions.iter().map(exception));
        sheet
    }
}
