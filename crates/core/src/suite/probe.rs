//! How a tool is looked for, and which one a lane gets.

use super::version::Range;
use crate::journal::Tool;
use serde::Deserialize;

/// A lane has these from one JDK.
pub const JDK_PROGRAMS: [&str; 3] = ["java", "javac", "jar"];

/// What was found for an entry of `requires`.
#[derive(Debug, Clone)]
pub struct Choice {
    pub tool: Tool,
    pub range: Option<Range>,
    /// PATH may lead to another, so the lane's commands need its folder first there.
    pub needs_path: bool,
}

/// How to find a tool and ask for its version.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct Probe {
    /// The program, if it is not called as the tool is.
    pub command: Option<String>,
    /// What makes it print its version; `--version` by default. With `[]` it is only looked for.
    pub args: Option<Vec<String>>,
    /// How to install it.
    pub hint: Option<String>,
}
