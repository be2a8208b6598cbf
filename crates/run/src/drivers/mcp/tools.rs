//! What the client must know of a tool to call it.

use std::collections::HashMap;

use serde_json::Value;
use tokio::time::Instant;

use crate::suite::actions::mcp::schema::{self, BadAnnotation, Mirrored};

pub struct KnownTool {
    pub mirrored: Result<Vec<Mirrored>, BadAnnotation>,
    pub is_task_only: bool,
}

impl KnownTool {
    pub fn of(definition: &Value, mirrors: bool) -> Self {
        Self {
            mirrored: match mirrors {
                true => schema::mirrored(&definition["inputSchema"]),
                false => Ok(Vec::new()),
            },
            is_task_only: definition["execution"]["taskSupport"] == "required",
        }
    }
}

/// A session's latest list of tools.
#[derive(Default)]
pub struct KnownTools {
    pub by_name: HashMap<String, KnownTool>,
    /// As they were journaled.
    pub pages: Vec<Value>,
    /// The inbox's count of changes when it was fetched.
    pub changes: u64,
    /// By its `ttlMs`.
    pub stale_at: Option<Instant>,
}

impl KnownTools {
    pub fn is_current(&self, tool: &str, changes: u64) -> bool {
        self.changes == changes
            && self.stale_at.is_none_or(|stale| Instant::now() < stale)
            && self.by_name.contains_key(tool)
    }
}
