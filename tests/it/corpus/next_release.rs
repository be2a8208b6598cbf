//! Builds a next release from today's source: every failure is reworded, and a further edition adds a
//! fatal rule. All that was sealed before must still audit.

use super::{Corpus, corpora, items, printed};
use crate::common::{Sandbox, files_below, repo};
use proofmark::journal::Edition;
use regex::{Captures, Regex};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const NAME: &str = "proofmark-next";

/// All that a build reads.
const SOURCES: [&str; 9] = [
    "src",
    "build.rs",
    "suites",
    "projects",
    "clients",
    "fixtures/reference",
    "fixtures/sdk-client",
    "Cargo.toml",
    "Cargo.lock",
];

/// The new rule, added as docs/contributing.md says. No tool that has a name keeps it. `TODAY` and
/// `NEXT` stand for the numbers of those editions.
const PATCHES: [(&str, &str, &str); 5] = [
    (
        "src/journal/edition.rs",
        "Self::number(TODAY)",
        "Self::number(NEXT)",
    ),
    (
        "src/suite/rules.rs",
        "\n}\n\nimpl Rule {",
        "since NEXT { Fatal { NAMED = \"named-tool\", } }\n}\n\nimpl Rule {",
    ),
    (
        "src/judge/mcp/portability.rs",
        "    let prefixed =",
        "    add(rules::NAMED, \"it has a name\".to_owned());\n    let prefixed =",
    ),
    // A name of its own lets it share the compiled dependencies, and leave our binary alone.
    (
        "Cargo.toml",
        "[features]",
        "[[bin]]\nname = \"proofmark-next\"\npath = \"src/main.rs\"\n[features]",
    ),
    ("Cargo.toml", "[package]", "[package]\nautotests = false"),
];

/// The starts of the names of runs that the next release does not audit, by edition.
const LEFT_OUT: [(u32, &str); 4] = [
    // They take as long as all the others of that edition.
    (2, "built-in/"),
    // The `how` of a change against a baseline is a field of the result, and so cannot be reworded.
    (2, "rules/baseline"),
    // From edition 2 on, a `because` that quotes our words needs them kept in `former_words`, which
    // this rewording does not do.
    (2, "witnesses/codes"),
    (2, "lenient/code-matched-as-words"),
];

/// Whether a file words failures. A client's diagnosis is a field of its result, which suites
/// check, so it is a fact.
fn has_wording(name: &str) -> bool {
    name.starts_with("src/judge/") && !name.starts_with("src/judge/client/")
        || ["src/suite/cel/error.rs", "src/suite/template/error.rs"].contains(&name)
}

