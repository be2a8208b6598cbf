//! `diff`, `export`, `schema`, `copy`, `completions` and `man`.

use super::*;
use proofmark_format::journal::sha256_hex;

fn changes(sandbox: &Sandbox, a: &str, b: &str) -> Vec<Value> {
    json(&sandbox.run(&["diff", a, b, "--json"]).exits(0))["changes"]
        .as_array()
        .unwrap()
        .clone()
}

/// The changes in all but time, which a busy machine makes.
fn changed(sandbox: &Sandbox, a: &str, b: &str) -> Vec<String> {
    let all = changes(sandbox, a, b)
        .into_iter()
        .map(|change| change["what"].as_str().unwrap().to_owned());
    all.filter(|what| !what.starts_with("seconds")).collect()
}

#[test]
fn diff_shows_outcomes_subjects_and_time() {
    let sandbox = passing();
    for out in ["a", "same"] {
        proofmark(&sandbox, &format!("run --out {out}")).exits(0);
    }
    assert_eq!(changed(&sandbox, "a", "same"), [""; 0]);
    proofmark(&sandbox, "diff a a --exit-code")
        .exits(0)
        .says("no changes");

    sandbox.write("app.bin", "version 2");
    proofmark(&sandbox, "run --out b --set word=rotten").exits(1);
    assert_eq!(
        changed(&sandbox, "a", "b"),
        ["status", "scenarios.checks", "subject.app.bin", "vars.word"]
    );
    proofmark(&sandbox, "diff a b --exit-code")
        .exits(1)
        .says(&sha256_hex("version 2"));
    proofmark(&sandbox, "diff a b --format markdown")
        .exits(0)
        .says("| demo/default | status | passed | failed |");
    sandbox.write("empty/file", "");
    proofmark(&sandbox, "diff a empty")
        .exits(1)
        .says("there is no lane below empty");

    // The failed run again, as if its last entry had come an hour later.
    let journal = proofmark(&sandbox, "run --out slow --set word=rotten")
        .exits(1)
        .lane(0)
        .join("journal.jsonl");
    let text = fs::read_to_string(&journal).unwrap();
    let (rest, last) = text.trim_end().rsplit_once('\n').unwrap();
    let mut last: Value = serde_json::from_str(last).unwrap();
    last["ms"] = 3_600_000.into();
    fs::write(&journal, format!("{rest}\n{last}\n")).unwrap();
    assert!(
        changes(&sandbox, "b", "slow")
            .iter()
            .any(|change| change["what"] == "seconds" && change["after"] == 3600.0)
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn diff_shows_a_changed_tool_schema_and_not_ports_or_folders() {
    let sandbox =
        Sandbox::with_suite(&fs::read_to_string(repo("suites/examples/notes/notes.yaml")).unwrap());
    let server = fs::read_to_string(repo("suites/examples/notes/server.js")).unwrap();
    let server = server.replace(r#""Stores a note.""#, "`Stores a note in ${file}.`");
    let run = |out: &str, server: &str| {
        sandbox.write("server.js", server);
        sandbox
            .finish(
                sandbox
                    .command(&["run", "--out", out])
                    .env("NOTES_TOKEN", "some-token")
                    .output()
                    .unwrap(),
            )
            .exits(0);
    };
    run("a", &server);
    run("same", &server);
    run(
        "b",
        &server.replace("required: names,", "required: names, title: names[0],"),
    );
    assert_eq!(changed(&sandbox, "a", "same"), [""; 0]);
    let changed = changed(&sandbox, "a", "b");
    assert!(
        changed.contains(&"mcp.notes.tools.add.inputSchema.title".to_owned()),
        "{changed:?}"
    );
}

#[test]
fn export_attests_as_passed_only_the_scenarios_that_passed() {
    let sandbox = Sandbox::with_suite(
        r#"
subject: [proofmark.yaml]
waive: { known: it is being mended, leans: it reads a known failure }
scenarios:
  - { name: sound, steps: [{ id: found, file: absent, expect: { exists: false } }] }
  - { name: known, steps: [{ id: broken, file: absent, expect: { exists: true } }] }
  - { name: leans, steps: [{ value: "${{ steps.broken.exists }}", expect: { value: true } }] }
  - { name: advised, level: should, steps: [{ file: absent, expect: { exists: true } }] }
  - { name: left-out, when: steps.found.exists, steps: [{ file: absent, expect: { exists: true } }] }
"#,
    );
    proofmark(&sandbox, "run").exits(0);
    let predicate = json(&proofmark(&sandbox, "export --predicate").exits(0));
    assert_eq!(predicate["passedTests"], json!(["sound"]));
    assert_eq!(predicate["result"], "WARNED");
    assert_eq!(
        predicate["warnedTests"],
        json!(["rule advised", "rule known"])
    );
}

#[test]
fn export_writes_a_statement_only_for_evidence_that_passes_the_audit() {
    let sandbox = passing();
    let ran = proofmark(&sandbox, "run --witnesses").exits(0);
    let statement = json(&proofmark(&sandbox, "export --format in-toto proofmark-runs").exits(0));
    assert_eq!(statement["_type"], "https://in-toto.io/Statement/v1");
    assert_eq!(
        statement["predicateType"],
        "https://in-toto.io/attestation/test-result/v0.1"
    );
    assert_eq!(
        statement["subject"],
        json!([{ "name": "app.bin", "digest": { "sha256": sha256_hex("version 1") } }])
    );
    let predicate = json(&proofmark(&sandbox, "export --predicate").exits(0));
    assert_eq!(predicate, statement["predicate"]);
    assert_eq!(
        (&predicate["result"], &predicate["passedTests"]),
        (&json!("PASSED"), &json!(["checks", "witness wrong-word"]))
    );
    assert_eq!(
        predicate["configuration"][0]["digest"]["sha256"],
        ran.evidence()["suite"]["sha256"]
    );
    assert_eq!(
        predicate["configuration"][1]["digest"]["sha256"],
        sha256_hex(fs::read(ran.lane(0).join("evidence.json")).unwrap())
    );

    fs::write(ran.lane(0).join("journal.jsonl"), "").unwrap();
    assert_eq!(
        proofmark(&sandbox, "export --out statement.json")
            .exits(1)
            .stdout,
        ""
    );
    assert!(!sandbox.dir().join("statement.json").exists());

    sandbox.write("proofmark.yaml", PASSING.replace("subject: [app.bin]", ""));
    proofmark(&sandbox, "run --out bare").exits(0);
    proofmark(&sandbox, "export bare")
        .exits(1)
        .says("neither a subject nor a clean commit");

    let lines = sandbox
        .run(&["export", &repo("tests/data/format-1/bundle")])
        .exits(0)
        .stdout;
    let statements: Vec<Value> = lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(statements.len(), 2);
    assert_eq!(
        statements[0]["subject"][1]["digest"]["gitCommit"]
            .as_str()
            .unwrap()
            .len(),
        40
    );
}

#[test]
fn our_own_files_fit_our_schemas() {
    let (good, bad) = (passing(), failing());
    proofmark(&good, "schema --out schemas").exits(0);
    let all = json(&proofmark(&good, "schema").exits(0));
    assert_eq!(
        json(&proofmark(&good, "schema policy")),
        read_json(&good.dir().join("schemas/policy.schema.json"))
    );
    let validators = ["suite", "policy", "evidence", "evaluation", "summary"]
        .map(|name| (name, jsonschema::validator_for(&all[name]).unwrap()));
    let check = |name: &str, mut value: Value, required: &str| {
        let validator = &validators
            .iter()
            .find(|(known, _)| *known == name)
            .unwrap()
            .1;
        validator
            .validate(&value)
            .unwrap_or_else(|error| panic!("{name}: {error} at {}", error.instance_path()));
        if value.get("format").is_some() {
            let mut newer = value.clone();
            newer["format"] = 2.into();
            assert!(!validator.is_valid(&newer), "{name}");
        }
        value.as_object_mut().unwrap().remove(required).unwrap();
        assert!(!validator.is_valid(&value), "{name}");
    };

    let runs = [
        proofmark(&good, "run --witnesses").exits(0).dir.unwrap(),
        proofmark(&bad, "run").exits(1).dir.unwrap(),
        repo("tests/data/format-1").into(),
    ];
    let mut checked = 0;
    for file in runs.iter().flat_map(|run| files_below(run)) {
        for name in ["evidence", "evaluation", "summary"]
            .into_iter()
            .filter(|name| file.ends_with(format!("{name}.json")))
        {
            check(name, read_json(&file), "format");
            checked += 1;
        }
    }
    assert!(checked >= 12, "{checked}");
    let yaml = |path: &str| {
        proofmark_core::suite::yaml::to_value(path, &fs::read_to_string(repo(path)).unwrap())
            .unwrap()
    };
    proofmark::built_in::supply();
    for name in proofmark_core::suite::source::built_in_names() {
        check("suite", yaml(&format!("suites/{name}.yaml")), "scenarios");
    }
    for path in [
        ".github/release-policy.yaml",
        ".github/clients-policy.yaml",
        "tests/data/format-1/policy.yaml",
    ] {
        check("policy", yaml(path), "require");
    }
}

#[test]
fn a_copy_of_a_built_in_suite_is_the_same_suite_and_no_edit_is_lost() {
    let sandbox = Sandbox::new();
    proofmark::built_in::supply();
    for name in proofmark_core::suite::source::built_in_names() {
        let copied = json(&sandbox.run(&["copy", &name, "mine", "--json"]).exits(0));
        let path = sandbox.dir().join(copied["suite"].as_str().unwrap());
        let digest = |name: &str| {
            proofmark_core::suite::Suite::open(name)
                .unwrap()
                .sources
                .digest()
        };
        assert_eq!(digest(path.to_str().unwrap()), digest(&name));
    }
    proofmark(&sandbox, "check mine/suites/reload.yaml --lane 2025-06-18").exits(0);
    let edited = sandbox.write("mine/suites/reload.yaml", "edited");
    proofmark(&sandbox, "copy reload mine")
        .exits(2)
        .says("nothing was copied");
    assert_eq!(fs::read_to_string(edited).unwrap(), "edited");
    proofmark(&sandbox, "copy relaod")
        .exits(2)
        .says("did you mean `reload`?");
}

#[test]
fn every_command_has_a_man_page_and_examples_that_parse() {
    let sandbox = Sandbox::new();
    proofmark(&sandbox, "man")
        .exits(0)
        .says(".TH proofmark 1")
        .says("proofmark\\-audit(1)");
    proofmark(&sandbox, "man --out man1").exits(0);
    let mut examples = 0;
    for command in proofmark::cli::command().get_subcommands() {
        assert!(
            sandbox
                .dir()
                .join(format!("man1/proofmark-{}.1", command.get_name()))
                .is_file()
        );
        let help = command
            .get_after_help()
            .map(ToString::to_string)
            .unwrap_or_default();
        assert!(help.contains("\n  proofmark "), "{}", command.get_name());
        for line in help
            .lines()
            .map(str::trim)
            .filter(|line| line.starts_with("proofmark "))
        {
            let words = shell_words::split(line.split("   ").next().unwrap()).unwrap();
            let words = words
                .into_iter()
                .take_while(|word| !["|", ">", ">>", "&"].contains(&word.as_str()));
            proofmark::cli::command()
                .try_get_matches_from(words)
                .unwrap_or_else(|error| panic!("{line}: {error}"));
            examples += 1;
        }
    }
    assert!(examples >= 20, "{examples}");
}

#[test]
#[cfg(target_os = "linux")]
fn bash_completes_with_the_script() {
    let sandbox = Sandbox::new();
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        sandbox
            .run(&["completions", shell])
            .exits(0)
            .says("signers");
    }
    let script = proofmark(&sandbox, "completions bash").exits(0).stdout;
    sandbox.write("complete.bash", script + "COMP_WORDS=(proofmark audit --po); COMP_CWORD=2; _proofmark proofmark --po audit; echo \"${COMPREPLY[@]}\"");
    let output = std::process::Command::new("bash")
        .arg(sandbox.dir().join("complete.bash"))
        .output()
        .unwrap();
    assert_eq!(sandbox.finish(output).stdout, "--policy\n");
}
