//! One walk over a parsed expression: what it reads and calls, and what it may cost.

use super::functions::{MAX_RANGE, ORDERED};
use super::reads::Reads;
use super::{guards, numbers};
use crate::journal::numbers::Precision;
use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, LiteralValue, operators,
};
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
pub(super) struct Callee {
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
pub(super) struct Inventory {
    pub precision: Precision,
    pub references: BTreeSet<Reference>,
    pub reads: Reads,
    pub calls: BTreeSet<Callee>,
    /// Each `a.b[index]` whose index is no plain text, outside macros, in the order of the walk.
    pub indexings: Vec<(Vec<String>, IdedExpr)>,
    /// For each of those, the key to read instead.
    pub picks: Vec<Option<String>>,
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

impl Inventory {
    pub fn new(precision: Precision) -> Self {
        Self {
            precision,
            ..Self::default()
        }
    }

    /// Gives the node's cost: the rounds of its nested macros. It also rewrites the node, so that
    /// memory is watched, comparisons are exact and a macro takes a map's keys in order. Otherwise
    /// a list or an error could differ between a run and its audit.
    pub fn visit(&mut self, node: &mut IdedExpr) -> u64 {
        self.pick(node);
        if let Some(names) = chain(node) {
            self.read(names, &Reads::Whole);
            return 1;
        }
        let (is_building, first_use) = (builds_a_value(node), use_of_first_operand(node));
        match &mut node.expr {
            Expr::Comprehension(each) => return self.visit_macro(each),
            Expr::Call(call) => self.call(call),
            _ => {}
        }
        let mut cost = 1;
        for (index, operand) in operands(node).into_iter().enumerate() {
            match first_use
                .as_ref()
                .filter(|_| index == 0)
                .zip(plain_chain(operand))
            {
                Some((how, names)) => self.read(names, how),
                None => cost = cost.max(self.visit(operand)),
            }
            if is_building
                && !matches!(&operand.expr, Expr::Ident(name) if TYPES.contains(&name.as_str()))
            {
                wrap(operand, guards::FITS);
            }
        }
        cost
    }

    /// Notes each `a.b[index]` at the start of a chain, and makes it `a.b['key']` if it has a pick.
    fn pick(&mut self, node: &mut IdedExpr) {
        let call = match &mut node.expr {
            Expr::Select(select) => return self.pick(&mut select.operand),
            Expr::Call(call) if call.func_name == operators::INDEX => call,
            _ => return,
        };
        let [list, index] = &mut call.args[..] else {
            return;
        };
        let is_seen = self.indexings.iter().any(|(_, seen)| seen.id == index.id);
        if is_seen || matches!(index.expr, Expr::Literal(LiteralValue::String(_))) {
            return;
        }
        if let Some(path) = path_of(list).filter(|_| self.bound.is_empty()) {
            let key = self.picks.get(self.indexings.len()).cloned().flatten();
            self.indexings.push((path, index.clone()));
            if let Some(key) = key {
                index.expr = Expr::Literal(LiteralValue::String(key.into()));
            }
        }
    }

    fn read(&mut self, names: Vec<(String, bool)>, how: &Reads) {
        let (path, tested): (Vec<String>, Vec<bool>) = names.into_iter().unzip();
        if !self.bound.contains(&path[0]) {
            self.reads.add(&path, how);
            self.references.insert(Reference {
                root: path[0].clone(),
                key: path.get(1).cloned(),
                tested: tested.get(1) == Some(&true),
            });
        }
    }

    fn call(&mut self, call: &mut CallExpr) {
        if !is_operator(call) {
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
            if let Some(name) =
                guards::replacement(call).filter(|_| !matches!(on, Receiver::Namespace(_)))
            {
                call.func_name = name.to_owned();
            }
            self.calls.insert(Callee { name, on });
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
            wrap(&mut each.iter_range, ORDERED);
        }
        rounds.saturating_mul(step).max(outside)
    }
}

/// What one part of an expression reads.
pub(super) fn references(node: &IdedExpr) -> BTreeSet<Reference> {
    let mut walk = Inventory::default();
    walk.visit(&mut node.clone());
    walk.references
}

fn length_of(node: &IdedExpr) -> u64 {
    match &node.expr {
        Expr::List(list) => list.elements.len() as u64,
        Expr::Call(call) if call.func_name.ends_with("range") => {
            match call.args.first().map(|arg| &arg.expr) {
                Some(Expr::Literal(LiteralValue::Int(length))) => length.inner().unsigned_abs(),
                // The places of a list are as many as its items.
                Some(Expr::Call(inner)) if inner.func_name == "size" => UNKNOWN_LENGTH,
                _ => MAX_RANGE.unsigned_abs(),
            }
        }
        _ => UNKNOWN_LENGTH,
    }
}

fn is_operator(call: &CallExpr) -> bool {
    let name = &call.func_name;
    name.starts_with(['_', '!', '-', '@']) && !name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

pub(super) fn wrap(node: &mut IdedExpr, function: &str) {
    let args = vec![std::mem::take(node)];
    node.expr = Expr::Call(CallExpr {
        func_name: function.to_owned(),
        target: None,
        args,
    });
}

fn builds_a_value(node: &IdedExpr) -> bool {
    match &node.expr {
        Expr::List(_) | Expr::Map(_) => true,
        // `map` adds `@result + [x]`, which the interpreter does in place only in this very form.
        Expr::Call(call) if call.func_name == operators::ADD => {
            !matches!(call.args.first().map(|first| &first.expr), Some(Expr::Ident(name)) if name.starts_with('@'))
        }
        Expr::Call(call) => !is_operator(call),
        _ => false,
    }
}

/// For `size(x)`, `x.size()` and `x[i]`, which need less than all of `x`.
fn use_of_first_operand(node: &IdedExpr) -> Option<Reads> {
    let Expr::Call(call) = &node.expr else {
        return None;
    };
    match (
        call.func_name.as_str(),
        call.args.len() + usize::from(call.target.is_some()),
    ) {
        ("size", 1) => Some(Reads::Size),
        (operators::INDEX, 2) => Some(Reads::Indexed),
        _ => None,
    }
}

fn plain_chain(node: &IdedExpr) -> Option<Vec<(String, bool)>> {
    chain(node).filter(|names| names.iter().all(|(_, tested)| !tested))
}
