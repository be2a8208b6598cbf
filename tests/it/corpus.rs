//! What a release wrote stays readable, and the suites that it ran still run. The corpus is frozen:
//! when one of these tests fails, mend the product. tests/data/edition-1/README.md describes it.
#![cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "only Linux runs the suites again")
)]

mod advisories;
mod next_release;

use crate::common::{PROOFMARK, Ran, Sandbox, files_below, read_json, repo};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const DATA: &str = "tests/data/edition-1";

/// A status for each `SUITE/LANE`.
type Statuses = BTreeMap<String, String>;

/// What the release said of one run.
#[derive(Deserialize)]
pub struct Run {
    /// As `audit` gives them.
    pub lanes: Statuses,
    /// The exit status of `audit`, `export` and `matrix`.
    pub exits: BTreeMap<String, i32>,
    /// Present if later builds are to run it too.
    again: Option<Again>,
}

#[derive(Deserialize)]
struct Again {
    args: Vec<String>,
    /// As `run` gives them. A lane that `--only` narrows passes here, and is skipped in an audit.
    lanes: Statuses,
}

#[derive(Deserialize)]
pub struct Expected {
    /// By name, such as `lenient/proof-is-a-constant`.
    pub runs: BTreeMap<String, Run>,
    /// For each released suite file, its lanes with their scenarios and witnesses.
    plans: BTreeMap<String, Value>,
    secrets: BTreeMap<String, String>,
}

/// A copy of the corpus, which a test may change.
pub struct Corpus {
    /// Its current directory is the corpus, with each run at `GROUP/NAME`.
    pub sandbox: Sandbox,
    pub expected: Expected,
}

/// Unpacks the corpus into a sandbox of its own.
pub fn unpack() -> Corpus {
    let (data, sandbox) = (PathBuf::from(repo(DATA)), Sandbox::new());
    for file in files_below(&data) {
        if file.extension().is_some_and(|extension| extension == "gz") {
            // From standard input, because GNU tar takes the `C:` of a Windows path for a host.
            let mut tar = Command::new("tar");
            tar.args(["-xzmf", "-"]).current_dir(sandbox.dir());
            let status = tar.stdin(fs::File::open(&file).unwrap()).status();
            assert!(status.unwrap().success(), "{}", file.display());
        } else {
            let name = file.strip_prefix(&data).unwrap().to_str().unwrap();
            sandbox.write(name, fs::read(&file).unwrap());
        }
    }
    let expected = serde_json::from_value(read_json(&data.join("expected.json"))).unwrap();
    Corpus { sandbox, expected }
}

impl Corpus {
    pub fn runs(&self) -> impl Iterator<Item = (&str, &Run)> {
        let runs = self.expected.runs.iter();
        runs.map(|(name, run)| (name.as_str(), run))
    }

    /// Runs a command that seals nothing. `Sandbox::run` would search the whole corpus for new
    /// evidence afterwards, which takes longer than most of these commands.
    pub fn read_with(&self, binary: impl AsRef<Path>, args: &[&str]) -> Ran {
        let mut command = Command::new(binary.as_ref());
        command.args(args).current_dir(self.sandbox.dir());
        command.env_remove("GITHUB_ACTIONS");
        let output = command.env_remove("GITHUB_STEP_SUMMARY").output().unwrap();
        Ran {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            dir: None,
        }
    }

    fn read(&self, args: &[&str]) -> Ran {
        self.read_with(PROOFMARK, args)
    }

    /// Audits one run with any build of Proofmark, and returns the JSON that it printed. Panics
    /// unless the lanes' statuses and the exit status are those of the release.
    #[track_caller]
    pub fn audit_with(&self, binary: impl AsRef<Path>, name: &str) -> Value {
        let ran = self.read_with(binary, &["audit", name, "--json"]);
        let run = &self.expected.runs[name];
        let audit = printed(&ran);
        assert_eq!(statuses(&audit), run.lanes, "{name}: {}", ran.text());
        ran.exits(run.exits["audit"]);
        audit
    }

    /// The content of every file of this name, those of witnesses included.
    fn all(&self, name: &str) -> Vec<String> {
        let files = files_below(&self.sandbox.dir()).into_iter();
        let named = files.filter(|file| file.ends_with(name));
        named
            .map(|file| fs::read_to_string(file).unwrap())
            .collect()
    }
}

