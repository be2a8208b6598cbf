//! Values with `${{ }}` in them. Every name is bound when the lane is planned, so a value that
//! comes back from the subject is only ever data.

use super::cel::{Program, Variable};
use serde_json::{Map, Value};
use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

#[derive(Debug, Clone)]
pub enum Template {
    Literal(Arc<Value>),
    Expression(Arc<Expression>),
    /// Text with expressions in it.
    Text(Vec<Template>),
    List(Vec<Template>),
    Map(Vec<(String, Template)>),
    /// The result of the step at this index.
    Step(usize),
    /// A value that the lane gets when it runs, such as `work` or `ports.web`.
    Context(&'static str, Option<String>),
    /// The current step's result, or a field of it if that exists.
    Result(Option<String>),
}

#[derive(Debug)]
pub struct Expression {
    pub program: Arc<Program>,
    pub variables: Vec<(String, Template)>,
}

/// What is known as a lane runs.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    /// `work`, `nonce`, `ports`, `secrets`, `services` and the like.
    pub context: Map<String, Value>,
    /// The results of steps that have an id, by index.
    pub steps: HashMap<usize, Value>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Text(&'a str),
    Expression(&'a str),
}

/// Splits text at `${{ }}`. Braces and quotes inside an expression do not end it.
pub fn split(mut text: &str) -> Result<Vec<Piece<'_>>, String> {
    let mut pieces = Vec::new();
    while let Some((before, rest)) = text.split_once("${{") {
        let length = expression_length(rest.as_bytes()).ok_or("`${{` has no closing `}}`")?;
        pieces.extend([
            Piece::Text(before),
            Piece::Expression(rest[..length].trim()),
        ]);
        text = &rest[length + 2..];
    }
    pieces.push(Piece::Text(text));
    pieces.retain(|piece| *piece != Piece::Text(""));
    Ok(pieces)
}

fn expression_length(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut quote, mut escaped) = (0_usize, None, false);
    for (index, &byte) in bytes.iter().enumerate() {
        match (quote, byte) {
            _ if escaped => escaped = false,
            (Some(_), b'\\') => escaped = true,
            (Some(open), _) => quote = Some(open).filter(|&open| open != byte),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'{') => depth += 1,
            (None, b'}') if depth == 0 && bytes.get(index + 1) == Some(&b'}') => {
                return Some(index);
            }
            (None, b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// A value as it appears inside text.
pub fn stringify(value: &Value) -> Cow<'_, str> {
    value
        .as_str()
        .map_or_else(|| value.to_string().into(), Cow::Borrowed)
}

impl From<Value> for Template {
    fn from(value: Value) -> Self {
        Self::Literal(Arc::new(value))
    }
}

impl Template {
    /// The value, if it is known before the lane runs.
    pub fn literal(&self) -> Option<&Value> {
        match self {
            Self::Literal(value) => Some(value),
            _ => None,
        }
    }

    fn is_constant(&self) -> bool {
        match self {
            Self::Literal(_) => true,
            Self::Expression(expression) => expression
                .variables
                .iter()
                .all(|(_, variable)| variable.is_constant()),
            Self::Text(parts) | Self::List(parts) => parts.iter().all(Self::is_constant),
            Self::Map(pairs) => pairs.iter().all(|(_, value)| value.is_constant()),
            Self::Step(_) | Self::Context(..) | Self::Result(_) => false,
        }
    }

    /// Works out now whatever does not depend on the run.
    pub fn folded(self) -> Result<Self, String> {
        match self.is_constant() {
            true => Ok(self.render(&Scope::default(), None)?.into_owned().into()),
            false => Ok(self),
        }
    }

    /// The value without the keys that depend on the run.
    pub fn known(&self) -> Option<Value> {
        match self {
            Self::Map(pairs) => Some(
                pairs
                    .iter()
                    .filter_map(|(key, value)| Some((key.clone(), value.known()?)))
                    .collect(),
            ),
            _ => self.literal().cloned(),
        }
    }

    /// Visits each part that is known before the lane runs, with the key that it stands under.
    pub fn each_literal(&self, key: &str, visit: &mut impl FnMut(&str, &Value)) {
        match self {
            Self::Literal(value) => visit(key, value),
            Self::List(items) => items.iter().for_each(|item| item.each_literal(key, visit)),
            Self::Map(pairs) => pairs
                .iter()
                .for_each(|(key, value)| value.each_literal(key, visit)),
            _ => {}
        }
    }

    /// Collects the steps whose results it reads.
    pub fn steps_read(&self, found: &mut BTreeSet<usize>) {
        let pairs = match self {
            Self::Step(index) => return found.extend([*index]),
            Self::Text(parts) | Self::List(parts) => {
                return parts.iter().for_each(|part| part.steps_read(found));
            }
            Self::Map(pairs) => pairs,
            Self::Expression(expression) => &expression.variables,
            Self::Literal(_) | Self::Context(..) | Self::Result(_) => return,
        };
        pairs.iter().for_each(|(_, part)| part.steps_read(found));
    }

    pub fn field(&self, key: &str) -> Option<Self> {
        match self {
            Self::Map(pairs) => pairs
                .iter()
                .find(|(name, _)| name == key)
                .map(|(_, value)| value.clone()),
            _ => self.literal()?.get(key).cloned().map(Self::from),
        }
    }

    pub fn render<'a>(
        &'a self,
        scope: &'a Scope,
        result: Option<&'a Value>,
    ) -> Result<Cow<'a, Value>, String> {
        let render = |template: &Self| template.render(scope, result).map(Cow::into_owned);
        let known = |value: Option<&'a Value>, absent: &dyn Fn() -> String| {
            value.map(Cow::Borrowed).ok_or_else(absent)
        };
        Ok(Cow::Owned(match self {
            Self::Literal(value) => return Ok(Cow::Borrowed(value)),
            Self::Expression(expression) => return expression.evaluate(scope, result),
            Self::Step(index) => {
                return known(scope.steps.get(index), &|| {
                    "it reads a step that has not passed".to_owned()
                });
            }
            Self::Context(root, None) => {
                return known(scope.context.get(*root), &|| {
                    format!("`{root}` is not known")
                });
            }
            Self::Context(root, Some(key)) => {
                let value = scope.context.get(*root).and_then(|value| value.get(key));
                return known(value, &|| format!("`{root}.{key}` is not known yet"));
            }
            Self::Result(None) => return known(result, &|| "there is no result yet".to_owned()),
            Self::Result(Some(key)) => {
                return known(result.and_then(|result| result.get(key)), &|| {
                    format!("the result has no `{key}`")
                });
            }
            Self::Text(parts) => {
                let mut text = String::new();
                for part in parts {
                    match (part, &*part.render(scope, result)?) {
                        (Self::Expression(expression), Value::Null) => {
                            return Err(format!(
                                "`{}` is null, which is no text",
                                expression.program.source
                            ));
                        }
                        (_, value) => text += &stringify(value),
                    }
                }
                text.into()
            }
            Self::List(items) => items.iter().map(render).collect::<Result<_, _>>()?,
            Self::Map(pairs) => {
                let pairs = pairs
                    .iter()
                    .map(|(key, value)| Ok((key.clone(), render(value)?)));
                Value::Object(pairs.collect::<Result<_, String>>()?)
            }
        }))
    }

    /// As [`Self::render`] for CEL. A key that cannot be had is left out, so that `has` and the
    /// branches of `?:` work, and reading it is an error there.
    fn variable<'a>(
        &'a self,
        scope: &'a Scope,
        result: Option<&'a Value>,
    ) -> Result<Variable<'a>, String> {
        let Self::Map(pairs) = self else {
            return self.render(scope, result).map(Variable::Value);
        };
        let members = (pairs.iter())
            .filter_map(|(key, value)| Some((key.as_str(), value.render(scope, result).ok()?)));
        Ok(Variable::Members(members.collect()))
    }
}

