//! What the commands that add to a suite ask of it.

use super::actions::Action;
use super::file::{ScenarioSpec, StepSpec};
use super::rules::Rulebook;
use super::source::Sources;
use super::typed::FromNode;
use super::writing::inert;
use super::yaml::{Node, Numbers};
use super::{Error, Span, Suite};
use serde_json::{Value, json};
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum NoService {
    #[error("it has no service with `mcp:`")]
    None,
    #[error("pick a service with --service: {0}")]
    Which(String),
}

impl Suite {
    /// The suite at `path`, as it would be if its main file had this text.
    pub fn open_edited(path: &Path, text: String) -> Result<Self, Error> {
        let Self { sources, shown, .. } = Self::open(&path.to_string_lossy())?;
        let sources = Sources::new(sources.origin, &sources.main).with_main(text.into());
        Self::load(sources, &shown, Rulebook::TODAY)
    }

    /// A suite of one file, which is this value as JSON.
    pub fn of_value(name: &str, value: &Value) -> Result<Self, Error> {
        let files = [(name.to_owned(), format!("{value:#}").into_bytes())].into();
        Self::from_tree(files, name, Rulebook::TODAY)
    }

    /// The suite with one more step, at the end of this scenario, which is made if there is none.
    pub fn with_step(mut self, scenario: &str, step: Value) -> Self {
        let node = |value| Node::of(value, Span::default());
        let own = self
            .extension
            .as_mut()
            .map_or(&mut self.file, |own| &mut own.file);
        match own
            .scenarios
            .iter_mut()
            .find(|known| known.name.text() == scenario)
        {
            Some(known) => known.steps.push(StepSpec::from_node(node(&step))),
            None => {
                let new = json!({ "name": inert(scenario), "steps": [step] });
                own.scenarios.push(ScenarioSpec::from_node(node(&new)));
            }
        }
        self.asked = Some((scenario.to_owned(), step));
        self
    }

    /// The one that is named, or else the only one.
    pub fn mcp_service(&self, named: Option<&str>) -> Result<String, NoService> {
        let services = self
            .file
            .services
            .iter()
            .filter(|one| one.value.whole.get("mcp").is_some());
        let names = Vec::from_iter(services.map(|one| &*one.name));
        match (named, &names[..]) {
            (_, []) => Err(NoService::None),
            (Some(name), _) if names.contains(&name) => Ok(name.to_owned()),
            (None, [only]) => Ok((*only).to_owned()),
            _ => Err(NoService::Which(names.join(", "))),
        }
    }

    /// The arguments of its last call of this tool that must succeed, with their expressions as they stand.
    pub fn arguments_of(&self, tool: &str) -> Option<Value> {
        let scenarios = self.layers().flat_map(|file| &file.scenarios);
        let succeeds = |step: &&StepSpec| {
            step.expect.as_ref().is_none_or(|expect| {
                expect.get("error").is_none()
                    && expect
                        .get("isError")
                        .is_none_or(|flag| flag.text() == "false")
            })
        };
        let steps = scenarios
            .flat_map(|scenario| &scenario.steps)
            .filter(succeeds);
        let mut calls = steps.filter_map(|step| step.request_of(Action::Mcp));
        let call = calls.rfind(|call| call.get("tool").is_some_and(|name| name.text() == tool))?;
        Some(call.get("args")?.value(Numbers::Json))
    }
}
