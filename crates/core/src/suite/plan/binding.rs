//! Binds each name in an expression to what it stands for at that point of the plan.

use super::planner::Planner;
use super::step::Named;
use crate::suite::Span;
use crate::suite::cel::Reference;
use crate::suite::error::Problem;
use crate::suite::template::{Provenance, Template};
use serde_json::Value;
use std::collections::BTreeMap;

pub(super) const ROOTS: &[&str] = &[
    "vars",
    "matrix",
    "data",
    "secrets",
    "env",
    "steps",
    "args",
    "item",
    "result",
    "work",
    "nonce",
    "ports",
    "suite",
    "services",
    "recorders",
    "os",
    "cwd",
    "lane",
    "tools",
    "pathsep",
    "caches",
    "state",
    "move",
];

pub(super) enum Bound {
    Whole(Template),
    /// None for a key that `has` will find missing.
    Key(Option<(String, Template)>),
}

type Members = Vec<(String, Template)>;

/// Values that the lane gets when it runs.
fn context<'n>(root: &'static str, names: impl IntoIterator<Item = &'n str>) -> Members {
    let member = |name: &str| {
        (
            name.to_owned(),
            Template::Context(root, Some(name.to_owned())),
        )
    };
    names.into_iter().map(member).collect()
}

fn literals<'v>(map: impl IntoIterator<Item = (&'v String, &'v Value)>) -> Members {
    let members = map.into_iter();
    members
        .map(|(key, value)| (key.clone(), value.clone().into()))
        .collect()
}

fn outside(root: &str, place: &str, span: Span) -> Problem {
    span.problem(format!("`{root}` exists only {place}"))
}

impl Planner<'_> {
    pub fn step(&self, id: &str, span: Span) -> Result<Named, Problem> {
        let found = self.ids.iter().rev().find_map(|ids| ids.get(id)).cloned();
        found.ok_or_else(|| {
            let problem = span.problem(format!("no earlier step has the id `{id}`"));
            let is_anothers = || (self.plan.steps.iter()).any(|step| step.id.as_deref() == Some(id) && self.plan.phases.get(step.phase).is_some_and(|phase| phase.part.is_some()));
            match self.is_isolated && is_anothers() {
                true => problem.help("with `isolate: scenario`, a scenario sees only its own steps and those of `setup`"),
                false => problem.suggest(id, self.ids.iter().flatten().map(|(id, _)| id.as_str())),
            }
        })
    }

    /// `is_tested` if the expression asks with `has` whether this exists.
    pub(super) fn bind(
        &mut self,
        reference: &Reference,
        is_tested: bool,
        span: Span,
    ) -> Result<Bound, Problem> {
        let (root, key) = (reference.root.as_str(), reference.key.as_deref());
        if let Some(whole) = self.whole(root, key, span)? {
            return Ok(Bound::Whole(whole));
        }
        let members = self.members(root, key, is_tested, span)?;
        let Some(key) = key else {
            return Ok(Bound::Whole(Template::Map(members)));
        };
        match members.iter().find(|(name, _)| name == key) {
            None if !is_tested => Err(span
                .problem(format!("`{root}.{key}` is not defined"))
                .suggest(key, members.iter().map(|(name, _)| name.as_str()))),
            member => Ok(Bound::Key(member.cloned())),
        }
    }

    /// What a name stands for, if its keys are not known one by one.
    fn whole(
        &mut self,
        root: &str,
        key: Option<&str>,
        span: Span,
    ) -> Result<Option<Template>, Problem> {
        let lanes_own = ["work", "nonce", "cwd", "lane"]
            .into_iter()
            .find(|own| *own == root);
        Ok(Some(match root {
            _ if let Some(root) = lanes_own => Template::Context(root, None),
            "os" => Value::from(self.inputs.os).into(),
            "pathsep" => Value::from(if self.inputs.os == "windows" {
                ";"
            } else {
                ":"
            })
            .into(),
            "item" => (self.item.clone()).ok_or_else(|| outside(root, "with `each`", span))?,
            "result"
                if key.is_none()
                    && let Some(shape) = &self.result =>
            {
                Template::Result(None, shape.provenance)
            }
            _ if ROOTS.contains(&root) => return Ok(None),
            _ => return self.value_of(root, span),
        }))
    }

    /// The keys of a name. It may give only the one that is asked for.
    fn members(
        &mut self,
        root: &str,
        key: Option<&str>,
        is_tested: bool,
        span: Span,
    ) -> Result<Members, Problem> {
        let (suite, file) = (self.suite, &self.suite.file);
        Ok(match (root, key) {
            ("state" | "move", _) => {
                let own = if root == "state" {
                    &self.state
                } else {
                    &self.current_move
                };
                let place = "in a model's steps; `state` also in a move's `if`, `each` and `next`";
                let own = own.as_ref().ok_or_else(|| outside(root, place, span))?;
                literals(
                    own.literal()
                        .and_then(Value::as_object)
                        .into_iter()
                        .flatten(),
                )
            }
            ("result", _) => {
                let known = self.result.as_ref().zip(key);
                let (shape, key) =
                    known.ok_or_else(|| outside(root, "in a step's checks", span))?;
                if !shape.has(key) {
                    let problem = span.problem(format!("this step's result has no `{key}`"));
                    return Err(problem.suggest(key, shape.names()));
                }
                self.checked.extend((!is_tested).then(|| key.to_owned()));
                vec![(
                    key.to_owned(),
                    Template::Result(Some(key.to_owned()), shape.provenance),
                )]
            }
            ("ports", Some(key)) => {
                self.plan.ports.insert(key.to_owned());
                context("ports", [key])
            }
            ("ports", None) => return Err(span.problem("name a port, as in `ports.web`")),
            ("env", Some(key)) => context("env", [key]),
            ("env", None) => return Err(span.problem("name a variable, as in `env.PORT`")),
            ("steps", Some(key)) => match self.step(key, span) {
                Err(_) if is_tested => Vec::new(),
                named => vec![(key.to_owned(), named?.result)],
            },
            ("steps", None) => {
                let visible = self
                    .ids
                    .iter()
                    .flatten()
                    .map(|(id, named)| (id.clone(), named.result.clone()));
                BTreeMap::from_iter(visible).into_iter().collect()
            }
            ("vars", _) => self.vars.clone(),
            ("args", _) => (self.args.clone()).ok_or_else(|| outside(root, "in a group", span))?,
            ("matrix", _) => literals(self.inputs.matrix),
            ("data", _) => {
                let shared = |value: &std::sync::Arc<Value>| {
                    Template::Literal(value.clone(), Provenance::default())
                };
                (suite.data.iter())
                    .map(|(key, value)| (key.clone(), shared(value)))
                    .collect()
            }
            ("secrets", _) => {
                let read = suite
                    .secrets()
                    .filter(|name| key.is_none_or(|key| key == *name));
                self.plan.secrets.extend(read.map(str::to_owned));
                context("secrets", suite.secrets())
            }
            ("caches", _) => context("caches", self.plan.caches.iter().map(String::as_str)),
            ("suite", _) => context("suite", ["dir", "name"]),
            ("tools", _) => context("tools", file.requires.names()),
            ("services", _) => context("services", file.services.names()),
            ("recorders", _) => context("recorders", file.recorders.names()),
            _ => {
                let problem = span.problem(format!("unknown name `{root}`"));
                return Err(problem.suggest(root, ROOTS.iter().copied().chain(self.names_at(span))));
            }
        })
    }
}
