//! Functions that `syntax` puts into an expression, so that it keeps to its allowance of memory,
//! and those of `empty`. Their names start with `@`, which no suite can write.

use super::numbers::Operands;
use super::{allowance, regexes};
use cel::common::ast::{CallExpr, Expr, IdedExpr};
use cel::common::functions::Function;
use cel::common::types::{CelBool, CelInt, CelList, CelString, DYN_TYPE};
use cel::common::value::CowVal;
use cel::{Context, Env, ExecutionError, Value as Cel};
use std::sync::{Arc, LazyLock};

/// Gives its argument back, if memory is left. It stands around each operand of whatever builds a
/// value, so memory is looked at before and after every such step.
pub(super) const FITS: &str = "@fits";
/// These give their argument back, unless it is an empty list or an empty text.
pub(super) const SOME_ELEMENT: &str = "@some_element";
pub(super) const SOME_TEXT: &str = "@some_text";

/// What one short text in a list takes, and the longest that `format` makes a number.
const ITEM: usize = 80;
const NUMBER: usize = 420;

/// Methods that we call in the interpreter's place. All but `matches` can give far more than they
/// are given, so the size of their result is worked out first.
const METHODS: [(&str, Function); 5] = [
    ("@replace", |all| {
        let (text, from, to) = (text(&all, 0), text(&all, 1), text(&all, 2));
        let growth = to.len().saturating_sub(from.len());
        let count = if growth > 0 {
            text.matches(from).take(at_most(&all, 3)).count()
        } else {
            0
        };
        call("replace", count.saturating_mul(growth), all)
    }),
    ("@split", |all| {
        let count = text(&all, 0)
            .matches(text(&all, 1))
            .take(at_most(&all, 2))
            .count();
        call("split", count.saturating_mul(ITEM), all)
    }),
    ("@join", |all| {
        let count = all
            .first()
            .and_then(|list| list.downcast_ref::<CelList>())
            .map_or(0, |list| list.len());
        call("join", count.saturating_mul(text(&all, 1).len()), all)
    }),
    ("@format", |all| {
        call(
            "format",
            text(&all, 0).matches('%').count().saturating_mul(NUMBER),
            all,
        )
    }),
    ("@matches", |all| {
        let is_texts = all.len() == 2
            && all
                .iter()
                .all(|one| one.downcast_ref::<CelString>().is_some());
        match is_texts.then(|| regexes::compiled(text(&all, 1))) {
            Some(Ok(regex)) => Ok(CowVal::owned(CelBool::from(regex.is_match(text(&all, 0))))),
            // For the interpreter's own error.
            _ => call("matches", 0, all),
        }
    }),
];
/// The most arguments that one of them takes.
const ARGUMENTS: usize = 3;

/// The name of our own function that is called in place of a method.
pub(super) fn replacement(call: &CallExpr) -> Option<&'static str> {
    let is_ours = call.args.len() <= ARGUMENTS
        && (call.target.is_some() || call.func_name == "matches" && call.args.len() == 2);
    METHODS
        .iter()
        .map(|(name, _)| *name)
        .find(|name| is_ours && name[1..] == call.func_name)
}

/// An operand of another type counts as empty, and the interpreter then refuses it.
fn text<'a>(operands: &'a Operands<'_, '_>, index: usize) -> &'a str {
    let text = operands
        .get(index)
        .and_then(|one| one.downcast_ref::<CelString>());
    text.map_or("", CelString::inner)
}

fn at_most(operands: &Operands<'_, '_>, index: usize) -> usize {
    let count = operands
        .get(index)
        .and_then(|one| one.downcast_ref::<CelInt>());
    count
        .and_then(|count| usize::try_from(*count.inner()).ok())
        .unwrap_or(usize::MAX)
}

/// Calls the interpreter's own method, if there is room for `more` bytes.
fn call<'b, 'v>(
    method: &str,
    more: usize,
    operands: Operands<'b, 'v>,
) -> Result<CowVal<'b, 'v>, ExecutionError> {
    static PLAIN: LazyLock<Arc<Env>> = LazyLock::new(|| {
        let mut env = Env::stdlib();
        // Declaring fails only on a clash of names, which the tests of these methods would show.
        let _ = cel::extensions::strings(&mut env);
        Arc::new(env)
    });
    allowance::check(more)?;
    let (mut context, mut args) = (Context::with_env(PLAIN.clone()), Vec::new());
    for (name, operand) in ["a", "b", "c", "d"].into_iter().zip(operands) {
        context.add_variable_as_val(name, operand.into_owned());
        args.push(IdedExpr {
            id: 0,
            expr: Expr::Ident(name.to_owned()),
        });
    }
    let target = (!args.is_empty()).then(|| Box::new(args.remove(0)));
    let node = IdedExpr {
        id: 0,
        expr: Expr::Call(CallExpr {
            func_name: method.to_owned(),
            target,
            args,
        }),
    };
    Ok(CowVal::Owned(
        Cel::resolve_val(&node, &context)?.into_owned(),
    ))
}

fn unless_empty<'b, 'v>(
    guard: &str,
    is_empty: bool,
    mut one: Operands<'b, 'v>,
) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let value = one.pop().filter(|_| !is_empty);
    value.ok_or_else(|| ExecutionError::function_error(guard, "it is empty"))
}

pub(super) fn declare(env: &mut Env) -> Result<(), cel::DeclarationError> {
    let any = |count| std::iter::repeat_with(|| DYN_TYPE).take(count).collect();
    env.add_overload(FITS, FITS, any(1), |mut one| {
        allowance::check(0)?;
        one.pop()
            .ok_or_else(ExecutionError::missing_argument_or_target)
    })?;
    env.add_overload(SOME_ELEMENT, SOME_ELEMENT, any(1), |one| {
        let list = one.first().and_then(|one| one.downcast_ref::<CelList>());
        unless_empty(SOME_ELEMENT, list.is_some_and(|list| list.is_empty()), one)
    })?;
    env.add_overload(SOME_TEXT, SOME_TEXT, any(1), |one| {
        let text = one.first().and_then(|one| one.downcast_ref::<CelString>());
        unless_empty(
            SOME_TEXT,
            text.is_some_and(|text| text.inner().is_empty()),
            one,
        )
    })?;
    for (name, function) in METHODS {
        env.add_overload(name, name, any(2), function)?;
        for count in 0..=ARGUMENTS {
            env.add_member_overload(
                name,
                &format!("{name}{count}"),
                DYN_TYPE,
                any(count),
                function,
            )?;
        }
    }
    Ok(())
}
