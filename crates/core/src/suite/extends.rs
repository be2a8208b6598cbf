//! `extends`: a file that sets up a built-in suite, and adds to it.

use super::error::Problem;
use super::file::{SuiteFile, Values};
use super::loading::once;
use super::source::{self, BUILT_IN};
use super::typed::{Keyed, KeyedMap, Spelled};
use super::yaml::{Kind, Node, Numbers};
use super::{Span, Suite, rules, schema};
use serde_json::Value;
use std::mem::take;

#[derive(Debug)]
pub(super) struct Extension {
    /// The keys that are planned beside the built-in suite's own: steps, scenarios, `let`, and the
    /// lists that may be expressions.
    pub file: SuiteFile,
    /// The files before this one, but for the main file, are the built-in suite's.
    first_own_file: u32,
}

/// Each layer has its own groups, `let` and step ids, so that a later release of a built-in suite
/// cannot clash with a file that extends it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Layer {
    /// The built-in suite, or the whole of a suite that extends none.
    Base,
    Extension,
}

impl Suite {
    pub(super) fn layer(&self, span: Span) -> Layer {
        match &self.extension {
            Some(own) if !(1..own.first_own_file).contains(&span.file) => Layer::Extension,
            _ => Layer::Base,
        }
    }

    pub(super) fn layers(&self) -> impl DoubleEndedIterator<Item = &SuiteFile> + Clone {
        [&self.file]
            .into_iter()
            .chain(self.extension.as_ref().map(|own| &own.file))
    }

    pub(super) fn extend(&mut self, named: &Node, mut own: SuiteFile) -> Result<(), Problem> {
        let (name, path) = (named.text(), format!("{BUILT_IN}{}.yaml", named.text()));
        let text = self.text(&path).map_err(|_| {
            let problem = named
                .span
                .problem(format!("there is no built-in suite `{name}`"));
            problem.suggest(name, source::built_in_names().iter().map(String::as_str))
        })?;
        let mut base = self.typed(&path, text, &schema::SUITE)?;
        let copy_it = format!("`proofmark copy {name}` gives a copy to edit");
        // Its folders would have to lie beside the user's file.
        if !base.files.is_empty() {
            return Err(named
                .span
                .problem(format!("`{name}` cannot be extended"))
                .help(copy_it));
        }
        if let Some(subject) = &own.subject {
            let problem = subject
                .span
                .problem(format!("`{name}` has a `subject` of its own"));
            return Err(problem.help("give the files in `vars: { subject: [...] }`"));
        }
        if let Some(isolate) = &own.isolate {
            let problem = format!("`{name}` decides what its scenarios share");
            return Err(isolate.span.problem(problem).help(copy_it));
        }
        self.take_in(&path, &mut base)?;
        self.extension = Some(Extension {
            file: SuiteFile::default(),
            first_own_file: self.texts.len() as u32,
        });
        self.take_in(&self.sources.main.clone(), &mut own)?;
        for var in take(&mut own.vars.0) {
            self.check_var(&var, &base.vars)?;
            // A var keeps its place, since it can read only those before it.
            base.vars.put(var);
        }
        if self.rules.has(rules::EXTENDS_ADDS) {
            inherit(&mut base, &mut own);
        } else if own.fatal.is_some() {
            base.fatal = None;
        }
        merge(&mut base, &mut own)?;
        self.file = base;
        if let Some(extension) = &mut self.extension {
            extension.file = own;
        }
        Ok(())
    }

    /// A misspelt var, or one of another kind, would leave the default in force or fail far from here.
    fn check_var(&self, var: &Keyed<Spelled<Value>>, known: &Values) -> Result<(), Problem> {
        let Some(default) = known.find(&var.name) else {
            let is_own = |(source, span): &(String, Span)| {
                let rests = source
                    .split("vars.")
                    .skip(1)
                    .filter_map(|rest| rest.strip_prefix(&var.name));
                let mut ends = rests.map(|rest| rest.chars().next().unwrap_or(' '));
                self.layer(*span) == Layer::Extension
                    && ends.any(|c| !c.is_alphanumeric() && c != '_')
            };
            let problem = var.span.problem(format!("there is no var `{}`", var.name));
            return match self.spelled_expressions().iter().any(is_own) {
                true => Ok(()),
                false => Err(problem.suggest(&var.name, known.names())),
            };
        };
        let kind = |node: &Node| match node.value(Numbers::Spelled) {
            Value::Array(_) => "a list, as in [a, b]",
            Value::Object(_) => "a map, as in {a: b}",
            Value::Bool(_) => "true or false",
            Value::Null => "nothing",
            _ => "text or a number",
        };
        let is_expression = |node: &Node| node.text().contains("${{");
        let wanted = kind(&default.value);
        match wanted == kind(&var.value)
            || is_expression(&var.value)
            || is_expression(&default.value)
        {
            true => Ok(()),
            false => Err(var.span.problem(format!("`{}` takes {wanted}", var.name))),
        }
    }
}

/// Gives the file's `secrets` and `matrix` what the built-in suite has in its own.
fn inherit(base: &mut SuiteFile, own: &mut SuiteFile) {
    if let (Some(mut all), Some(own)) = (base.secrets.clone(), &mut own.secrets) {
        // Of a name in both, the file's own says whether it is optional.
        all.retain(|one| {
            own.iter()
                .all(|own| own.trim_end_matches('?') != one.trim_end_matches('?'))
        });
        own.splice(..0, all);
    }
    if let (Some(base), Some(own)) = (&base.matrix, &mut own.matrix)
        && let (Kind::Map(inherited), Kind::Map(axes)) = (&base.kind, &mut own.0.kind)
    {
        for (place, axis) in inherited.iter().enumerate() {
            let replaced = axes.iter().position(|own| own.key == axis.key);
            let axis = replaced.map_or_else(|| axis.clone(), |at| axes.remove(at));
            axes.insert(place, axis);
        }
    }
}

/// Moves the keys that need not be told apart into the built-in suite.
fn merge(base: &mut SuiteFile, own: &mut SuiteFile) -> Result<(), Problem> {
    fn replace<T>(base: &mut Option<T>, own: &mut Option<T>) {
        *base = own.take().or(base.take());
    }
    fn add<T>(what: &str, base: &mut KeyedMap<T>, own: &mut KeyedMap<T>) -> Result<(), Problem> {
        for entry in own.iter() {
            once(base.find(&entry.name), what, &entry.name, entry.span)
                .map_err(|problem| problem.help("the built-in suite has one of that name"))?;
        }
        base.0.append(&mut own.0);
        Ok(())
    }
    replace(&mut base.name, &mut own.name);
    replace(&mut base.description, &mut own.description);
    replace(&mut base.secrets, &mut own.secrets);
    replace(&mut base.optional, &mut own.optional);
    replace(&mut base.matrix, &mut own.matrix);
    replace(&mut base.paths, &mut own.paths);
    base.independent |= own.independent;
    take(&mut own.requires.0)
        .into_iter()
        .for_each(|tool| base.requires.put(tool));
    base.needs.append(&mut own.needs);
    base.witnesses.append(&mut own.witnesses);
    add("service", &mut base.services, &mut own.services)?;
    add("connection", &mut base.connections, &mut own.connections)?;
    add("recorder", &mut base.recorders, &mut own.recorders)
}
