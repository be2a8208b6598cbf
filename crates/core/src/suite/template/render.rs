//! Works out a template's value from what is known as a lane runs.

use super::error::{EvalError, Obstacle, Provenance};
use super::{Expression, Scope, Template};
use crate::journal::json::stringify;
use crate::suite::cel::allowance::{self, Allowance};
use crate::suite::cel::{self, Binding, FalsePart, NoValue, Reference};
use serde_json::Value;
use std::borrow::Cow;

pub type Rendered<'a> = Result<Cow<'a, Value>, Box<EvalError>>;

impl Template {
    /// `result` is that of the step whose checks are being made.
    pub fn render<'a>(&'a self, scope: &'a Scope, result: Option<&'a Value>) -> Rendered<'a> {
        let _allowance = Allowance::open();
        // No step's values are to blame for this, so it catches no witness.
        let fits = |more| {
            allowance::check(more)
                .map_err(|error| EvalError::new(Obstacle::Cel(error.into()), Provenance::default()))
        };
        let render = |template: &Self| {
            fits(0)
                .and_then(|()| template.render(scope, result))
                .map(Cow::into_owned)
        };
        let known = |value: Option<&'a Value>, absent: &dyn Fn() -> Obstacle| {
            let value = value.map(Cow::Borrowed);
            value.ok_or_else(|| EvalError::new(absent(), self.provenance()))
        };
        match self {
            Self::Literal(value, _) => Ok(Cow::Borrowed(value)),
            Self::Expression(expression) => expression.evaluate(scope, result),
            Self::Step(index, _) => known(scope.result(*index), &|| Obstacle::StepNotPassed),
            Self::Conditional(_) if self.is_left_out(scope) => {
                Err(EvalError::new(Obstacle::LeftOut, Provenance::default()))
            }
            Self::Conditional(both) => both[1].render(scope, result),
            Self::Context(root, None) => known(scope.context.get(*root), &|| {
                Obstacle::NotKnownYet((*root).to_owned())
            }),
            Self::Context(root, Some(key)) => {
                let value = scope.context.get(*root).and_then(|value| value.get(key));
                known(value, &|| Obstacle::NotKnownYet(format!("{root}.{key}")))
            }
            Self::Result(None, _) => known(result, &|| Obstacle::NoResult),
            Self::Result(Some(key), _) => {
                let value = result.and_then(|result| result.get(key));
                known(value, &|| Obstacle::NoField(key.clone()))
            }
            Self::Text(parts) => {
                let mut text = String::new();
                for part in parts {
                    match (part, &*part.render(scope, result)?) {
                        (Self::Expression(expression), Value::Null) => {
                            let null = Obstacle::NullInText(expression.program.source.clone());
                            return Err(EvalError::new(null, part.provenance()));
                        }
                        (_, value) => {
                            let more = stringify(value);
                            fits(more.len())?;
                            text += &more;
                        }
                    }
                }
                Ok(Cow::Owned(text.into()))
            }
            Self::List(items) => {
                let items = items.iter().filter(|item| !item.is_left_out(scope));
                items.map(render).collect::<Result<_, _>>().map(Cow::Owned)
            }
            Self::Map(pairs) => {
                let pairs = pairs.iter().filter(|(_, value)| !value.is_left_out(scope));
                let pairs = pairs.map(|(key, value)| Ok((key.clone(), render(value)?)));
                pairs.collect::<Result<_, _>>().map(Cow::Owned)
            }
        }
    }

    /// A step that `when` left out is in no list or map of results, like one that `if` did.
    fn is_left_out(&self, scope: &Scope) -> bool {
        let Self::Conditional(both) = self else {
            return false;
        };
        let is_false = both[0]
            .render(scope, None)
            .is_ok_and(|when| when["value"] == false);
        is_false || both[1].is_left_out(scope)
    }

    /// The value of a condition. Anything but true and false is an error.
    pub fn test(&self, scope: &Scope, result: &Value) -> Result<bool, Box<EvalError>> {
        let value = self.render(scope, Some(result))?;
        let other = || Obstacle::NotBoolean(value.to_string());
        value.as_bool().ok_or_else(|| self.unusable(other()))
    }

    /// An error for a value that is there, but is of no use.
    pub fn unusable(&self, obstacle: Obstacle) -> Box<EvalError> {
        let error = EvalError::new(obstacle, self.provenance());
        match self {
            Self::Expression(expression) => expression.named_in(error),
            _ => error,
        }
    }
}

/// A member of a map such as `args` that has no value, and why.
struct Missing<'a> {
    root: &'a str,
    key: &'a str,
    error: Box<EvalError>,
}

impl Missing<'_> {
    fn is_named_by(&self, read: &Reference) -> bool {
        read.root == self.root && read.key.as_deref().is_none_or(|key| key == self.key)
    }
}

