//! How a tool is looked for.

use schemars::JsonSchema;
use serde::Deserialize;

/// How to find a tool and ask for its version.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Probe {
    /// The program, if it is not called as the tool is.
    pub command: Option<String>,
    /// What makes it print its version; `--version` by default. With `[]` it is only looked for.
    pub args: Option<Vec<String>>,
    /// How to install it.
    pub hint: Option<String>,
}
