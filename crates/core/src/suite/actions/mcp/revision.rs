//! The protocol's revisions, and what differs between them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A revision of the Model Context Protocol.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Revision {
    #[serde(rename = "2024-11-05")]
    Nov2024,
    #[serde(rename = "2025-03-26")]
    Mar2025,
    #[serde(rename = "2025-06-18")]
    Jun2025,
    #[serde(rename = "2025-11-25")]
    Nov2025,
    #[serde(rename = "2026-07-28")]
    Jul2026,
}

impl Revision {
    /// Oldest first.
    pub const ALL: [Self; 5] = [
        Self::Nov2024,
        Self::Mar2025,
        Self::Jun2025,
        Self::Nov2025,
        Self::Jul2026,
    ];
    pub const NEWEST: Self = Self::Jul2026;
    pub const NEWEST_WITH_HANDSHAKE: Self = Self::Nov2025;

    pub fn name(self) -> &'static str {
        match self {
            Self::Nov2024 => "2024-11-05",
            Self::Mar2025 => "2025-03-26",
            Self::Jun2025 => "2025-06-18",
            Self::Nov2025 => "2025-11-25",
            Self::Jul2026 => "2026-07-28",
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|known| known.name() == name)
    }

    /// Sessions start with `initialize`, and the server may send requests of its own.
    pub fn has_handshake(self) -> bool {
        self <= Self::NEWEST_WITH_HANDSHAKE
    }

    pub fn has_batches(self) -> bool {
        self <= Self::Mar2025
    }

    pub fn has_structured_content(self) -> bool {
        self >= Self::Jun2025
    }

    /// Structured content may be any JSON value, not only an object.
    pub fn structures_any_value(self) -> bool {
        self >= Self::Jul2026
    }

    pub fn has_version_header(self) -> bool {
        self >= Self::Jun2025
    }

    /// A schema without `$schema` is JSON Schema 2020-12. Earlier revisions do not say.
    pub fn states_dialect(self) -> bool {
        self >= Self::Nov2025
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