impl Expression {
    fn evaluate<'a>(&'a self, scope: &'a Scope, result: Option<&'a Value>) -> Rendered<'a> {
        let value = match (&self.program.path, &self.variables[..]) {
            (Some(path), [(_, root)]) => follow(root, &path[1..], scope, result),
            _ => self.interpret(scope, result),
        };
        value.map_err(|error| self.named_in(error))
    }

    fn named_in(&self, error: Box<EvalError>) -> Box<EvalError> {
        match self.is_built_in {
            true => Box::new(EvalError {
                is_built_in: true,
                ..*error
            }),
            false => error.within(&self.program.source),
        }
    }

    /// For a condition that is false: the comparisons in it that make it so.
    pub fn false_parts(&self, scope: &Scope, result: &Value) -> Vec<FalsePart> {
        let variables = self.values(scope, Some(result), &mut Vec::new());
        let is_observed = |read: &Reference| self.provenance_of(read).observed;
        variables.map_or(Vec::new(), |variables| {
            self.program.false_parts(&variables, &is_observed)
        })
    }

    /// The value of each name. A member that has none goes to `missing`, so that `has(result.json)`
    /// and the other branch of a `?:` work. Reading it is an error.
    fn values<'a>(
        &'a self,
        scope: &'a Scope,
        result: Option<&'a Value>,
        missing: &mut Vec<Missing<'a>>,
    ) -> Result<Vec<(&'a str, Binding<'a>)>, Box<EvalError>> {
        let mut variables = Vec::new();
        for (root, template) in &self.variables {
            let Template::Map(pairs) = template else {
                variables.push((&**root, Binding::Value(template.render(scope, result)?)));
                continue;
            };
            let mut members = Vec::new();
            for (key, member) in pairs {
                match member.render(scope, result) {
                    Ok(value) => members.push((&**key, value)),
                    Err(error) => missing.push(Missing { root, key, error }),
                }
            }
            variables.push((&**root, Binding::Members(members)));
        }
        Ok(variables)
    }

    fn interpret<'a>(&'a self, scope: &'a Scope, result: Option<&'a Value>) -> Rendered<'a> {
        let mut missing = Vec::new();
        let variables = self.values(scope, result, &mut missing)?;
        // `has(args.n)` must not be false because `n` was made by adding a number to a text.
        let hidden = missing.iter().find(|member| {
            let would_hide = |read: &Reference| read.tested && member.is_named_by(read);
            self.shows_hidden_errors
                && !member.error.is_absence()
                && self.program.references.iter().any(would_hide)
        });
        if let Some(member) = hidden {
            return Err(member.error.clone());
        }
        let value = self.program.evaluate(&variables);
        value
            .map(Cow::Owned)
            .map_err(|failed| self.explain(*failed, missing))
    }

    fn explain(&self, failed: NoValue, missing: Vec<Missing<'_>>) -> Box<EvalError> {
        let is_the_cause = |member: &Missing<'_>| {
            matches!(&failed.error, cel::Error::NoSuchKey(key) if key == member.key)
                && failed.reads.iter().any(|read| member.is_named_by(read))
        };
        match missing.into_iter().find(is_the_cause) {
            Some(member) => member.error,
            None => {
                let provenance = failed.reads.iter().map(|read| self.provenance_of(read));
                EvalError::new(Obstacle::Cel(failed.error), provenance.collect())
            }
        }
    }

    pub(super) fn provenance_of(&self, read: &Reference) -> Provenance {
        let root = self.variables.iter().find(|(root, _)| *root == read.root);
        let Some((_, root)) = root else {
            return Provenance::default();
        };
        let member = read.key.as_ref().and_then(|key| root.member(key));
        member.unwrap_or(root).provenance()
    }
}

/// Reads `a.b.c` without copying `a`.
fn follow<'a>(
    from: &'a Template,
    path: &[String],
    scope: &'a Scope,
    result: Option<&'a Value>,
) -> Rendered<'a> {
    let (from, path) = from.descend(path);
    let no_such_key = |key: &String| {
        let obstacle = Obstacle::Cel(cel::Error::NoSuchKey(key.clone()));
        EvalError::new(obstacle, from.provenance())
    };
    if let (Template::Map(_), [key, ..]) = (from, path) {
        return Err(no_such_key(key));
    }
    fn below<'v, 'k>(value: &'v Value, path: &'k [String]) -> Result<&'v Value, &'k String> {
        path.iter()
            .try_fold(value, |value, key| value.get(key).ok_or(key))
    }
    match from.render(scope, result)? {
        Cow::Borrowed(value) => below(value, path).map(Cow::Borrowed),
        Cow::Owned(value) => below(&value, path).cloned().map(Cow::Owned),
    }
    .map_err(no_such_key)
}
