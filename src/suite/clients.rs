//! The agent clients that a `client` step can run. Each is a data file; none has code of its own.

pub mod command;
pub mod file;
pub mod names;
pub mod places;
pub mod script;
pub mod template;

use include_dir::{Dir, include_dir};
use serde_json::Value;

use super::probe::Probe;
use crate::journal::json::{self, WrongShape};
use command::Command;
use file::{ClientFile, FileError, Transport};
use places::Places;

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/clients");

/// The names of the built-in clients.
pub fn built_in() -> impl Iterator<Item = &'static str> {
    BUILT_IN
        .files()
        .filter_map(|file| file.path().file_stem()?.to_str())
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
        let found = BUILT_IN.get_file(&origin);
        let found = found.ok_or_else(|| ClientError::Unknown(name.to_owned()))?;
        (origin, found.contents().to_vec())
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

#[cfg(test)]
mod tests {
    use super::*;

    const AWKWARD: &str = "a \"b\" \\ 'c' {prompt}\n[d] # é";

    #[test]
    fn every_built_in_client_has_both_transports_and_a_switch() {
        assert_eq!(built_in().count(), 8);
        let places = Places {
            mcp_url: "the-url".into(),
            mcp_argv: vec!["the-shim".into(), "its-argument".into()],
            mcp_headers: [("x-key".into(), "the-key".into())].into(),
            gateway: "the-gateway".into(),
            ..Places::default()
        };
        for name in built_in() {
            let client = load(name, "", &|_| None).unwrap().client;
            let all = |transport, off| {
                format!(
                    "{:?}",
                    client.launch(transport, off, &places.values()).unwrap()
                )
            };
            let (stdio, http) = (all(Transport::Stdio, false), all(Transport::Http, false));
            for words in ["the-shim", "its-argument", "the-gateway"] {
                assert!(stdio.contains(words), "{name}: {words}");
            }
            assert!(
                http.contains("the-url") && http.contains("the-key"),
                "{name}"
            );
            let off = all(Transport::Http, true);
            assert!(off != http && off.contains("the-url"), "{name}");
        }
    }

    #[test]
    fn values_are_escaped_for_the_files_format() {
        let places = Places {
            mcp_argv: vec![AWKWARD.into()],
            server: "s".into(),
            ..Places::default()
        };
        let files = |name| {
            let client = load(name, "", &|_| None).unwrap().client;
            client
                .launch(Transport::Stdio, false, &places.values())
                .unwrap()
                .files
        };
        let json: Value = serde_json::from_str(&files("claude")["mcp.json"]).unwrap();
        assert_eq!(json["mcpServers"]["s"]["command"], AWKWARD);
        // A literal string of several lines, in which nothing needs an escape.
        let toml = &files("codex")[".codex/config.toml"];
        assert!(
            toml.contains(&format!("command = '''\n{AWKWARD}'''\n")),
            "{toml}"
        );
    }

    #[test]
    fn a_bad_client_file_is_refused_with_its_name_and_the_cause() {
        for (rest, words) in [
            ("", "needs a `stdio` or an `http` section"),
            ("http: {arg: []}", "unknown field `arg`"),
            ("http: {args: ['{url}']}", "unknown placeholder `{url}`"),
            ("http: {files: {../a.json: {}}}", "stay inside"),
            ("http: {files: {a.json: '{mcp_url}'}}", "as a mapping"),
            ("http: {files: {a.ini: {}}}", "as text"),
            ("http: {files: {a.toml: {key: null}}}", "a.toml"),
        ] {
            let read = |_: &str| Some(format!("title: T\nprogram: t\n{rest}").into_bytes());
            let error = load("mine", "mine.yaml", &read).unwrap_err().to_string();
            assert!(
                error.starts_with("mine.yaml") && error.contains(words),
                "{error}"
            );
        }
    }
}
