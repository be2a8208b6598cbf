//! Which generation of the judge made a journal. `suite::rules` says what each one applies.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::num::NonZeroU32;

/// All that lands between two releases is one edition.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Edition(NonZeroU32);

impl Edition {
    /// Its files name no edition.
    pub const FIRST: Self = Self::number(1);
    /// The one that `run` writes.
    pub const TODAY: Self = Self::number(3);

    /// For constants; 0 reads as 1.
    pub const fn number(number: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(number.saturating_sub(1)))
    }

    pub fn is_first(&self) -> bool {
        *self == Self::FIRST
    }
}

impl Default for Edition {
    fn default() -> Self {
        Self::FIRST
    }
}

impl std::fmt::Display for Edition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
