//! Values with `${{ }}` in them. Every name is bound when the lane is planned, so a value that
//! comes back from the subject is only ever data.

mod empty;
mod error;
mod outline;
mod picks;
mod render;
mod scope;
mod split;

pub use error::{EvalError, Obstacle, Provenance};
pub use scope::Scope;
pub use split::{Piece, split};

use super::cel::{Program, Reads};
use crate::journal::json::stringify;
use serde_json::Value;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The field that any result has if the suite names it: the time since its step began.
pub const ELAPSED: &str = "elapsed_ms";

#[derive(Debug, Clone)]
pub enum Template {
    Literal(Arc<Value>, Provenance),
    Expression(Arc<Expression>),
    /// Text with expressions in it.
    Text(Vec<Template>),
    /// Shared, since each of a thousand steps may name the results of a thousand others.
    List(Arc<[Template]>),
    Map(Vec<(String, Template)>),
    /// The result of the step at this index.
    Step(usize, Provenance),
    /// A result that exists only if a `when` held: that condition's step, and the result.
    Conditional(Arc<[Template; 2]>),
    /// A value that the lane gets when it runs, such as `work` or `ports.web`.
    Context(&'static str, Option<String>),
    /// The current step's result, or a field of it if that exists.
    Result(Option<String>, Provenance),
}

#[derive(Debug)]
pub struct Expression {
    pub program: Arc<Program>,
    /// What each name in it stands for.
    pub variables: Vec<(String, Template)>,
    /// Whether `has` passes on an error in the value that it tests, or calls that value absent.
    pub shows_hidden_errors: bool,
    /// It is from a built-in suite, so no message quotes it.
    pub is_built_in: bool,
}

/// A result that a template reads.
#[derive(Debug, Clone, Copy)]
pub struct ResultRead<'a> {
    /// None for the current step's own.
    pub step: Option<usize>,
    /// None for the whole result.
    pub field: Option<&'a str>,
    /// How much of that field.
    pub reads: &'a Reads,
}

impl From<Value> for Template {
    fn from(value: Value) -> Self {
        Self::Literal(Arc::new(value), Provenance::default())
    }
}

impl Template {
    /// The value, if it is known before the lane runs.
    pub fn literal(&self) -> Option<&Value> {
        match self {
            Self::Literal(value, _) => Some(value),
            _ => None,
        }
    }

    /// The same result, for a step that is left out unless the `when` at this index holds.
    pub fn only_when(self, condition: usize) -> Self {
        Self::Conditional(Arc::new([
            Self::Step(condition, Provenance::default()),
            self,
        ]))
    }

    /// The templates that it is made of.
    fn parts(&self) -> impl Iterator<Item = &Self> {
        let (listed, named): (&[Self], &[(String, Self)]) = match self {
            Self::Text(parts) => (parts, &[]),
            Self::List(items) => (items, &[]),
            Self::Conditional(both) => (&both[..], &[]),
            Self::Map(pairs) => (&[], pairs),
            Self::Expression(expression) => (&[], &expression.variables),
            _ => (&[], &[]),
        };
        listed.iter().chain(named.iter().map(|(_, part)| part))
    }

    pub fn provenance(&self) -> Provenance {
        match self {
            Self::Literal(_, own) | Self::Step(_, own) | Self::Result(_, own) => *own,
            _ => self.parts().map(Self::provenance).collect(),
        }
    }

    /// The same value, marked as coming from a var that a witness set.
    pub fn sabotaged(self) -> Self {
        let mark = |own| Provenance::from_iter([own, Provenance::SABOTAGED]);
        let all = |parts: &[Self]| Vec::from_iter(parts.iter().cloned().map(Self::sabotaged));
        let named = |pairs: &[(String, Self)]| {
            let pairs = pairs.iter().cloned();
            pairs.map(|(key, part)| (key, part.sabotaged())).collect()
        };
        match self {
            Self::Literal(value, own) => Self::Literal(value, mark(own)),
            Self::Text(parts) => Self::Text(all(&parts)),
            Self::List(parts) => Self::List(all(&parts).into()),
            Self::Map(pairs) => Self::Map(named(&pairs)),
            Self::Expression(expression) => expression.with(named(&expression.variables)),
            other => other,
        }
    }

    /// Whether it has an expression of a built-in suite.
    pub fn is_built_in(&self) -> bool {
        matches!(self, Self::Expression(expression) if expression.is_built_in)
            || self.parts().any(Self::is_built_in)
    }

    fn is_constant(&self) -> bool {
        !matches!(self, Self::Step(..) | Self::Context(..) | Self::Result(..))
            && self.parts().all(Self::is_constant)
    }

    /// Whether it reads this value of the lane's, such as `cwd`.
    pub fn reads_context(&self, root: &str) -> bool {
        matches!(self, Self::Context(own, _) if *own == root)
            || self.parts().any(|part| part.reads_context(root))
    }

    /// Works out now whatever does not depend on the run.
    pub fn folded(self) -> Result<Self, Box<EvalError>> {
        if !self.is_constant() || matches!(self, Self::Literal(..)) {
            return Ok(self);
        }
        let value = self.render(&Scope::default(), None)?.into_owned();
        Ok(Self::Literal(Arc::new(value), self.provenance()))
    }

    /// Whether it is true whatever happens in the run.
    pub fn is_always_true(&self) -> bool {
        self.is_constant() && self.test(&Scope::default(), &Value::Null) == Ok(true)
    }

