//! A JSON list or map that is only measured or indexed, so the interpreter needs no copy of it.

use super::Reads;
use cel::ExecutionError;
use cel::common::traits::{Indexer, Sizer};
use cel::common::types::{CelInt, CelString, LIST_TYPE, MAP_TYPE, Type};
use cel::common::value::{CowVal, Val};
use serde_json::Value;

#[derive(Debug, Clone, Copy)]
pub(super) struct Lazy<'j>(pub &'j Value);

impl Val for Lazy<'_> {
    fn get_type(&self) -> &Type {
        if self.0.is_object() {
            &MAP_TYPE
        } else {
            &LIST_TYPE
        }
    }

    fn cel_type() -> &'static Type {
        &LIST_TYPE
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        Some(self)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v>
    where
        Self: 'v,
    {
        Box::new(*self)
    }
}

impl Sizer for Lazy<'_> {
    fn size(&self) -> CelInt {
        let size = self
            .0
            .as_array()
            .map(Vec::len)
            .or(self.0.as_object().map(serde_json::Map::len));
        CelInt::from(size.unwrap_or(0) as i64)
    }
}

impl Indexer for Lazy<'_> {
    fn get<'b, 'v>(&'b self, index: &dyn Val) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        let by_number = || {
            self.0
                .get(usize::try_from(*index.downcast_ref::<CelInt>()?.inner()).ok()?)
        };
        let by_key = || self.0.get(index.downcast_ref::<CelString>()?.inner());
        if let Some(found) = by_number().or_else(by_key) {
            return Ok(CowVal::Owned(Reads::Whole.value(found)));
        }
        // The interpreter's own list or map decides on any other index, and words the error.
        let whole = Reads::Whole.value(self.0).into_indexer();
        Ok(CowVal::Owned(
            whole
                .ok_or_else(ExecutionError::missing_argument_or_target)?
                .steal(index)?,
        ))
    }

    fn steal<'v>(self: Box<Self>, index: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.get(index).map(CowVal::into_owned)
    }
}
