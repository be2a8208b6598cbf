//! Finds the part of an expression that gave an error, to tell whose values were at fault.
//!
//! In `int(result.stdout) > vars.n` it is `int(result.stdout)` if the subject printed `abc`, and
//! the whole comparison if `vars.n` is text.

use super::syntax::{Reference, chain, operands, references};
use cel::common::ast::{ComprehensionExpr, Expr, IdedExpr};
use cel::{Context, ExecutionError, Value as Cel};
use std::collections::BTreeSet;

fn gives(node: &IdedExpr, context: &Context<'_, '_>, error: &ExecutionError) -> bool {
    Cel::resolve_val(node, context).is_err_and(|own| own == *error)
}

/// What the innermost part of `node` that gives `error` reads.
pub(super) fn reads(
    node: &mut IdedExpr,
    context: &Context<'_, '_>,
    error: &ExecutionError,
) -> BTreeSet<Reference> {
    if super::allowance::check(0).is_err() {
        return BTreeSet::new();
    }
    let is_chain = chain(node).is_some();
    let inner = match &mut node.expr {
        Expr::Comprehension(each) => within_macro(each, context, error),
        _ if is_chain => None,
        _ => (operands(node).into_iter())
            .find(|operand| gives(operand, context, error))
            .map(|operand| reads(operand, context, error)),
    };
    inner.unwrap_or_else(|| references(node))
}

fn within_macro(
    each: &mut ComprehensionExpr,
    context: &Context<'_, '_>,
    error: &ExecutionError,
) -> Option<BTreeSet<Reference>> {
    if gives(&each.iter_range, context, error) {
        return Some(reads(&mut each.iter_range, context, error));
    }
    let (range, first) = (each.iter_range.clone(), each.accu_init.clone());
    let list = Cel::resolve_val(&range, context).ok()?;
    let mut items = list.as_iterable()?.iter();
    let mut inner = context.new_inner_scope();
    inner.add_variable_as_val(
        &each.accu_var,
        Cel::resolve_val(&first, context).ok()?.into_owned(),
    );
    while let Some(item) = items.next() {
        inner.add_variable_as_val(&each.iter_var, item.clone_as_boxed());
        if gives(&each.loop_step, &inner, error) {
            // To read an element is to read the list that it came from.
            let found = reads(&mut each.loop_step, &inner, error).into_iter();
            let traced = found.flat_map(|read| match read.root == each.iter_var {
                true => references(&range),
                false => [read].into(),
            });
            return Some(traced.collect());
        }
    }
    None
}
