//! The data files that describe the clients.

use proofmark_core::suite::clients::file::Transport;
use proofmark_core::suite::clients::places::Places;
use proofmark_core::suite::clients::{built_in, load};
use serde_json::Value;

const AWKWARD: &str = "a \"b\" \\ 'c' {prompt}\n[d] # é";

#[test]
fn every_built_in_client_has_both_transports_and_a_switch() {
    proofmark::built_in::supply();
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
    proofmark::built_in::supply();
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
