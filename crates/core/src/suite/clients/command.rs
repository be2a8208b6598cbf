//! A command line that replaces a client's own.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::suite::values::Text;

/// A command with placeholders such as `{prompt}`. A line is split into words as a shell would
/// split it, before anything is filled in; no shell runs it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a command line or a list of words")]
pub enum Command {
    Line(Text),
    Words(Vec<Text>),
}

impl Default for Command {
    fn default() -> Self {
        Self::Words(Vec::new())
    }
}

/// The environment variable that replaces a client's command.
pub fn variable(client: &str) -> String {
    let name = super::names::plain(client).to_ascii_uppercase();
    format!("PROOFMARK_CLIENT_{name}_COMMAND")
}

#[derive(Debug, thiserror::Error)]
pub enum BadCommand {
    #[error("{origin}: {cause}")]
    Quotes {
        origin: String,
        cause: shell_words::ParseError,
    },
    #[error("{variable}: {cause}")]
    Variable {
        variable: String,
        cause: std::env::VarError,
    },
}

impl Command {
    /// The words of this command or, if it is empty, of the client's variable. None keeps the
    /// client's own command. The step comes first so that a witness can replace any command.
    pub fn words(&self, client: &str) -> Result<Option<Vec<String>>, BadCommand> {
        let split = |line: &str, origin: &str| {
            shell_words::split(line).map_err(|cause| BadCommand::Quotes {
                origin: origin.to_owned(),
                cause,
            })
        };
        let mut words = match self {
            Self::Line(line) => split(line, "`command`")?,
            Self::Words(words) => words.iter().map(ToString::to_string).collect(),
        };
        if words.is_empty() {
            let variable = variable(client);
            words = match std::env::var(&variable) {
                Ok(line) => split(&line, &variable)?,
                Err(std::env::VarError::NotPresent) => Vec::new(),
                Err(cause) => return Err(BadCommand::Variable { variable, cause }),
            };
        }
        Ok(Some(words).filter(|words| !words.is_empty()))
    }
}
