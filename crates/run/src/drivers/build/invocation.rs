//! What every tool is given, and what it makes of it.

use std::path::{Path, PathBuf};

use super::user::{Env, User};

pub struct Context<'a> {
    /// The project folder.
    pub dir: &'a Path,
    /// A folder of this lane alone, outside the project.
    pub private: &'a Path,
    pub jdk: Option<&'a Path>,
    /// Where Maven's JVM says which JDK it is.
    pub jvm_logs: Option<&'a Path>,
    pub user: &'a User,
}

/// A tool's whole environment, and the arguments that come before the step's own.
pub struct Invocation {
    pub args: Vec<String>,
    pub env: Env,
    /// Where the tool keeps its downloads.
    pub cache: Option<PathBuf>,
}

pub fn property(name: &str, path: &Path) -> String {
    format!("-D{name}={}", path.display())
}
