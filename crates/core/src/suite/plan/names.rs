//! Turns YAML nodes into templates, binding each name to what it stands for at that point.

use super::planner::{Planner, unknown_yet};
use super::step::Named;
use crate::journal::json::read;
use crate::memory;
use crate::suite::Span;
use crate::suite::cel::{Program, Reference};
use crate::suite::error::Problem;
use crate::suite::rules;
use crate::suite::template::{Expression, Piece, Provenance, Template, split};
use crate::suite::yaml::{Kind, Node, Numbers};
use serde_json::Value;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

/// For all the values that are worked out when a lane is planned.
const MAX_FOLDED: usize = 256 << 20;

const ROOTS: &[&str] = &[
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
                let program = Arc::new(program.map_err(|cause| span.problem(cause))?);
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
        template
            .literal()
            .cloned()
            .ok_or_else(|| unknown_yet(node.span))
    }

    pub fn typed<T: serde::de::DeserializeOwned + Default>(
        &mut self,
        node: Option<&Node>,
    ) -> Result<T, Problem> {
        let Some(node) = node else {
            return Ok(T::default());
        };
        read(&self.constant(node)?).map_err(|cause| node.span.problem(cause))
    }

    /// Whether this lane has the thing, by its `if`.
    pub fn applies(&mut self, node: &Node) -> Result<bool, Problem> {
        self.is_true(node, "if")
    }

    /// The condition under `key`, which must be known before the lane runs. Without one it is true.
    pub fn is_true(&mut self, node: &Node, key: &str) -> Result<bool, Problem> {
        let Some(node) = node.get(key) else {
            return Ok(true);
        };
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

    pub fn step(&self, id: &str, span: Span) -> Result<Named, Problem> {
        let found = self.ids.iter().rev().find_map(|ids| ids.get(id)).cloned();
        found.ok_or_else(|| {
            let known = self.ids.iter().flat_map(HashMap::keys).map(String::as_str);
            span.problem(format!("no earlier step has the id `{id}`"))
                .suggest(id, known)
        })
    }

    fn bind(
        &mut self,
        reference: &Reference,
        is_tested: bool,
        span: Span,
    ) -> Result<Bound, Problem> {
        let (root, key) = (reference.root.as_str(), reference.key.as_deref());
        let context = |root: &'static str| {
            move |name: &str| {
                (
                    name.to_owned(),
                    Template::Context(root, Some(name.to_owned())),
                )
            }
        };
        let outside = |place: &str| span.problem(format!("`{root}` exists only {place}"));
        let members: Vec<(String, Template)> = match (root, key) {
            ("os", _) => return Ok(Bound::Whole(Value::from(self.inputs.os).into())),
            ("pathsep", _) => {
                return Ok(Bound::Whole(
                    Value::from(if self.inputs.os == "windows" {
                        ";"
                    } else {
                        ":"
                    })
                    .into(),
                ));
            }
            ("work", _) => return Ok(Bound::Whole(Template::Context("work", None))),
            ("nonce", _) => return Ok(Bound::Whole(Template::Context("nonce", None))),
            ("cwd", _) => return Ok(Bound::Whole(Template::Context("cwd", None))),
            ("lane", _) => return Ok(Bound::Whole(Template::Context("lane", None))),
            ("item", _) => {
                return self
                    .item
                    .clone()
                    .map(Bound::Whole)
                    .ok_or_else(|| outside("with `each`"));
            }
            ("state" | "move", _) => {
                let own = if root == "state" {
                    &self.state
                } else {
                    &self.current_move
                };
                let own = own.clone().ok_or_else(|| {
                    outside("in a model's steps; `state` also in a move's `if`, `each` and `next`")
                })?;
                let fields = own
                    .literal()
                    .and_then(Value::as_object)
                    .into_iter()
                    .flatten();
                fields
                    .map(|(key, value)| (key.clone(), value.clone().into()))
                    .collect()
            }
            ("result", None) => {
                return self
                    .result
                    .as_ref()
                    .map(|shape| Bound::Whole(Template::Result(None, shape.provenance)))
                    .ok_or_else(|| outside("in a step's checks"));
            }
            ("result", Some(key)) => {
                if !is_tested {
                    self.checked.insert(key.to_owned());
                }
                let shape = self
                    .result
                    .as_ref()
                    .ok_or_else(|| outside("in a step's checks"))?;
                if !shape.has(key) {
                    return Err(span
                        .problem(format!("this step's result has no `{key}`"))
                        .suggest(key, shape.names()));
                }
                vec![(
                    key.to_owned(),
                    Template::Result(Some(key.to_owned()), shape.provenance),
                )]
            }
            ("ports", Some(key)) => {
                self.plan.ports.insert(key.to_owned());
                vec![context("ports")(key)]
            }
            ("env", Some(key)) => vec![context("env")(key)],
            ("env", None) => return Err(span.problem("name a variable, as in `env.PORT`")),
            ("ports", None) => return Err(span.problem("name a port, as in `ports.web`")),
            ("steps", Some(key)) => match self.step(key, span) {
                Err(_) if is_tested => Vec::new(),
                named => vec![(key.to_owned(), named?.result)],
            },
            ("steps", None) => {
                let visible: BTreeMap<_, _> = self
                    .ids
                    .iter()
                    .flatten()
                    .map(|(id, named)| (id.clone(), named.result.clone()))
                    .collect();
                visible.into_iter().collect()
            }
            ("vars", _) => self.vars.clone(),
            ("args", _) => self.args.clone().ok_or_else(|| outside("in a group"))?,
            ("matrix", _) => self
                .inputs
                .matrix
                .iter()
                .map(|(key, value)| (key.clone(), value.clone().into()))
                .collect(),
            ("data", _) => self
                .suite
                .data
                .iter()
                .map(|(key, value)| {
                    (
                        key.clone(),
                        Template::Literal(value.clone(), Provenance::default()),
                    )
                })
                .collect(),
            ("secrets", _) => {
                let read = self
                    .suite
                    .secrets()
                    .filter(|name| key.is_none_or(|key| key == *name));
                self.plan.secrets.extend(read.map(str::to_owned));
                self.suite.secrets().map(context("secrets")).collect()
            }
            ("caches", _) => self
                .plan
                .caches
                .iter()
                .map(|name| context("caches")(name))
                .collect(),
            ("suite", _) => ["dir", "name"].map(context("suite")).into(),
            ("tools", _) => self
                .suite
                .root
                .pairs_of("requires")
                .iter()
                .map(|pair| context("tools")(&pair.key))
                .collect(),
            ("services", _) => self
                .suite
                .root
                .pairs_of("services")
                .iter()
                .map(|pair| context("services")(&pair.key))
                .collect(),
            ("recorders", _) => self
                .suite
                .root
                .pairs_of("recorders")
                .iter()
                .map(|pair| context("recorders")(&pair.key))
                .collect(),
            _ => {
                return Err(span
                    .problem(format!("unknown name `{root}`"))
                    .suggest(root, ROOTS.iter().copied()));
            }
        };
        let Some(key) = key else {
            return Ok(Bound::Whole(Template::Map(members)));
        };
        match members.iter().find(|(name, _)| name == key) {
            None if !is_tested => {
                let known = members.iter().map(|(name, _)| name.as_str());
                Err(span
                    .problem(format!("`{root}.{key}` is not defined"))
                    .suggest(key, known))
            }
            member => Ok(Bound::Key(member.cloned())),
        }
    }
}

enum Bound {
    Whole(Template),
    /// None for a key that `has` will find missing.
    Key(Option<(String, Template)>),
}