impl Expression {
    pub fn evaluate<'a>(
        &'a self,
        scope: &'a Scope,
        result: Option<&'a Value>,
    ) -> Result<Cow<'a, Value>, String> {
        let value = match (&self.program.path, &self.variables[..]) {
            (Some(path), [(_, root)]) => follow(root, &path[1..], scope, result),
            _ => {
                let variables = self
                    .variables
                    .iter()
                    .map(|(name, value)| Ok((name.as_str(), value.variable(scope, result)?)));
                let variables = variables.collect::<Result<Vec<_>, String>>();
                variables
                    .and_then(|variables| self.program.evaluate(&variables))
                    .map(Cow::Owned)
            }
        };
        value.map_err(|cause| format!("`{}`: {cause}", self.program.source))
    }
}

/// Reads `a.b.c` without copying `a`.
fn follow<'a>(
    mut from: &'a Template,
    mut path: &[String],
    scope: &'a Scope,
    result: Option<&'a Value>,
) -> Result<Cow<'a, Value>, String> {
    while let (Template::Map(pairs), [key, rest @ ..]) = (from, path) {
        from = &pairs
            .iter()
            .find(|(name, _)| name == key)
            .ok_or_else(|| format!("no such key: {key}"))?
            .1;
        path = rest;
    }
    fn below<'v>(value: &'v Value, path: &[String]) -> Result<&'v Value, String> {
        path.iter().try_fold(value, |value, key| {
            value.get(key).ok_or_else(|| format!("no such key: {key}"))
        })
    }
    match from.render(scope, result)? {
        Cow::Borrowed(value) => below(value, path).map(Cow::Borrowed),
        Cow::Owned(value) => below(&value, path).cloned().map(Cow::Owned),
    }
}

impl Scope {
    /// Sets `root.key`, such as `services.web`.
    pub fn set(&mut self, root: &str, key: &str, value: Value) {
        let root = self
            .context
            .entry(root)
            .or_insert_with(|| Map::new().into());
        if let Some(members) = root.as_object_mut() {
            members.insert(key.to_owned(), value);
        }
    }

    /// Keeps what later expressions can read of a step that passed.
    pub fn keep(&mut self, step: &super::plan::Step, request: &Value, result: Value) {
        if step.action.name == "start" {
            self.set("services", &stringify(&request["service"]), result.clone());
        }
        if step.id.is_some() {
            self.steps.insert(step.index, result);
        }
    }
}