#[track_caller]
fn printed(ran: &Ran) -> Value {
    serde_json::from_str(&ran.stdout).unwrap_or_else(|error| panic!("{error}: {}", ran.text()))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

/// The lanes of an audit, where `suite` is an object, or of a summary, where it is the name.
fn statuses(output: &Value) -> Statuses {
    let title = |lane: &Value| {
        let suite = lane["suite"].get("name").unwrap_or(&lane["suite"]);
        format!("{}/{}", text(suite), text(&lane["lane"]))
    };
    let lanes = items(&output["lanes"]);
    lanes
        .map(|lane| (title(lane), text(&lane["status"])))
        .collect()
}

/// Half of the time that it takes to judge the corpus goes into these few runs, and every command
/// judges anew. They skip the commands that only show the same verdict in another way.
fn is_long(name: &str) -> bool {
    name.starts_with("built-in/") || name.starts_with("examples/")
}

#[test]
fn every_run_audits_as_it_did_at_its_release() {
    let corpus = unpack();
    assert!(corpus.runs().count() > 90);
    for (name, _) in corpus.runs() {
        corpus.audit_with(PROOFMARK, name);
    }
}

#[test]
fn the_signature_still_holds() {
    let corpus = unpack();
    let audit = |run| corpus.read(&["audit", run, "--signers", "allowed_signers"]);
    audit("runs/signed").exits(0);
    audit("runs/in-ci").exits(1).says("refused");
}

#[test]
fn every_run_is_reported() {
    let corpus = unpack();
    for (name, run) in corpus.runs() {
        let formats: &[_] = match is_long(name) {
            true => &["html"],
            false => &["html", "markdown", "junit", "json"],
        };
        for format in formats {
            let args = ["report", name, "--format", format, "--out", "report"];
            corpus.read(&args).exits(0);
            let report = fs::read_to_string(corpus.sandbox.dir().join("report")).unwrap();
            // A page escapes the slash between suite and lane.
            for part in run.lanes.keys().flat_map(|title| title.split('/')) {
                assert!(report.contains(part), "{name} as {format} lacks {part}");
            }
        }
    }
}

#[test]
fn every_run_is_exported_and_tabled_as_at_its_release() {
    let corpus = unpack();
    for (name, run) in corpus.runs() {
        println!("{name}");
        if !is_long(name) {
            let matrix = corpus.read(&["matrix", name]);
            matrix.exits(run.exits["matrix"]);
        }

        let export = corpus.read(&["export", name]);
        let export = export.exits(run.exits["export"]);
        let passed = run.lanes.values().filter(|status| *status == "passed");
        let due = passed.filter(|_| export.code == Some(0)).count();
        assert_eq!(export.stdout.lines().count(), due);
        for line in export.stdout.lines() {
            let statement: Value = serde_json::from_str(line).unwrap();
            let result = text(&statement["predicate"]["result"]);
            assert!(result == "PASSED" || result == "WARNED", "{result}");
        }
    }
}

#[test]
fn diff_finds_a_change_only_where_there_is_one() {
    let corpus = unpack();
    let diff = |old, new| corpus.read(&["diff", old, new, "--exit-code"]);
    for (name, _) in corpus.runs() {
        println!("{name}");
        diff(name, name).exits(0);
    }
    diff("runs/signed", "runs/in-ci").exits(1).says("hallo");
    diff("unsealed/error", "unsealed/mixed")
        .exits(1)
        .says("lacks-tool");
    diff("built-in/mcp-contract", "built-in/mcp-contract-http")
        .exits(1)
        .says("2026-07-28");
}

#[test]
fn the_released_suites_keep_their_lanes_scenarios_and_witnesses() {
    let corpus = unpack();
    assert!(corpus.expected.plans.len() > 10);
    for (file, expected) in &corpus.expected.plans {
        let plan = printed(&corpus.read(&["check", file, "--json"]).exits(0));
        let names = |list| items(list).map(|one| &one["name"]).collect::<Vec<_>>();
        let lanes = items(&plan["lanes"]).map(|lane| {
            let (scenarios, witnesses) = (names(&lane["scenarios"]), names(&lane["witnesses"]));
            let parts = json!({ "scenarios": scenarios, "witnesses": witnesses });
            (text(&lane["lane"]), parts)
        });
        assert_eq!(&lanes.collect::<Value>(), expected, "{file}");
    }
}

/// These are run without their witnesses, which would double the time of all the runs together.
/// Their stored witnesses are still judged by `audit`.
const MANY_WITNESSES: [&str; 3] = ["actions/client", "actions/wire", "rules/caught"];

/// The release passed these runs although their server breaks the specification. With these rules
/// waived, each runs as it did.
const CORRECTED: [(&str, &str); 3] = [
    (
        "actions/mcp",
        "request-id unasked-log bad-subscription http-status",
    ),
    ("rules/waived", "undeclared-capability"),
    ("built-in/mcp-contract-http", "http-status"),
];

/// Runs the suites of these groups, and the released copy of a built-in suite in place of today's.
#[cfg(target_os = "linux")]
fn run_again(groups: &[&str]) {
    let corpus = unpack();
    let dir = corpus.sandbox.dir();
    let mut count = 0;
    for (name, run) in corpus.runs() {
        let is_due = groups.contains(&name.split('/').next().unwrap());
        let Some(again) = run.again.as_ref().filter(|_| is_due) else {
            continue;
        };
        let fill = |arg: &String| arg.replace("{corpus}", dir.to_str().unwrap());
        let mut args: Vec<_> = again.args.iter().map(fill).collect();
        if name.starts_with("built-in/") {
            args[0] = format!("released/suites/{}.yaml", args[0]);
        }
        if MANY_WITNESSES.contains(&name) {
            args.retain(|arg| arg != "--witnesses");
        }
        if let Some((_, rules)) = CORRECTED.iter().find(|(run, _)| *run == name) {
            let waive: Value = rules.split(' ').map(|rule| (rule, "corrected")).collect();
            args.extend(["--set".to_owned(), format!("waive={waive}")]);
        }
        let mut command = corpus.sandbox.command(&["run", "--json"]);
        command.args(args).envs(&corpus.expected.secrets);
        let ran = corpus.sandbox.finish(command.output().unwrap());
        assert_eq!(statuses(&printed(&ran)), again.lanes, "{}", ran.text());
        count += 1;
    }
    assert!(count >= groups.len());
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the pinned tools: scripts/test"]
fn its_suites_on_the_language_and_on_failures_still_run() {
    run_again(&["language", "witnesses", "runs", "unsealed"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the pinned tools: scripts/test"]
fn its_suites_on_actions_still_run() {
    run_again(&["actions"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the pinned tools: scripts/test"]
fn its_suites_on_rules_still_run() {
    run_again(&["rules"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_cheap_released_suites_still_run() {
    run_again(&["built-in", "examples"]);
}

/// Each action of edition 1, and after a dot each key that picks one of its operations.
const ACTIONS: &str = "run http write file copy send log start stop value client wire coverage \
    build mcp.tool mcp.method mcp.resource mcp.prompt mcp.list mcp.notify mcp.wait mcp.listen \
    mcp.raw mcp.connect mcp.close agent.connect agent.disconnect agent.build agent.doctor \
    agent.verify agent.reload agent.scan agent.line wire.silent wire.control client.integration";

const RULES: &str = "process-leak service-exit wire-overflow too-deep stdout-noise invalid-utf8 \
    invalid-message oversized-message flood unknown-id repeated-id result-or-error server-request \
    redirect content-type revision-mismatch handshake tool-list duplicate-tool endless-pages \
    invalid-schema dangling-ref remote-ref header-annotation result-shape \
    missing-structured-content output-schema sdk-rejected not-accepted session-expired \
    unlisted-tool misspelt-name root-combinator boolean-schema ref-parameter long-tool-name \
    odd-tool-name error-output-schema text-mirrors-structured schema-rejects-missing \
    tool-coverage tool-success";

fn lacking<'a>(names: &'a str, seen: &BTreeSet<String>) -> Vec<&'a str> {
    let names = names.split(' ');
    names.filter(|name| !seen.contains(*name)).collect()
}

#[test]
fn it_has_every_action_and_breaks_every_rule() {
    let corpus = unpack();
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();

    let mut actions = BTreeSet::new();
    for journal in corpus.all("journal.jsonl") {
        for entry in journal.lines().map(parse) {
            let attempt = &entry["event"]["attempt"];
            if let Some(action) = attempt["action"].as_str() {
                let keys = attempt["request"].as_object().into_iter().flatten();
                actions.extend(keys.map(|(key, _)| format!("{action}.{key}")));
                actions.insert(action.to_owned());
            }
        }
    }
    assert_eq!(lacking(ACTIONS, &actions), [""; 0]);

    let mut rules = BTreeSet::new();
    for lane in corpus.all("evaluation.json").iter().map(|lane| parse(lane)) {
        let waived = items(&lane["waivers"]).flat_map(|waiver| items(&waiver["seen"]));
        let reported = waived.chain(items(&lane["warnings"]));
        rules.extend(reported.map(|breach| text(&breach["rule"])));
        rules.extend(items(&lane["failures"]).filter_map(|failure| {
            let named = failure["message"].as_str()?.strip_prefix('[')?;
            Some(named.split_once(']')?.0.to_owned())
        }));
    }
    assert_eq!(lacking(RULES, &rules), [""; 0]);
}

#[test]
fn no_file_names_a_place_on_the_machine_that_made_it() {
    let corpus = unpack();
    let homes =
        r#"(?m)(^|[\s"'=:(\[]|file://)/(home|root|Users|work|tmp|mnt|var)/[^\s"]*|/\.tools/"#;
    let homes = regex::bytes::Regex::new(homes).unwrap();
    let files = files_below(&corpus.sandbox.dir());
    assert!(files.len() > 1000);
    let found = |file: &Path| {
        let bytes = fs::read(file).unwrap();
        let path = String::from_utf8_lossy(homes.find(&bytes)?.as_bytes());
        Some(format!("{}: {path}", file.display()))
    };
    let found: Vec<_> = files.iter().filter_map(|file| found(file)).collect();
    assert_eq!(found, [""; 0]);
}
