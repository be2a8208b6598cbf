//! One walk over a parsed expression: what it reads and calls, and what it may cost.

use super::functions::{MAX_RANGE, ORDERED};
use super::numbers;
use super::reads::Reads;
use crate::journal::numbers::Precision;
use cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, LiteralValue};
use std::collections::BTreeSet;

/// A list of unknown length counts as this long.
const UNKNOWN_LENGTH: u64 = 50;
/// Names that CEL itself defines.
const TYPES: &[&str] = &[
    "int",
    "uint",
    "double",
    "string",
    "bool",
    "bytes",
    "list",
    "map",
    "null_type",
    "type",
    "optional",
    "strings",
    "lists",
];

/// A variable, and the key that is read from it if that is plain to see.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reference {
    pub root: String,
    pub key: Option<String>,
    /// It is only tested with `has`.
    pub tested: bool,
}

/// A call without its arguments, which is enough to ask the interpreter if the function exists.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Call {
    pub name: String,
    pub on: Receiver,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Receiver {
    /// `size(x)`
    Nothing,
    /// `x.size()`
    Value,
    /// `optional.of(x)`
    Namespace(String),
}

#[derive(Default)]
pub(super) struct Walk {
    pub precision: Precision,
    pub references: BTreeSet<Reference>,
    pub reads: Reads,
    pub calls: BTreeSet<Call>,
    /// The variables of the macros around the current node.
    bound: Vec<String>,
}

/// The operand and key of `a.b` or `a['b']`.
fn selection(node: &IdedExpr) -> Option<(&IdedExpr, String, bool)> {
    match &node.expr {
        Expr::Select(select) => Some((&select.operand, select.field.clone(), select.test)),
        Expr::Call(call) => match (call.func_name.as_str(), &call.args[..]) {
            (
                name @ ("_[_]" | "_?._" | "_[?_]"),
                [
                    operand,
                    IdedExpr {
                        expr: Expr::Literal(LiteralValue::String(key)),
                        ..
                    },
                ],
            ) => Some((operand, key.inner().to_owned(), name != "_[_]")),
            _ => None,
        },
        _ => None,
    }
}

/// The names in `a.b.?c`, each with whether it may be absent.
pub(super) fn chain(node: &IdedExpr) -> Option<Vec<(String, bool)>> {
    if let Expr::Ident(name) = &node.expr {
        return (!TYPES.contains(&name.as_str())).then(|| vec![(name.clone(), false)]);
    }
    let (operand, key, tested) = selection(node)?;
    let mut names = chain(operand)?;
    names.push((key, tested));
    Some(names)
}

pub(super) fn path_of(node: &IdedExpr) -> Option<Vec<String>> {
    let names = chain(node)?.into_iter();
    names
        .map(|(name, tested)| (!tested).then_some(name))
        .collect()
}

/// The operands of a node that is not a macro.
pub(super) fn operands(node: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut node.expr {
        Expr::Call(call) => (call.target.as_deref_mut().into_iter())
            .chain(&mut call.args)
            .collect(),
        Expr::Select(select) => vec![&mut select.operand],
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => (map.entries.iter_mut())
            .flat_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                EntryExpr::StructField(field) => vec![&mut field.value],
            })
            .collect(),
        _ => Vec::new(),
    }
}

impl Walk {
    pub fn new(precision: Precision) -> Self {
        Self {
            precision,
            ..Self::default()
        }
    }

    /// Gives the node's cost: the rounds of its nested macros. It also rewrites the node, so that
    /// comparisons are exact and a macro takes a map's keys in order. Otherwise a list or an error
    /// could differ between a run and its audit.
    pub fn visit(&mut self, node: &mut IdedExpr) -> u64 {
        if let Some(names) = chain(node) {
            self.read(names);
            return 1;
        }
        match &mut node.expr {
            Expr::Comprehension(each) => return self.visit_macro(each),
            Expr::Call(call) => self.call(call),
            _ => {}
        }
        let costs = operands(node)
            .into_iter()
            .map(|operand| self.visit(operand));
        costs.max().unwrap_or(1)
    }

    fn read(&mut self, names: Vec<(String, bool)>) {
        let (path, tested): (Vec<String>, Vec<bool>) = names.into_iter().unzip();
        if !self.bound.contains(&path[0]) {
            self.reads.add(&path);
            self.references.insert(Reference {
                root: path[0].clone(),
                key: path.get(1).cloned(),
                tested: tested.get(1) == Some(&true),
            });
        }
    }

    fn call(&mut self, call: &mut CallExpr) {
        let is_operator = call.func_name.starts_with(['_', '!', '-', '@'])
            && !call
                .func_name
                .chars()
                .all(|c| c.is_alphanumeric() || c == '_');
        if !is_operator {
            let on = match call.target.as_ref().map(|target| &target.expr) {
                None => Receiver::Nothing,
                Some(Expr::Ident(name))
                    if TYPES.contains(&name.as_str()) && !self.bound.contains(name) =>
                {
                    Receiver::Namespace(name.clone())
                }
                Some(_) => Receiver::Value,
            };
            let name = call.func_name.clone();
            self.calls.insert(Call { name, on });
        } else if self.precision == Precision::Exact
            && let Some(name) = numbers::replacement(&call.func_name)
        {
            call.func_name = name.to_owned();
        }
    }

    fn visit_macro(&mut self, each: &mut ComprehensionExpr) -> u64 {
        let rounds = length_of(&each.iter_range);
        let outside =
            (self.visit(&mut each.iter_range)).saturating_add(self.visit(&mut each.accu_init));
        let outer = self.bound.len();
        self.bound
            .extend([each.iter_var.clone(), each.accu_var.clone()]);
        self.bound.extend(each.iter_var2.clone());
        let [_, step, _] = [&mut each.loop_cond, &mut each.loop_step, &mut each.result]
            .map(|part| self.visit(part));
        self.bound.truncate(outer);
        if each.iter_var2.is_none() {
            let args = vec![each.iter_range.clone()];
            each.iter_range.expr = Expr::Call(CallExpr {
                func_name: ORDERED.to_owned(),
                target: None,
                args,
            });
        }
        rounds.saturating_mul(step).max(outside)
    }
}

fn length_of(node: &IdedExpr) -> u64 {
    match &node.expr {
        Expr::List(list) => list.elements.len() as u64,
        Expr::Call(call) if call.func_name.ends_with("range") => {
            match call.args.first().map(|arg| &arg.expr) {
                Some(Expr::Literal(LiteralValue::Int(length))) => length.inner().unsigned_abs(),
                _ => MAX_RANGE.unsigned_abs(),
            }
        }
        _ => UNKNOWN_LENGTH,
    }
}