    /// An expression without the keys that it does not read, if that makes it known before the
    /// run. So `item.name` is known, although `item.path` holds `${{ work }}`.
    pub fn narrowed(self) -> Self {
        let Self::Expression(expression) = &self else {
            return self;
        };
        if self.is_constant() {
            return self;
        }
        let reads = &expression.program.reads;
        let variables = (expression.variables.iter())
            .map(|(root, value)| (root.clone(), value.only(reads.below(root))));
        let narrow = expression.with(variables.collect());
        match narrow.is_constant() && narrow.render(&Scope::default(), None).is_ok() {
            true => narrow,
            false => self,
        }
    }

    fn only(&self, reads: &Reads) -> Self {
        let (Self::Map(pairs), Reads::Keys(keys)) = (self, reads) else {
            return self.clone();
        };
        let kept = (pairs.iter())
            .filter_map(|(key, value)| Some((key.clone(), value.only(keys.get(key)?))));
        Self::Map(kept.collect())
    }

    /// The template that a plain path such as `item.cases` stands for; else itself.
    pub fn resolved(&self) -> &Self {
        if let Self::Expression(expression) = self
            && let (Some(path), [(_, root)]) = (&expression.program.path, &expression.variables[..])
            && let (named, []) = root.descend(&path[1..])
        {
            return named.resolved();
        }
        self
    }

    /// Follows keys for as long as they are the template's own, and gives the rest of them.
    fn descend<'p>(&self, path: &'p [String]) -> (&Self, &'p [String]) {
        let below = path.first().and_then(|key| self.member(key));
        below.map_or((self, path), |below| below.descend(&path[1..]))
    }

    fn member(&self, key: &str) -> Option<&Self> {
        let Self::Map(pairs) = self else { return None };
        let pair = pairs.iter().find(|(name, _)| name == key);
        pair.map(|(_, value)| value)
    }

    pub fn field(&self, key: &str) -> Option<Self> {
        match self {
            Self::Literal(value, own) => Some(Self::Literal(value.get(key)?.clone().into(), *own)),
            _ => self.member(key).cloned(),
        }
    }

    /// A key's value as text, if that is known before the lane runs.
    pub fn known_text(&self, key: &str) -> Option<String> {
        Some(stringify(self.field(key)?.literal()?).into_owned())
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

    /// The value as the suite spells it, to tell whether two steps say the same.
    pub fn spelling(&self) -> String {
        let join = |parts: Vec<String>| parts.join(", ");
        match self {
            Self::Literal(value, _) => stringify(value).into_owned(),
            Self::Expression(expression) => format!("${{{{ {} }}}}", expression.program.source),
            Self::Text(parts) => parts.iter().map(Self::spelling).collect(),
            Self::Map(pairs) => join(
                pairs
                    .iter()
                    .map(|(key, part)| format!("{key}: {}", part.spelling()))
                    .collect(),
            ),
            _ => join(self.parts().map(Self::spelling).collect()),
        }
    }

    /// Visits each result that it can read.
    pub fn each_result_read(&self, visit: &mut impl FnMut(ResultRead<'_>)) {
        self.reach(&Reads::Whole, visit);
    }

    fn reach(&self, reads: &Reads, visit: &mut dyn FnMut(ResultRead<'_>)) {
        let step = match (self, reads) {
            (Self::Step(index, _), _) => Some(*index),
            (Self::Result(None, _), _) => None,
            (Self::Conditional(both), _) => return both[1].reach(reads, visit),
            (Self::Result(Some(key), _), _) => {
                return visit(ResultRead {
                    step: None,
                    field: Some(key),
                    reads,
                });
            }
            (Self::Map(pairs), Reads::Keys(keys)) => {
                let read = pairs
                    .iter()
                    .filter_map(|(key, part)| Some((part, keys.get(key)?)));
                return read.for_each(|(part, reads)| part.reach(reads, visit));
            }
            (Self::Expression(expression), _) => {
                let reads = &expression.program.reads;
                let variables = || expression.variables.iter();
                // `steps.calls.map(call, call.elapsed_ms)` names the field, though of no one step.
                if expression.program.source.contains(ELAPSED) {
                    let name_it: &mut dyn FnMut(ResultRead<'_>) = &mut |read| {
                        if read.field.is_none() {
                            visit(ResultRead {
                                field: Some(ELAPSED),
                                ..read
                            });
                        }
                    };
                    variables().for_each(|(root, part)| part.reach(reads.below(root), name_it));
                }
                return variables().for_each(|(root, part)| part.reach(reads.below(root), visit));
            }
            _ => {
                return self
                    .parts()
                    .for_each(|part| part.reach(&Reads::Whole, visit));
            }
        };
        match reads {
            Reads::Keys(keys) => keys.iter().for_each(|(key, reads)| {
                visit(ResultRead {
                    step,
                    field: Some(key),
                    reads,
                })
            }),
            _ => visit(ResultRead {
                step,
                field: None,
                reads: &Reads::Whole,
            }),
        }
    }

    /// Visits each step whose result must be known to work it out, even one that it does not read.
    pub fn each_step(&self, visit: &mut dyn FnMut(usize)) {
        match self {
            Self::Step(index, _) => visit(*index),
            _ => self.parts().for_each(|part| part.each_step(visit)),
        }
    }

    /// Collects the earlier steps whose results it reads.
    pub fn steps_read(&self, found: &mut BTreeSet<usize>) {
        self.each_result_read(&mut |read| found.extend(read.step));
    }
}

impl Expression {
    fn with(&self, variables: Vec<(String, Template)>) -> Template {
        Template::Expression(Arc::new(Self {
            program: self.program.clone(),
            variables,
            ..*self
        }))
    }
}
