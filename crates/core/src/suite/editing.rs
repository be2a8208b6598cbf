//! What the commands that add to a suite ask of it.

use super::rules::Rulebook;
use super::source::{Origin, Sources};
use super::yaml::{Node, Numbers};
use super::{Error, Suite};
use serde_json::Value;
use std::path::Path;

#[derive(Debug, thiserror::Error)]
pub enum NoService {
    #[error("it has no service with `mcp:`")]
    None,
    #[error("pick a service with --service: {0}")]
    Which(String),
    #[error(
        "it extends a built-in suite, so it has no steps of its own; give a command or a --url"
    )]
    Extends,
}

impl Suite {
    /// The suite at `path`, as it would be if its main file had this text.
    pub fn open_edited(path: &Path, text: String) -> Result<Self, Error> {
        let Self { sources, shown, .. } = Self::open(&path.to_string_lossy())?;
        let sources = Sources::new(sources.origin, &sources.main).with_main(text.into());
        Self::load(sources, &shown, Rulebook::TODAY)
    }

    pub fn of_text(name: &str, text: String) -> Result<Self, Error> {
        let files = [(name.to_owned(), text.into_bytes())].into();
        Self::load(
            Sources::new(Origin::Memory(files, String::new()), name),
            "",
            Rulebook::TODAY,
        )
    }

    /// The one that is named, or else the only one.
    pub fn mcp_service(&self, named: Option<&str>) -> Result<String, NoService> {
        let services = self.root.pairs_of("services").iter();
        let names = Vec::from_iter(
            services
                .filter(|pair| pair.value.get("mcp").is_some())
                .map(|pair| &*pair.key),
        );
        match (named, &names[..]) {
            _ if self.root.get("extends").is_some() => Err(NoService::Extends),
            (_, []) => Err(NoService::None),
            (Some(name), _) if names.contains(&name) => Ok(name.to_owned()),
            (None, [only]) => Ok((*only).to_owned()),
            _ => Err(NoService::Which(names.join(", "))),
        }
    }

    /// The arguments of its last call of this tool that must succeed, with their expressions as they stand.
    pub fn arguments_of(&self, tool: &str) -> Option<Value> {
        let steps = self
            .root
            .items_of("scenarios")
            .iter()
            .flat_map(|scenario| scenario.items_of("steps"));
        let succeeds = |step: &&Node| {
            step.get("expect").is_none_or(|expect| {
                expect.get("error").is_none()
                    && expect
                        .get("isError")
                        .is_none_or(|flag| flag.text() == "false")
            })
        };
        let mut calls = steps.filter(succeeds).filter_map(|step| step.get("mcp"));
        let call = calls.rfind(|call| call.get("tool").is_some_and(|name| name.text() == tool))?;
        Some(call.get("args")?.value(Numbers::Json))
    }
}
