//! The agent clients that a `client` step can run. Each is a data file; none has code of its own.

pub mod command;
pub mod file;
pub mod names;
pub mod places;
pub mod script;
pub mod template;

use include_dir::{Dir, include_dir};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::actions::parse;
use super::schema::Probe;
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

/// Reads a YAML or JSON document. An error starts with the file's name.
fn from_yaml<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T, String> {
    let text = super::user_files::decode_lines(bytes).map_err(|error| format!("{name}: {error}"))?;
    let value = super::yaml::to_value(name, &text).map_err(|error| error.to_string())?;
    parse(&value).map_err(|error| format!("{name}: {error}"))
}

/// The built-in client `name`, or the client in `file` if that is not empty.
pub fn load(
    name: &str,
    file: &str,
    read: &dyn Fn(&str) -> Option<Vec<u8>>,
) -> Result<ClientFile, String> {
    let (origin, bytes) = if file.is_empty() {
        let origin = format!("{name}.yaml");
        let found = BUILT_IN.get_file(&origin).ok_or_else(|| {
            let known = built_in().collect::<Vec<_>>().join(", ");
            format!(
                "`{name}` is not a built-in client ({known}); describe it in a `file` of your own"
            )
        })?;
        (origin, found.contents().to_vec())
    } else {
        let bytes = read(file).ok_or_else(|| {
            format!("cannot read the client file {file}; is it listed under `files`?")
        })?;
        (file.to_owned(), bytes)
    };
    let client: ClientFile = from_yaml(&origin, &bytes)?;
    if client.stdio.is_none() && client.http.is_none() {
        return Err(format!(
            "{origin}: a client file needs a `stdio` or an `http` section"
        ));
    }
    let values = Places::default().values();
    for transport in [Transport::Stdio, Transport::Http] {
        for off in [false, true] {
            match client.launch(transport, off, &values) {
                Ok(_) | Err(FileError::NoSection(_)) => {}
                Err(error) => return Err(format!("{origin}: {error}")),
            }
        }
    }
    Ok(client)
}

/// Checks what is known of a `client` step at plan time, and names the program that the lane needs.
pub fn requirement(
    request: &Value,
    read: &dyn Fn(&str) -> Option<Vec<u8>>,
) -> Result<Option<(String, Probe)>, String> {
    if let Some(calls) = request.get("script") {
        let calls: Vec<script::Call> = parse(calls).map_err(|error| format!("script: {error}"))?;
        if calls.is_empty() {
            return Err("`script` is empty, so the client would call nothing".into());
        }
        script::validate(&calls).map_err(|error| error.to_string())?;
    }
    let Some(name) = request["name"].as_str() else {
        return Err(
            "a client's `name` must be known before the run: use text, `matrix` or `vars`".into(),
        );
    };
    let client = load(name, request["file"].as_str().unwrap_or_default(), read)?;
    if request["integration"] == "off" && client.disabled.is_none() {
        return Err(FileError::NoSection("disabled").to_string());
    }
    let command: Command = request
        .get("command")
        .map(parse)
        .transpose()?
        .unwrap_or_default();
    if let Some(words) = command.words(name)? {
        template::words(&words, &Places::default().values())
            .map_err(|error| format!("command: {error}"))?;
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
            let client = load(name, "", &|_| None).unwrap();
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
            let client = load(name, "", &|_| None).unwrap();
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
            let error = load("mine", "mine.yaml", &read).unwrap_err();
            assert!(
                error.starts_with("mine.yaml") && error.contains(words),
                "{error}"
            );
        }
    }
}
