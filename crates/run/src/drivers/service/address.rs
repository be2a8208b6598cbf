//! How a service is reached.

use crate::drivers::process::Launch;
use crate::suite::values::Env;
use std::path::PathBuf;

/// Where a service listens or how it starts; a recorder forwards to this and to nothing else.
#[derive(Debug, Clone, Default)]
pub struct Address {
    pub port: Option<u16>,
    pub url: Option<String>,
    pub headers: Env,
    pub port_file: Option<PathBuf>,
    pub launch: Launch,
}
