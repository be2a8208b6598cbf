//! What each driver reports of one attempt. These types are the stored format: a field may be
//! added with a default, but never renamed, reordered or removed. Whatever a subject said stays
//! plain JSON inside them, since it may be anything.

pub mod agent;
pub mod arrival;
pub mod build;
pub mod client;
pub mod command;
pub mod connection;
pub mod file;
pub mod http;
pub mod mcp;
pub mod mcp_log;
pub mod service;
pub mod subject;
pub mod trace;

use serde::{Deserialize, Serialize};

/// The reply of an action that has nothing to report.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Done {}

/// A number of ours. It is stored as text if it holds a secret by chance: with the secret `4821`,
/// the pid 148213 becomes `1__REDACTED_PIN__3`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum MaybeRedacted<T> {
    Plain(T),
    Redacted(String),
}

impl<T: std::fmt::Display> std::fmt::Display for MaybeRedacted<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Plain(number) => number.fmt(f),
            Self::Redacted(text) => text.fmt(f),
        }
    }
}
