//! Plans `let`: names for values, which expressions read with nothing before them.

use super::binding::ROOTS;
use super::expect::has_key;
use super::planner::{Ids, Planner};
use super::whole::Flow;
use crate::suite::Span;
use crate::suite::actions::Action;
use crate::suite::cel::Program;
use crate::suite::error::Problem;
use crate::suite::extends::Layer;
use crate::suite::file::{SuiteFile, Values};
use crate::suite::template::{Expression, Template};
use crate::suite::typed::Keyed;
use crate::suite::yaml::{Node, Numbers};
use std::mem::{replace, take};
use std::sync::Arc;

/// For the names of the top level that are worked out within one another.
const MAX_NESTING: usize = 32;

/// A name of a group, a scenario or a `let` step.
pub(super) struct LetName {
    layer: Layer,
    name: String,
    value: Template,
}

impl<'a> Planner<'a> {
    pub(super) fn define_names(
        &mut self,
        names: &Values,
        flow: &mut Vec<Flow>,
    ) -> Result<(), Problem> {
        for Keyed { name, span, value } in names.iter() {
            self.check_name(name, *span)?;
            let layer = self.suite.layer(*span);
            if self.names[self.names_of_setup..]
                .iter()
                .any(|own| own.layer == layer && own.name == *name)
            {
                return Err(span.problem(format!(
                    "an earlier `let` here already has the name `{name}`"
                )));
            }
            let value = self.settled(value, format!("let {name}"), flow)?;
            self.names.push(LetName {
                layer,
                name: name.clone(),
                value,
            });
        }
        Ok(())
    }

    pub(super) fn check_name(&self, name: &str, span: Span) -> Result<(), Problem> {
        let program = Program::compile(name, self.plan.rules.precision());
        match program.is_ok_and(|program| program.path.as_deref() == Some(&[name.to_owned()])) {
            true if ROOTS.contains(&name) => {
                Err(span.problem(format!("`{name}` already has a meaning in expressions")))
            }
            true => Ok(()),
            false => Err(span
                .problem(format!("an expression cannot read the name `{name}`"))
                .help("use letters, digits and _, and no word of CEL's own")),
        }
    }

    /// A value as it is at this point. One that reads results or services gets a step of its own,
    /// so that it is worked out once, and a later restart cannot change it.
    pub(super) fn settled(
        &mut self,
        node: &Node,
        label: String,
        flow: &mut Vec<Flow>,
    ) -> Result<Template, Problem> {
        let value = self.template(node, Numbers::Spelled)?;
        // It may be one half of a check.
        let value = self.refusing_empty(value, &Default::default());
        self.settle(value, node.span, &label, flow)
    }

    fn settle(
        &mut self,
        value: Template,
        span: Span,
        label: &str,
        flow: &mut Vec<Flow>,
    ) -> Result<Template, Problem> {
        // What a step gives is only ever data, so operators stay in the plan.
        let has_operators = has_key(&value, &|key| key.starts_with('$'));
        let mut part = |part: &Template| self.settle(part.clone(), span, label, flow);
        match &value {
            Template::List(items) if has_operators => {
                return items
                    .iter()
                    .map(part)
                    .collect::<Result<_, _>>()
                    .map(Template::List);
            }
            Template::Map(pairs) if has_operators => {
                let pairs = pairs
                    .iter()
                    .map(|(key, value)| Ok((key.clone(), part(value)?)));
                return pairs.collect::<Result<_, _>>().map(Template::Map);
            }
            _ => {}
        }
        let mut changes = value.reads_context("services");
        value.each_step(&mut |_| changes = true);
        if !changes {
            return Ok(value);
        }
        let mut step = self.blank(Action::Value, value, span);
        step.label = label.to_owned();
        let provenance = step.provenance();
        let result = Template::Step(self.push(step, flow), provenance);
        let program = Program::compile("steps.value", self.plan.rules.precision());
        Ok(Template::Expression(Arc::new(Expression {
            program: Arc::new(program.map_err(|cause| span.problem(cause))?),
            variables: vec![("steps".to_owned(), result)],
            shows_hidden_errors: true,
            is_built_in: true,
        })))
    }

    /// The names that an expression at `span` can read.
    pub(super) fn names_at(&self, span: Span) -> impl Iterator<Item = &str> {
        let layer = self.suite.layer(span);
        let near = self.names.iter().filter(move |own| own.layer == layer);
        near.map(|own| &*own.name)
            .chain(self.top(layer).r#let.names())
    }

    fn top(&self, layer: Layer) -> &'a SuiteFile {
        match &self.suite.extension {
            Some(own) if layer == Layer::Extension => &own.file,
            _ => &self.suite.file,
        }
    }

    /// What a name stands for. One of the top level is worked out when it is first read, so a lane
    /// pays nothing for those that it does not use.
    pub(super) fn value_of(&mut self, name: &str, span: Span) -> Result<Option<Template>, Problem> {
        let layer = self.suite.layer(span);
        if let Some(own) = self
            .names
            .iter()
            .rfind(|own| own.layer == layer && own.name == name)
        {
            return Ok(Some(own.value.clone()));
        }
        let Some(entry) = self.top(layer).r#let.find(name) else {
            return Ok(None);
        };
        if let Some(known) = self.top_names.get(&entry.span) {
            return Ok(Some(known.clone()));
        }
        if self.open_names.contains(&entry.span) || self.open_names.len() >= MAX_NESTING {
            return Err(span.problem(format!(
                "`{name}` reads itself, or names nest more than {MAX_NESTING} deep"
            )));
        }
        // It means the same wherever it is read.
        self.open_names.push(entry.span);
        let steps = (
            replace(&mut self.ids, vec![Ids::new()]),
            self.result.take(),
            take(&mut self.names),
        );
        let given = [&mut self.item, &mut self.state, &mut self.current_move].map(Option::take);
        let args = self.args.take();
        let value = self.template(&entry.value, Numbers::Spelled);
        ((self.ids, self.result, self.names), self.args) = (steps, args);
        [self.item, self.state, self.current_move] = given;
        self.open_names.pop();
        Ok(Some(
            self.top_names.entry(entry.span).or_insert(value?).clone(),
        ))
    }
}
