//! CEL's values as JSON, and back.

use super::error::Error;
use super::numbers::LongInteger;
use super::reads::Reads;
use cel::{ExecutionError, Value as Cel};
use serde_json::Value;

pub(super) fn from_json(value: &Value) -> Result<Cel, ExecutionError> {
    Cel::try_from(&*Reads::Whole.value(value))
}

pub(super) fn to_json(value: &Cel) -> Result<Value, Error> {
    Ok(match value {
        Cel::Null => Value::Null,
        Cel::Bool(flag) => (*flag).into(),
        Cel::Int(number) => (*number).into(),
        Cel::UInt(number) => (*number).into(),
        Cel::Float(number) if number.is_finite() => (*number).into(),
        Cel::String(text) => text.as_str().into(),
        Cel::List(items) => items.iter().map(to_json).collect::<Result<_, _>>()?,
        Cel::Map(map) => {
            let mut pairs: Vec<_> = map.map.iter().collect();
            pairs.sort_by_key(|(key, _)| *key);
            let pairs = pairs
                .into_iter()
                .map(|(key, value)| Ok((key.to_string(), to_json(value)?)));
            Value::Object(pairs.collect::<Result<_, Error>>()?)
        }
        Cel::Opaque(opaque) if let Some(LongInteger(number)) = opaque.downcast_ref() => {
            number.clone().into()
        }
        other => return Err(Error::NotJson(other.type_of().to_string())),
    })
}
