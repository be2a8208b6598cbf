//! Turns what a suite spells into templates, and into values where those must be known before the run.

use super::binding::Bound;
use super::planner::{Planner, unknown_yet};
use crate::journal::json::{read, stringify};
use crate::memory;
use crate::suite::cel::Program;
use crate::suite::error::Problem;
use crate::suite::file::Cel;
use crate::suite::template::{Expression, Piece, Template, split};
use crate::suite::typed::Spelled;
use crate::suite::yaml::{Kind, Node, Numbers};
use crate::suite::{Span, rules};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::sync::Arc;

/// For all the values that are worked out when a lane is planned.
const MAX_FOLDED: usize = 256 << 20;

impl Planner<'_> {
    pub fn template(&mut self, node: &Node, numbers: Numbers) -> Result<Template, Problem> {
        let template = match &node.kind {
            Kind::Scalar { text, .. } if text.contains("${{") => {
                let mut parts = Vec::new();
                for piece in split(text).map_err(|cause| node.span.problem(cause))? {
                    parts.push(match piece {
                        Piece::Text(text) => Value::from(text).into(),
                        Piece::Expression(source) => {
                            let expression = self.expression(source, node.span)?;
                            self.early(expression)
                        }
                    });
                }
                match parts.pop() {
                    Some(only) if parts.is_empty() => only,
                    last => Template::Text(parts.into_iter().chain(last).collect()),
                }
            }
            Kind::Scalar { .. } => return Ok(node.value(numbers.under(self.plan.rules)).into()),
            Kind::List(items) => Template::List(
                items
                    .iter()
                    .map(|item| self.template(item, numbers))
                    .collect::<Result<_, _>>()?,
            ),
            Kind::Map(pairs) => {
                if let Some(pair) = pairs.iter().find(|pair| pair.key.contains("${{")) {
                    return Err(pair
                        .span
                        .problem("a key cannot hold an expression")
                        .help("make the whole map one expression"));
                }
                let pairs = pairs
                    .iter()
                    .map(|pair| Ok((pair.key.clone(), self.template(&pair.value, numbers)?)));
                Template::Map(pairs.collect::<Result<_, Problem>>()?)
            }
        };
        let before = memory::held();
        let template = template
            .folded()
            .map_err(|cause| node.span.problem(cause))?;
        if matches!(node.kind, Kind::Scalar { .. }) {
            self.walk.folded += usize::try_from(memory::held().wrapping_sub(before)).unwrap_or(0);
        }
        match self.walk.folded > MAX_FOLDED {
            true => Err(node.span.problem(format!(
                "the lane's expressions give more than {} MiB in all",
                MAX_FOLDED >> 20
            ))),
            false => Ok(template),
        }
    }

    /// An expression as one that is known before the run, if it reads only what is known by then.
    fn early(&self, expression: Template) -> Template {
        match self.plan.rules.has(rules::KNOWN_FIELDS) {
            true => expression.narrowed(),
            false => expression,
        }
    }

    /// An expression, not yet folded.
    pub fn expression(&mut self, source: &str, span: Span) -> Result<Template, Problem> {
        let program = match self.programs.get(source) {
            Some(program) => program.clone(),
            None => {
                let program = Program::compile(source, self.plan.rules.precision());
                let program = Arc::new(program.map_err(|cause| {
                    match source.contains("let.") {
                        true => span
                            .problem(cause)
                            .help("read a `let` by its name alone, with no `let.` before it"),
                        false => span.problem(cause),
                    }
                })?);
                self.programs.insert(source.to_owned(), program.clone());
                self.plan.expressions.push((program.clone(), span));
                program
            }
        };
        let mut variables: Vec<(String, Template)> = Vec::new();
        // References are sorted, so a root's whole value comes before its keys.
        let mut whole = None;
        for reference in &program.references {
            let is_tested = program.references.iter().any(|other| {
                other.tested && (&other.root, &other.key) == (&reference.root, &reference.key)
            });
            let bound = self.bind(reference, is_tested, span)?;
            match (bound, variables.last_mut()) {
                _ if whole == Some(&reference.root) => {}
                (Bound::Whole(value), _) => {
                    whole = Some(&reference.root);
                    variables.push((reference.root.clone(), value));
                }
                (Bound::Key(pair), Some((root, Template::Map(pairs))))
                    if *root == reference.root =>
                {
                    pairs.extend(pair)
                }
                (Bound::Key(pair), _) => variables.push((
                    reference.root.clone(),
                    Template::Map(pair.into_iter().collect()),
                )),
            }
        }
        let expression = Expression {
            program,
            variables,
            is_built_in: self.suite.is_built_in(span),
            shows_hidden_errors: self.plan.rules.has(rules::NOT_EVALUATED),
        };
        let picked = self
            .plan
            .rules
            .has(rules::PICKED_ITEMS)
            .then(|| expression.picked());
        Ok(Template::Expression(Arc::new(
            picked.flatten().unwrap_or(expression),
        )))
    }

    /// CEL that stands alone, as in `assert` and `if`; `${{ }}` around it is accepted.
    pub fn condition(&mut self, node: &Node) -> Result<Template, Problem> {
        let text = node.text().trim();
        match split(text).as_deref() {
            Ok([Piece::Expression(source)]) => self.expression(source, node.span),
            _ if text.contains("${{") => Err(node
                .span
                .problem("this is CEL already, so it takes no `${{ }}` inside")
                .help("join text with +, as in 'id-' + nonce")),
            _ => self.expression(text, node.span),
        }
    }

    /// A value that must be known before the lane runs.
    pub fn constant(&mut self, node: &Node) -> Result<Value, Problem> {
        let template = self.template(node, Numbers::Spelled)?;
        (template.literal().cloned()).ok_or_else(|| unknown_yet(node.span))
    }

    /// The same as text, such as a name that is made from a number.
    pub fn text(&mut self, node: &Node) -> Result<String, Problem> {
        Ok(stringify(&self.constant(node)?).into_owned())
    }

    /// The same as its type.
    pub fn known<T: DeserializeOwned, const A: bool>(
        &mut self,
        spelled: &Spelled<T, A>,
    ) -> Result<T, Problem> {
        read(&self.constant(spelled)?).map_err(|cause| spelled.span.problem(cause))
    }

    /// None also if an expression gives null.
    pub fn optional<T: DeserializeOwned, const A: bool>(
        &mut self,
        spelled: &Option<Spelled<T, A>>,
    ) -> Result<Option<T>, Problem> {
        let Some(spelled) = spelled else {
            return Ok(None);
        };
        read(&self.constant(spelled)?).map_err(|cause| spelled.span.problem(cause))
    }

    pub fn or_default<T: DeserializeOwned + Default, const A: bool>(
        &mut self,
        spelled: &Option<Spelled<T, A>>,
    ) -> Result<T, Problem> {
        spelled
            .as_ref()
            .map_or(Ok(T::default()), |spelled| self.known(spelled))
    }

    /// Whether this lane has the thing, by its `if`.
    pub fn applies(&mut self, condition: &Option<Cel>) -> Result<bool, Problem> {
        condition
            .as_ref()
            .map_or(Ok(true), |condition| self.is_true(condition, "if"))
    }

    /// A condition that must be known before the lane runs, and which stands under `key`.
    pub fn is_true(&mut self, node: &Cel, key: &str) -> Result<bool, Problem> {
        let condition = self.condition(node)?;
        let fold = |condition| {
            let folded = self.early(condition).folded();
            folded.map_err(|cause| node.span.problem(cause))
        };
        let condition = match fold(condition)? {
            known @ Template::Literal(..) => known,
            unknown => fold(unknown.outlined())?,
        };
        let value = condition.literal().ok_or_else(|| unknown_yet(node.span))?;
        value.as_bool().ok_or_else(|| {
            node.span
                .problem(format!("`{key}` must be true or false, but is {value}"))
        })
    }
}
