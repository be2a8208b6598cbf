//! Keeps a check from holding on empty input. In CEL, `all` is true of an empty list, and every text contains
//! the empty one. Where such an operand comes from a result, the check has seen nothing.

use super::functions::ORDERED;
use super::syntax::{Reference, operands, path_of, references, wrap};
use super::{Program, guards, numbers};
use cel::common::ast::{ComprehensionExpr, Expr, IdedExpr, LiteralValue, operators};
use std::collections::BTreeSet;

/// The methods that look for their first argument in a text.
const SEARCHES: [&str; 6] = [
    "contains",
    "startsWith",
    "endsWith",
    "indexOf",
    "lastIndexOf",
    "matches",
];

/// The functions that we put around an operand.
const GUARDS: [&str; 4] = [
    guards::FITS,
    guards::SOME_ELEMENT,
    guards::SOME_TEXT,
    ORDERED,
];

/// What only the planner knows of an expression's names.
pub struct Origins<'a> {
    pub is_observed: &'a dyn Fn(&Reference) -> bool,
    /// Takes the path of a list, such as `result.added`.
    pub may_be_empty: &'a dyn Fn(&[String]) -> bool,
}

impl Program {
    /// The same program, in which each such operand is an error when it is empty. So
    /// `size(x) == 0 || x.all(...)` still holds. None if it has no such operand.
    pub fn refusing_empty(&self, origins: &Origins<'_>) -> Option<Self> {
        let searches = (self.calls.iter()).any(|call| SEARCHES.contains(&call.name.as_str()));
        let mut words = self.source.split(|c: char| !c.is_alphanumeric());
        if !searches && !words.any(|word| word == "all") {
            return None;
        }
        let mut program = self.clone();
        guard(&mut program.tree, origins, &mut Vec::new()).then_some(program)
    }

    /// Whether it is a `?:` of which one outcome is spelled `[]` or `''`.
    pub fn has_an_empty_branch(&self) -> bool {
        let is_empty = |node: &IdedExpr| match &node.expr {
            Expr::List(list) => list.elements.is_empty(),
            _ => is_empty_text(node),
        };
        matches!(&self.tree.expr, Expr::Call(call)
            if call.func_name == operators::CONDITIONAL && call.args.iter().any(is_empty))
    }

    /// The path in `vars.file != ''`, if the program is no more than such a test.
    pub fn tested_for_empty_text(&self) -> Option<Vec<String>> {
        let Expr::Call(call) = &self.tree.expr else {
            return None;
        };
        let name = call.func_name.as_str();
        let compares = [operators::EQUALS, operators::NOT_EQUALS]
            .into_iter()
            .any(|own| name == own || Some(name) == numbers::replacement(own));
        match &call.args[..] {
            [text, empty] if compares && is_empty_text(unwrapped(empty)) => {
                path_of(unwrapped(text))
            }
            _ => None,
        }
    }

    /// The path of each list whose length it states, as `size(result.rows) == item.count` does.
    pub fn counted(&self) -> BTreeSet<Vec<String>> {
        let mut paths = BTreeSet::new();
        if self.calls.iter().any(|call| call.name == "size") {
            count(&mut self.tree.clone(), &mut paths);
        }
        paths
    }
}

/// The node as the suite wrote it.
pub(super) fn unwrapped(node: &IdedExpr) -> &IdedExpr {
    match &node.expr {
        Expr::Call(call) if GUARDS.contains(&call.func_name.as_str()) => {
            call.args.first().map_or(node, unwrapped)
        }
        _ => node,
    }
}

fn is_empty_text(node: &IdedExpr) -> bool {
    matches!(&node.expr, Expr::Literal(LiteralValue::String(text)) if text.inner().is_empty())
}

fn count(node: &mut IdedExpr, paths: &mut BTreeSet<Vec<String>>) {
    let Expr::Call(call) = &node.expr else { return };
    let name = call.func_name.as_str();
    if name == operators::EQUALS || Some(name) == numbers::replacement(operators::EQUALS) {
        paths.extend(call.args.iter().filter_map(|side| match &side.expr {
            Expr::Call(size) if size.func_name == "size" => {
                path_of(unwrapped(size.target.as_deref().or(size.args.first())?))
            }
            _ => None,
        }));
    } else if name == operators::LOGICAL_AND {
        (operands(node).into_iter()).for_each(|operand| count(operand, paths));
    }
}

/// Whether it is an `all`. `all(x, !...)` says that there is no such `x`, as `!exists` does, and
/// an empty list does show that.
fn needs_an_element(each: &ComprehensionExpr) -> bool {
    let Expr::Call(step) = &each.loop_step.expr else {
        return false;
    };
    let is_denial = |body: &IdedExpr| matches!(&body.expr, Expr::Call(call) if call.func_name == operators::LOGICAL_NOT);
    step.func_name == operators::LOGICAL_AND && !step.args.last().is_some_and(is_denial)
}

/// Whether it put in a guard. `bound` has the variables of the macros around the node. A part of one
/// element may well be empty, as the last of a text's lines is.
fn guard(node: &mut IdedExpr, origins: &Origins<'_>, bound: &mut Vec<String>) -> bool {
    let is_observed = |operand: &IdedExpr, bound: &[String]| {
        let reads = references(operand);
        reads.iter().all(|read| !bound.contains(&read.root))
            && reads.iter().any(origins.is_observed)
    };
    if let Expr::Comprehension(each) = &mut node.expr {
        let path = path_of(unwrapped(&each.iter_range));
        let is_needed = needs_an_element(each)
            && is_observed(&each.iter_range, bound)
            && !path.is_some_and(|path| (origins.may_be_empty)(&path));
        let in_range = guard(&mut each.iter_range, origins, bound);
        if is_needed {
            wrap(&mut each.iter_range, guards::SOME_ELEMENT);
        }
        let outer = bound.len();
        bound.push(each.iter_var.clone());
        bound.extend(each.iter_var2.clone());
        let in_body = guard(&mut each.loop_step, origins, bound);
        bound.truncate(outer);
        return is_needed || in_range || in_body;
    }
    let mut is_guarded = false;
    for operand in operands(node) {
        is_guarded |= guard(operand, origins, bound);
    }
    if let Expr::Call(call) = &mut node.expr
        && let name = call.func_name.trim_start_matches('@')
        && SEARCHES.contains(&name)
        && let Some(sought) = call.args.get_mut(usize::from(call.target.is_none()))
    {
        // As with `$matches`, an empty pattern in the suite itself means "any text".
        let is_spelled_empty = name != "matches" && is_empty_text(unwrapped(sought));
        if is_spelled_empty || is_observed(sought, bound) {
            wrap(sought, guards::SOME_TEXT);
            is_guarded = true;
        }
    }
    is_guarded
}
