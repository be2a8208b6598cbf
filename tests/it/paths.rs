//! Awkward work paths and line endings, on every system.

use crate::common::{Ran, Sandbox, repo};
use serde_json::json;
use std::process::Command;

#[test]
fn each_kind_of_path_has_its_characters_and_holds_files() {
    for (kind, present, absent) in [
        ("spaces", " ", "ö&"),
        ("unicode", " ö工", "&"),
        ("symbols", " &$%'#+([", "ö"),
    ] {
        let steps = json!([
            {"write": {"path": "a/b", "text": "${{ nonce }}"}},
            {"copy": {"from": "a", "to": "c"}},
            {"file": "${{ work }}/c/b", "expect": {"text": "${{ nonce }}"}},
            {"each": present.chars().collect::<Vec<_>>(), "value": "${{ work }}", "assert": "result.value.contains(item)"},
            {"each": absent.chars().collect::<Vec<_>>(), "value": "${{ work }}", "assert": "!result.value.contains(item)"},
        ]);
        let suite = json!({"scenarios": [{"name": "files", "steps": steps}]});
        Sandbox::with_suite(&format!("{suite:#}"))
            .run(&["run", "--paths", kind])
            .exits(0);
    }
}

fn reload(paths: &str) -> Ran {
    Sandbox::new().run(&["run", "reload", "--lane", "2025-06-18", "--paths", paths])
}

#[test]
fn reload_passes_below_a_path_with_symbols() {
    reload("symbols").exits(0);
}

/// On Windows, the JVM reads its arguments in the system's code page, which may lack these letters.
#[cfg(not(windows))]
#[test]
fn reload_passes_below_a_unicode_path() {
    reload("unicode").exits(0);
}

fn git(sandbox: &Sandbox, args: &[&str]) {
    let output = Command::new("git")
        .current_dir(sandbox.dir())
        .args(args)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
}

/// A suite that refers to each kind of file, committed and then checked out as Git for Windows does.
fn digests_under_autocrlf(attributes: &str) -> ([String; 2], Vec<u8>) {
    let sandbox = Sandbox::new();
    let suite = "include: [lib.yaml]\ndata: { d: d.json }\nfiles: [App.java]\nscenarios:\n  - { name: s, steps: [use: g] }\n";
    let library = "groups:\n  g:\n    - value: |\n        a\n        b\n      expect: { value: '${{ data.d.text }}' }\n";
    sandbox.write("unix/proofmark.yaml", suite);
    sandbox.write("unix/lib.yaml", library);
    sandbox.write("unix/d.json", "{\n\"text\": \"a\\nb\\n\"\n}\n");
    sandbox.write("unix/App.java", "class App {\n}\n");
    sandbox.write("unix/.gitattributes", attributes);
    git(&sandbox, &["init", "unix"]);
    git(&sandbox, &["-C", "unix", "add", "."]);
    git(
        &sandbox,
        &[
            "-C",
            "unix",
            "-c",
            "core.autocrlf=true",
            "checkout-index",
            "--all",
            "--prefix=../windows/",
        ],
    );
    let digest = |folder| {
        let evidence = sandbox.run(&["run", folder]).exits(0).evidence();
        evidence["suite"]["sha256"].as_str().unwrap().to_owned()
    };
    let digests = ["unix", "windows"].map(digest);
    sandbox.write("unix/App.java", "class App {\n\n}\n");
    assert_ne!(digest("unix"), digests[0]);
    (
        digests,
        std::fs::read(sandbox.dir().join("windows/App.java")).unwrap(),
    )
}

#[test]
fn autocrlf_changes_a_suites_bytes_but_not_its_digest() {
    let ([unix, windows], source) = digests_under_autocrlf("");
    assert_eq!(source, b"class App {\r\n}\r\n");
    assert_eq!(unix, windows);
}

#[test]
fn autocrlf_changes_nothing_under_our_attributes() {
    let attributes = std::fs::read_to_string(repo(".gitattributes")).unwrap();
    let ([unix, windows], source) = digests_under_autocrlf(&attributes);
    assert_eq!(source, b"class App {\n}\n");
    assert_eq!(unix, windows);
}
