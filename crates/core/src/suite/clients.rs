//! The agent clients that a `client` step can run. Each is a data file; none has code of its own.

pub mod command;
pub mod file;
pub mod names;
pub mod places;
pub mod script;
pub mod template;

use serde_json::Value;

use super::probe::Probe;
use crate::journal::json::{self, WrongShape};
use command::Command;
use file::{ClientFile, FileError, Transport};
use places::Places;

/// The names of the built-in clients.
pub fn built_in() -> impl Iterator<Item = &'static str> {
    super::built_in::names("clients")
}

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error(
        "`{0}` is not a built-in client ({known}); describe it in a `file` of your own",
        known = built_in().collect::<Vec<_>>().join(", ")
    )]
    Unknown(String),
    #[error("cannot read the client file {0}; is it listed under `files`?")]
    Unlisted(String),
    #[error(transparent)]
    Yaml(#[from] super::Error),
    #[error("{0}: {1}")]
    InFile(String, Box<dyn std::error::Error + Send + Sync>),
    #[error("{0}: a client file needs a `stdio` or an `http` section")]
    NoTransport(String),
    #[error(transparent)]
    Section(#[from] FileError),
    #[error("script: {0}")]
    ScriptShape(WrongShape),
    #[error("`script` is empty, so the client would call nothing")]
    EmptyScript,
    #[error(transparent)]
    Script(#[from] script::ScriptError),
    #[error("a client's `name` must be known before the run: use text, `matrix` or `vars`")]
    NameNotKnown,
    #[error(transparent)]
    CommandShape(WrongShape),
    #[error(transparent)]
    Command(#[from] command::BadCommand),
    #[error("command: {0}")]
    Placeholder(#[from] template::TemplateError),
}

/// A client's definition, and the text that it was read from.
#[derive(Debug)]
pub struct Loaded {
    pub client: ClientFile,
    pub text: String,
}

/// The built-in client `name`, or the client in `file` if that is not empty.
pub fn load(
    name: &str,
    file: &str,
    read: &dyn Fn(&str) -> Option<Vec<u8>>,
) -> Result<Loaded, ClientError> {
    let (origin, bytes) = if file.is_empty() {
        let origin = format!("{name}.yaml");
        let found = super::built_in::read("clients", &origin);
        let found = found.ok_or_else(|| ClientError::Unknown(name.to_owned()))?;
        (origin, found.to_vec())
    } else {
        let bytes = read(file).ok_or_else(|| ClientError::Unlisted(file.to_owned()))?;
        (file.to_owned(), bytes)
    };
    let in_file = |cause| ClientError::InFile(origin.clone(), cause);
    let text = super::user_files::decode_lines(&bytes).map_err(|error| in_file(error.into()))?;
    let value = super::yaml::to_value(&origin, &text)?;
    let client: ClientFile = json::read(&value).map_err(|error| in_file(error.into()))?;
    if client.stdio.is_none() && client.http.is_none() {
        return Err(ClientError::NoTransport(origin));
    }
    let values = Places::default().values();
    for transport in [Transport::Stdio, Transport::Http] {
        for off in [false, true] {
            match client.launch(transport, off, &values) {
                Ok(_) | Err(FileError::NoSection(_)) => {}
                Err(error) => return Err(in_file(error.into())),
            }
        }
    }
    Ok(Loaded { client, text })
}

/// Checks what is known of a `client` step before the run, and names the program that it needs.
pub fn requirement(
    request: &Value,
    read: &dyn Fn(&str) -> Option<Vec<u8>>,
) -> Result<Option<(String, Probe)>, ClientError> {
    if let Some(calls) = request.get("script") {
        let calls: Vec<script::Call> = json::read(calls).map_err(ClientError::ScriptShape)?;
        if calls.is_empty() {
            return Err(ClientError::EmptyScript);
        }
        script::validate(&calls)?;
    }
    let name = request["name"].as_str().ok_or(ClientError::NameNotKnown)?;
    let client = load(name, request["file"].as_str().unwrap_or_default(), read)?.client;
    if request["integration"] == "off" && client.disabled.is_none() {
        return Err(FileError::NoSection("disabled").into());
    }
    let command = request
        .get("command")
        .map(json::read::<Command>)
        .transpose();
    let command = command
        .map_err(ClientError::CommandShape)?
        .unwrap_or_default();
    if let Some(words) = command.words(name)? {
        template::words(&words, &Places::default().values())?;
        // Whoever names a command wants it run: if it is missing, the lane fails and is not skipped.
        return Ok(None);
    }
    let variable = command::variable(name);
    let how = client
        .install
        .map(|command| format!(" (`{command}`)"))
        .unwrap_or_default();
    let probe = Probe {
        command: Some(client.program),
        args: Some(Vec::new()),
        hint: Some(format!("install {}{how}, or set {variable}", client.title)),
    };
    Ok(Some((name.to_owned(), probe)))
}
