//! What a release wrote stays readable, and the suites that it ran still run. A corpus is frozen:
//! when one of these tests fails, mend the product. Each folder of tests/data/edition-* has a README.

mod advisories;
#[cfg(target_os = "linux")]
mod again;
mod contents;
mod store;

use crate::common::{PROOFMARK, Ran, Sandbox, files_below, read_json, repo};
use proofmark_format::journal::Edition;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// A status for each `SUITE/LANE`. A lane that ran several times has all of its own, sorted.
type Statuses = BTreeMap<String, String>;

/// What the release said of one run.
#[derive(Deserialize)]
pub struct Run {
    /// As `audit` gives them.
    pub lanes: Statuses,
    /// The exit status of `audit`, `export` and `matrix`.
    pub exits: BTreeMap<String, i32>,
    /// Present if later builds are to run it too.
    #[cfg(target_os = "linux")]
    again: Option<again::Again>,
}

#[derive(Deserialize)]
pub struct Expected {
    /// By name, such as `lenient/proof-is-a-constant`.
    pub runs: BTreeMap<String, Run>,
    /// For each released suite file, its lanes with their scenarios and witnesses.
    plans: BTreeMap<String, Value>,
    #[cfg(target_os = "linux")]
    secrets: BTreeMap<String, String>,
    /// By the command that was asked in a clone of the store. Edition 1 had no store.
    #[serde(default)]
    store: BTreeMap<String, store::Answer>,
    /// The digest of each run that is in the store.
    #[serde(default)]
    pushed: BTreeMap<String, String>,
}

/// A copy of the corpus, which a test may change.
pub struct Corpus {
    pub edition: u32,
    /// Its current directory is the corpus, with each run at `GROUP/NAME`.
    pub sandbox: Sandbox,
    pub expected: Expected,
}

/// The corpus of each released edition, oldest first.
pub fn corpora() -> impl Iterator<Item = Corpus> {
    let released = (1..).take_while(|number| Edition::number(*number) < Edition::TODAY);
    released.map(unpack)
}

/// Unpacks a corpus into a sandbox of its own.
fn unpack(edition: u32) -> Corpus {
    println!("edition {edition}");
    let data = PathBuf::from(repo(&format!("tests/data/edition-{edition}")));
    let sandbox = Sandbox::new();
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
    let mut expected = read_json(&data.join("expected.json"));
    if edition == 2 {
        // Corrected: the release blamed the commit for a service that it had killed itself.
        for run in ["lenient/service-interrupted", "lenient/service-timed-out"] {
            expected["runs"][run]["lanes"]["service-interrupted/default"] = "interrupted".into();
        }
        let lanes = ["set_aside", "passed", "passed"].map(|status| json!({ "status": status }));
        expected["store"]["audit --stored --commit interrupted-service --policy policy.yaml"] =
            json!({ "exit": 0, "facts": { "passed": true, "lanes": lanes } });
    }
    let expected = serde_json::from_value(expected).unwrap();
    Corpus {
        edition,
        sandbox,
        expected,
    }
}

impl Corpus {
    pub fn runs(&self) -> impl Iterator<Item = (&str, &Run)> {
        let runs = self.expected.runs.iter();
        runs.map(|(name, run)| (name.as_str(), run))
    }

    /// Runs a command that seals nothing. `Sandbox::run` would search the whole corpus for new
    /// evidence afterwards, which takes longer than most of these commands.
    fn read(&self, args: &[&str]) -> Ran {
        let mut command = Command::new(PROOFMARK);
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

    /// Audits one run, and returns the JSON that it printed. Panics
    /// unless the lanes' statuses and the exit status are those of the release.
    #[track_caller]
    pub fn audit(&self, name: &str) -> Value {
        let ran = self.read(&["audit", name, "--json"]);
        let run = &self.expected.runs[name];
        let audit = printed(&ran);
        assert_eq!(statuses(&audit), run.lanes, "{name}: {}", ran.text());
        ran.exits(run.exits["audit"]);
        audit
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
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for lane in items(&output["lanes"]) {
        all.entry(title(lane))
            .or_default()
            .push(text(&lane["status"]));
    }
    let joined = all.into_iter().map(|(title, mut statuses)| {
        statuses.sort();
        (title, statuses.join(" "))
    });
    joined.collect()
}

/// Half of the time that it takes to judge the corpus goes into these few runs, and every command
/// judges anew. They skip the commands that only show the same verdict in another way.
fn is_long(name: &str) -> bool {
    ["built-in/", "examples/", "extends/"]
        .iter()
        .any(|group| name.starts_with(group))
}

#[test]
fn the_signature_still_holds() {
    for corpus in corpora() {
        let audit = |run| corpus.read(&["audit", run, "--signers", "allowed_signers"]);
        audit("runs/signed").exits(0);
        audit("runs/in-ci").exits(1).says("refused");
    }
}

#[test]
fn every_run_is_reported() {
    for corpus in corpora() {
        for (name, run) in corpus.runs() {
            let formats: &[_] = match is_long(name) {
                true => &["html"],
                false => &["html", "markdown", "junit", "json"],
            };
            for format in formats {
                let args = ["report", name, "--format", format, "--out", "report"];
                corpus.read(&args).exits(0);
                let report = fs::read_to_string(corpus.sandbox.dir().join("report")).unwrap();
                // A page escapes the slash between suite and lane, and Markdown the `@` of a kind of path.
                for part in run.lanes.keys().flat_map(|title| title.split(['/', '@'])) {
                    assert!(report.contains(part), "{name} as {format} lacks {part}");
                }
            }
        }
    }
}

#[test]
fn every_run_is_exported_and_tabled_as_at_its_release() {
    for corpus in corpora() {
        for (name, run) in corpus.runs() {
            println!("{name}");
            if !is_long(name) {
                let matrix = corpus.read(&["matrix", name]);
                matrix.exits(run.exits["matrix"]);
            }

            let export = corpus.read(&["export", name]);
            let export = export.exits(run.exits["export"]);
            let statuses = run.lanes.values().flat_map(|all| all.split(' '));
            let passed = statuses.filter(|status| *status == "passed");
            let due = passed.filter(|_| export.code == Some(0)).count();
            assert_eq!(export.stdout.lines().count(), due);
            for line in export.stdout.lines() {
                let statement: Value = serde_json::from_str(line).unwrap();
                let result = text(&statement["predicate"]["result"]);
                assert!(result == "PASSED" || result == "WARNED", "{result}");
            }
        }
    }
}

#[test]
fn diff_finds_a_change_only_where_there_is_one() {
    for corpus in corpora() {
        let diff = |old, new| corpus.read(&["diff", old, new, "--exit-code"]);
        for (name, _) in corpus.runs() {
            println!("{name}");
            diff(name, name).exits(0);
        }
        diff("runs/signed", "runs/in-ci").exits(1).says("hallo");
        diff("built-in/mcp-contract", "built-in/mcp-contract-http")
            .exits(1)
            .says("2026-07-28");
        let (old, new, change) = match corpus.edition {
            1 => ("unsealed/error", "unsealed/mixed", "lacks-tool"),
            _ => ("archives/zip", "archives/nested", "bye"),
        };
        diff(old, new).exits(1).says(change);
    }
}

#[test]
fn the_released_suites_keep_their_lanes_scenarios_and_witnesses() {
    for corpus in corpora() {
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
}
