//! Exact numbers in CEL. The interpreter has no integer past 64 bits, and compares an integer
//! with a double by rounding it. So comparisons are ours, and agree with those of `expect`.

use crate::journal::numbers::{compare, is_long};
use cel::common::ast::operators;
use cel::common::functions::Function;
use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelNull, CelString, CelUInt,
};
use cel::common::types::{DYN_TYPE, Type};
use cel::common::value::{CowVal, Val};
use cel::objects::Opaque;
use cel::{Env, ExecutionError, Value as Cel};
use serde_json::Number;
use std::cmp::Ordering;
use std::sync::Arc;

const LONG_INTEGER: &str = "long integer";

/// It can be compared and passed on. Arithmetic on it is an error, unless `double` rounds it first.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct LongInteger(pub Number);

impl Opaque for LongInteger {
    fn runtime_type_name(&self) -> &str {
        LONG_INTEGER
    }
}

pub(super) fn to_cel(number: &Number) -> Box<dyn Val> {
    // Signed where it fits, or `result.status + 1` would be an error.
    match (number.as_i64(), number.as_u64()) {
        (Some(signed), _) => Box::new(CelInt::from(signed)),
        (_, Some(unsigned)) => Box::new(CelUInt::from(unsigned)),
        _ if is_long(number) => {
            let long = Cel::Opaque(Arc::new(LongInteger(number.clone())));
            long.try_into().unwrap_or_else(|_| Box::new(CelNull) as _)
        }
        _ => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
    }
}

fn to_number(value: &dyn Val) -> Option<Number> {
    if !["int", "uint", "double", LONG_INTEGER].contains(&value.get_type().name()) {
        return None;
    }
    match Cel::try_from(value).ok()? {
        Cel::Int(number) => Some(number.into()),
        Cel::UInt(number) => Some(number.into()),
        Cel::Float(number) => Number::from_f64(number),
        Cel::Opaque(opaque) => Some(opaque.downcast_ref::<LongInteger>()?.0.clone()),
        _ => None,
    }
}

/// None unless they are numbers, of which the interpreter might round one.
fn exact_order(a: &dyn Val, b: &dyn Val) -> Option<Ordering> {
    let kind = a.get_type().name();
    if kind == b.get_type().name() && kind != LONG_INTEGER {
        return None;
    }
    compare(&to_number(a)?, &to_number(b)?)
}

fn equal(a: &dyn Val, b: &dyn Val) -> bool {
    if let Some((a, b)) = a.downcast_ref::<CelList>().zip(b.downcast_ref::<CelList>()) {
        return a.len() == b.len()
            && a.inner()
                .iter()
                .zip(b.inner())
                .all(|(a, b)| equal(&**a, &**b));
    }
    if let Some((left, right)) = a.downcast_ref::<CelMap>().zip(b.downcast_ref::<CelMap>()) {
        return left.len() == right.len()
            && (left.inner().iter()).all(|(key, value)| match right.inner().get(key) {
                Some(other) => equal(&**value, &**other),
                // Only the interpreter knows that the keys 1 and 1u are the same.
                None => a.equals(b),
            });
    }
    exact_order(a, b).map_or_else(|| a.equals(b), Ordering::is_eq)
}

pub(super) type Operands<'b, 'v> = Vec<CowVal<'b, 'v>>;

/// Applies a test to two operands. If it has no answer, their types are wrong.
fn apply<'b, 'v>(
    operator: &str,
    operands: &Operands<'b, 'v>,
    test: impl Fn(&dyn Val, &dyn Val) -> Option<bool>,
) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let answer = match &operands[..] {
        [a, b] => test(a.as_ref(), b.as_ref()),
        _ => None,
    };
    let types = operands.iter().map(|one| one.get_type().name().to_owned());
    let answer =
        answer.ok_or_else(|| ExecutionError::no_such_overload(operator, types.collect()))?;
    Ok(CowVal::owned(CelBool::from(answer)))
}

fn order(a: &dyn Val, b: &dyn Val) -> Option<Ordering> {
    exact_order(a, b).or_else(|| a.as_comparer()?.compare(b).ok())
}

fn is_in(item: &dyn Val, whole: &dyn Val) -> Option<bool> {
    match whole.downcast_ref::<CelList>() {
        Some(list) => Some(list.inner().iter().any(|other| equal(item, &**other))),
        None => whole.as_container()?.contains(item).ok(),
    }
}

/// Each operator, the name of the function that replaces it, and that function.
const COMPARISONS: [(&str, &str, Function); 7] = {
    use operators::{EQUALS, GREATER, GREATER_EQUALS, IN, LESS, LESS_EQUALS, NOT_EQUALS};
    [
        (EQUALS, "==", |both| {
            apply(EQUALS, &both, |a, b| Some(equal(a, b)))
        }),
        (NOT_EQUALS, "!=", |both| {
            apply(NOT_EQUALS, &both, |a, b| Some(!equal(a, b)))
        }),
        (LESS, "<", |both| {
            apply(LESS, &both, |a, b| order(a, b).map(Ordering::is_lt))
        }),
        (LESS_EQUALS, "<=", |both| {
            apply(LESS_EQUALS, &both, |a, b| order(a, b).map(Ordering::is_le))
        }),
        (GREATER, ">", |both| {
            apply(GREATER, &both, |a, b| order(a, b).map(Ordering::is_gt))
        }),
        (GREATER_EQUALS, ">=", |both| {
            apply(GREATER_EQUALS, &both, |a, b| {
                order(a, b).map(Ordering::is_ge)
            })
        }),
        (IN, "in", |both| apply(IN, &both, is_in)),
    ]
};

/// The function to call in place of a comparison operator.
pub(super) fn replacement(operator: &str) -> Option<&'static str> {
    let found = COMPARISONS.iter().find(|(own, ..)| *own == operator);
    found.map(|(_, name, _)| *name)
}

fn only_number(operands: &Operands<'_, '_>) -> Result<Number, ExecutionError> {
    let number = operands.first().and_then(|one| to_number(one.as_ref()));
    number.ok_or_else(ExecutionError::missing_argument_or_target)
}

pub(super) fn declare(env: &mut Env) -> Result<(), cel::DeclarationError> {
    for (_, name, function) in COMPARISONS {
        env.add_overload(name, name, vec![DYN_TYPE, DYN_TYPE], function)?;
    }
    let long = || vec![Type::new_opaque_type(LONG_INTEGER)];
    env.add_overload("string", "long_to_string", long(), |one| {
        Ok(CowVal::owned(CelString::from(
            only_number(&one)?.to_string(),
        )))
    })?;
    env.add_overload("double", "long_to_double", long(), |one| {
        let double = only_number(&one)?.as_f64().unwrap_or(f64::NAN);
        Ok(CowVal::owned(CelDouble::from(double)))
    })
}
