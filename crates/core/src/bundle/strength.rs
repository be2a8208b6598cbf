//! The strength of a stored lane: its score, and the changes that its suite did not notice.

use super::folder::{Flaw, Folder};
use super::lane::{Facts, Lane};
use super::score::Score;
use crate::journal::file;
use crate::judge::strength::{Key, Measurement, Mutant, Mutation};
use crate::judge::varying::mask_lane_values;
use crate::suite::writing::flow;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Debug, Clone, Serialize)]
pub struct Survivor {
    pub lane: String,
    pub scenario: String,
    /// The step's id, or else its name.
    pub step: String,
    pub tool: Option<String>,
    pub path: String,
    pub change: Mutation,
    pub file: String,
    pub line: u32,
    /// In YAML.
    pub expect: String,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Strength {
    pub lane: String,
    #[serde(flatten)]
    pub score: Score,
    pub scenarios: BTreeMap<String, Score>,
    pub tools: BTreeMap<String, Score>,
    #[serde(skip)]
    pub survivors: Vec<Survivor>,
}

impl Strength {
    pub fn of(lane: &Lane, facts: &Facts) -> Result<Self, Flaw> {
        let (plan, folder) = (&facts.planned.plan, Folder::list(&lane.files)?);
        let mut measurement = Measurement::new(plan.clone());
        for entry in file::read(folder.reader(file::NAME)?) {
            measurement.observe(entry.map_err(|error| Flaw::unreadable(file::NAME, error))?);
        }
        let mut strength = Self {
            lane: lane.title(),
            ..Self::default()
        };
        let mut places = BTreeMap::new();
        for mutant in measurement.finish() {
            let step = &plan.steps[mutant.step];
            let scenario = &plan.phases[step.phase].name;
            let of_tool = mutant
                .tool
                .clone()
                .map(|tool| strength.tools.entry(tool).or_default());
            let scores = [
                &mut strength.score,
                strength.scenarios.entry(scenario.clone()).or_default(),
            ];
            scores
                .into_iter()
                .chain(of_tool)
                .for_each(|score| score.add(1, mutant.is_caught.into()));
            if !mutant.is_caught {
                let span = step.node_span;
                let place = places
                    .entry((span.file, span.line))
                    .or_insert_with(|| facts.planned.suite.suite.place(span));
                strength.survivors.push(Survivor {
                    lane: strength.lane.clone(),
                    scenario: scenario.clone(),
                    step: step.id.clone().unwrap_or_else(|| step.label.clone()),
                    expect: expect(&mutant, facts),
                    file: place.file.clone(),
                    line: place.line,
                    tool: mutant.tool,
                    path: mutant.path,
                    change: mutant.change,
                });
            }
        }
        Ok(strength)
    }
}

/// A suggested `expect` that the real reply meets and the changed one does not.
fn expect(mutant: &Mutant, facts: &Facts) -> String {
    let mut value = mutant.value.clone();
    mask_lane_values(&mut value, &facts.begin.context);
    let mut pattern = match value {
        Value::Array(items) if !items.is_empty() => json!({ "$some": any_like(&items[0]) }),
        Value::String(text) if text.len() > 200 => {
            let start = text
                .lines()
                .find(|line| !line.trim().is_empty())
                .unwrap_or(&text);
            json!({ "$contains": start.chars().take(80).collect::<String>() })
        }
        value => value,
    };
    let (part, keys) = &mutant.place;
    let outer = part.split(['.', '[', ']']).filter(|name| !name.is_empty());
    let outer = outer.map(|name| {
        name.parse()
            .map_or_else(|_| Key::Name(name.to_owned()), Key::Place)
    });
    for key in Vec::from_iter(outer).iter().chain(keys).rev() {
        pattern = match key {
            Key::Name(name) => json!({ name: pattern }),
            Key::Place(_) => json!({ "$some": pattern }),
        };
    }
    crate::suite::writing::with_lane_values(&flow(&pattern))
}

/// An item's first plain field, which is enough to show that the list is not empty.
fn any_like(item: &Value) -> Value {
    let Some(fields) = item.as_object() else {
        return item.clone();
    };
    let is_plain = |(name, value): &(&String, &Value)| {
        !value.is_array() && !value.is_object() && !crate::judge::varying::by_nature(name, value)
    };
    fields
        .iter()
        .find(is_plain)
        .map(|(name, value)| (name, value.clone()))
        .into_iter()
        .collect()
}

/// Gives each lane of this suite that passed its score. One that cannot be read has none, which meets no policy.
pub fn measure(lanes: &mut [Lane], suite: &str) {
    for lane in lanes {
        let facts = lane
            .accepted()
            .filter(|facts| facts.begin.suite.name == suite && facts.strength.is_none());
        let strength = facts.and_then(|facts| Strength::of(lane, facts).ok());
        if let Some((facts, strength)) = lane.facts.as_mut().zip(strength) {
            facts.strength = Some(strength.score);
        }
    }
}