/// Puts each text of several words into capitals, but for its escapes and placeholders.
fn reword(source: &str) -> String {
    let comment_or_text = Regex::new(r#"(?s)//[^\n]*|'"'|"(\\.|[^"\\])*""#).unwrap();
    let kept_or_word = Regex::new(r"(?s)\\.|\{\{|\{[^}]*\}|([a-z]+)").unwrap();
    let capitals = |part: &Captures| {
        part.get(1)
            .map_or(part[0].to_owned(), |word| word.as_str().to_uppercase())
    };
    let reworded = comment_or_text.replace_all(source, |found: &Captures| match &found[0] {
        text if text.starts_with('"') && text.contains(' ') => {
            kept_or_word.replace_all(text, capitals).into_owned()
        }
        other => other.to_owned(),
    });
    reworded.into_owned()
}

fn next_source(name: &str) -> Vec<u8> {
    let mut bytes = fs::read(repo(name)).unwrap();
    if has_wording(name) {
        bytes = reword(str::from_utf8(&bytes).unwrap()).into();
    }
    let today: u32 = Edition::TODAY.to_string().parse().unwrap();
    for (_, from, to) in PATCHES.iter().filter(|(file, ..)| *file == name) {
        let from = &from.replace("TODAY", &today.to_string());
        let to = &to.replace("NEXT", &(today + 1).to_string());
        let text = str::from_utf8(&bytes).unwrap();
        assert_eq!(text.matches(from).count(), 1, "{name}: {from}");
        bytes = text.replace(from, to).into();
    }
    bytes
}

fn build() -> PathBuf {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let (copy, target) = (scratch.join(NAME), scratch.parent().unwrap());
    let mut stale = files_below(&copy);
    for file in SOURCES
        .iter()
        .flat_map(|source| files_below(repo(source).as_ref()))
    {
        let name = file.strip_prefix(repo("")).unwrap();
        let (path, bytes) = (
            copy.join(name),
            next_source(&name.to_str().unwrap().replace('\\', "/")),
        );
        stale.retain(|other| *other != path);
        // An unchanged file keeps its time, so that Cargo has nothing to do.
        if fs::read(&path).ok().as_ref() != Some(&bytes) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
    }
    stale
        .into_iter()
        .for_each(|file| fs::remove_file(file).unwrap());
    let mut cargo = Command::new(env!("CARGO"));
    // Cargo sets these for a test, and ring's build script watches them. Passed on, they would have
    // ring and all above it compiled anew, here and again in the next ordinary build.
    for (name, _) in std::env::vars_os() {
        let prefixes = ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"];
        if prefixes
            .iter()
            .any(|prefix| name.to_string_lossy().starts_with(prefix))
        {
            cargo.env_remove(name);
        }
    }
    cargo.args([
        "build",
        "--locked",
        "--offline",
        // The dependencies as the tests have them, and our own code as it compiles fastest.
        "--profile=test",
        "--config=profile.test.package.proofmark.opt-level=0",
        "--bin",
        NAME,
        "--target-dir",
    ]);
    let built = cargo.arg(target).current_dir(copy).output().unwrap();
    assert!(
        built.status.success(),
        "{}",
        String::from_utf8_lossy(&built.stderr)
    );
    target.join("debug").join(NAME)
}

fn is_advised(lane: &serde_json::Value) -> bool {
    items(&lane["advisories"]).any(|advisory| advisory["code"] == "named-tool")
}

fn audit_all(next: &Path, corpus: &Corpus) {
    let left_out = LEFT_OUT.iter().filter(|run| run.0 == corpus.edition);
    let is_due = |name: &&str| !left_out.clone().any(|run| name.starts_with(run.1));
    let mut advised = 0;
    for name in corpus.runs().map(|(name, _)| name).filter(is_due) {
        let audit = corpus.audit_with(next, name);
        advised += items(&audit["lanes"])
            .filter(|lane| is_advised(lane))
            .count();
    }
    assert!(advised > 30, "{advised}");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn new_words_and_a_new_fatal_rule_disown_no_evidence() {
    let (next, corpora) = (build(), Vec::from_iter(corpora()));
    std::thread::scope(|scope| {
        for corpus in &corpora {
            scope.spawn(|| audit_all(&next, corpus));
        }
    });
    let corpus = &corpora[0];

    // Today's evidence too, with a witness that names its code.
    let suite = serde_json::json!({
        "vars": { "tools": 1 },
        "services": { "s": { "command": crate::common::mcp::stdio("").command(), "mcp": {} } },
        "scenarios": [{ "name": "lists", "steps": [
            { "mcp": { "service": "s", "list": "tools" }, "assert": "size(result.data.tools) >= vars.tools" },
        ] }],
        "witnesses": [{ "name": "more", "set": { "tools": 99 }, "fails": "lists", "because": "assert" }],
    });
    let today = Sandbox::with_suite(&suite.to_string());
    let lane = today.run(&["run", "--witnesses"]).exits(0).lane(0);
    let audit = corpus.read_with(&next, &["audit", lane.to_str().unwrap(), "--json"]);
    assert!(is_advised(&printed(&audit.exits(0))["lanes"][0]));

    // The controls: that build does fail by its new rule, and does speak in other words.
    let path = today.dir().join("proofmark.yaml");
    let out = today.temp().join("next");
    let run = [
        "run",
        path.to_str().unwrap(),
        "--out",
        out.to_str().unwrap(),
    ];
    corpus.read_with(&next, &run).exits(1).says("[named-tool]");
    corpus
        .read_with(&next, &["audit", "unsealed/failed"])
        .says("IS NOT AS EXPECTED");
}
