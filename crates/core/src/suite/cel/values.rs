//! CEL's values as JSON, and back.

use super::allowance;
use super::error::Error;
use super::numbers::LongInteger;
use super::reads::Reads;
use cel::{ExecutionError, Value as Cel};
use serde_json::Value;

pub(super) fn from_json(value: &Value) -> Result<Cel, ExecutionError> {
    Cel::try_from(&*Reads::Whole.value(value))
}

pub(super) fn to_json(value: &Cel) -> Result<Value, Error> {
    allowance::check(0)?;
    Ok(match value {
        Cel::Null => Value::Null,
        Cel::Bool(flag) => (*flag).into(),
        Cel::Int(number) => (*number).into(),
        Cel::UInt(number) => (*number).into(),
        Cel::Float(number) if number.is_finite() => (*number).into(),
        Cel::String(text) => text.as_str().into(),
        Cel::List(items) => {
            let mut list =
                Vec::with_capacity(items.len().min(allowance::LIMIT / size_of::<Value>()));
            items
                .iter()
                .try_for_each(|item| to_json(item).map(|item| list.push(item)))?;
            list.into()
        }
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

/// JSON text, which escapes can make six times as long as the value.
pub(super) fn to_text(value: &Value) -> Result<String, Error> {
    struct Limited(Vec<u8>);
    impl std::io::Write for Limited {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            allowance::check(bytes.len()).map_err(std::io::Error::other)?;
            self.0.write(bytes)
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let mut text = Limited(Vec::new());
    serde_json::to_writer(&mut text, value).map_err(|_| allowance::TooLarge)?;
    Ok(String::from_utf8(text.0).unwrap_or_default())
}
