//! The suite language and the `run` command, on every system. No other program is needed.

use crate::common::{PROOFMARK, Ran, Sandbox, files_below, read_json};
use serde_json::json;

fn one_scenario(steps: &[&str]) -> String {
    let steps: String = steps
        .iter()
        .map(|step| format!("      - {step}\n"))
        .collect();
    format!("scenarios:\n  - name: only\n    steps:\n{steps}")
}

fn run(suite: &str) -> Ran {
    Sandbox::with_suite(suite).run(&["run"])
}

fn statuses(ran: &Ran) -> Vec<String> {
    let evaluation = ran.evaluation();
    evaluation["scenarios"]
        .as_array()
        .unwrap()
        .iter()
        .map(|scenario| scenario["status"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_passing_lane_is_sealed_with_everything_that_the_format_names() {
    let sandbox = Sandbox::with_suite(&format!(
        r#"name: first
vars: {{ title: hello }}
requires: {{ self: {{ command: '{PROOFMARK}', version: ">=0.1" }} }}
subject: [proofmark.yaml]
scenarios:
  - name: round-trip
    steps:
      - write: {{ path: a/b.json, text: '{{"title": "${{{{ vars.title }}}}"}}' }}
      - {{ id: read, file: a/b.json, expect: {{ json: {{ title: bye }} }} }}
      - run: [self, --version]
        assert: ["result.stdout.startsWith('proofmark ')", "work.contains(' ')"]
"#
    ));
    let ran = sandbox.run(&["run", "--set", "title=bye"]).exits(0);
    let (evidence, lane) = (ran.evidence(), ran.lane(0));
    let digest = |path: std::path::PathBuf| proofmark_format::journal::sha256_file(&path).unwrap();
    let suite = digest(sandbox.dir().join("proofmark.yaml"));
    assert_eq!(
        (&evidence["format"], &evidence["passed"], &evidence["lane"]),
        (&json!(1), &json!(true), &json!("default"))
    );
    assert_eq!(
        (
            &evidence["suite"]["sha256"],
            &evidence["subject"][0]["sha256"]
        ),
        (&json!(suite), &json!(suite))
    );
    assert_eq!(evidence["vars"], json!({ "title": "bye" }));
    assert_eq!(
        evidence["tools"]["self"]["version"],
        env!("CARGO_PKG_VERSION")
    );
    assert_eq!(
        evidence["results"][0]["result"]["json"],
        json!({ "title": "bye" })
    );
    assert_eq!(
        evidence["metrics"]["false_completions"],
        json!({ "count": 0, "claims": 0, "rate": null })
    );
    let files = evidence["files"].as_object().unwrap();
    assert_eq!(files.len() + 1, files_below(&lane).len());
    files
        .iter()
        .for_each(|(name, sha256)| assert_eq!(*sha256, digest(lane.join(name))));
    assert_eq!(
        std::fs::read_dir(sandbox.temp()).unwrap().count(),
        0,
        "the work folder is removed"
    );
    assert!(!ran.stdout.contains('\x1b'));
}

#[test]
fn expectations_hold_exactly_where_they_should() {
    let value = r#"{ n: 1, s: "1", none: null, list: [{ a: 1, b: 2 }, { a: 3, deep: { hash: x } }], empty: [] }"#;
    let cases = [
        (
            "expect: { value: { n: 1, list: [{ a: 1 }, { a: 3 }] } }",
            true,
        ),
        ("expect: { value: { n: 1.0, none: null } }", true),
        ("expect: { value: { n: '1' } }", false),
        ("expect: { value: { s: 1 } }", false),
        ("expect: { value: { absent: null } }", false),
        ("expect: { value: { list: [{ a: 1 }] } }", false),
        ("expect: { value: { n: {} } }", false),
        ("expect: { value: { list: { $some: { a: 3 } } } }", true),
        ("expect: { value: { list: { $some: { a: 2 } } } }", false),
        ("expect: { value: { list: { $every: { a: 1 } } } }", false),
        ("expect: { value: { empty: { $every: { a: 1 } } } }", false),
        ("expect: { value: { $without: [hash] } }", false),
        ("expect: { value: { $without: [other] } }", true),
        ("expect: { value: { s: { $without: [hash] } } }", false),
        (
            "expect: { value: { list: { $some: { $exactly: { a: 1 } } } } }",
            false,
        ),
        (
            "expect: { value: { s: { $matches: '^1$', $contains: 1 } } }",
            true,
        ),
        ("expect: { value: { s: { $contains: '' } } }", false),
        ("assert: result.value.n + 1 == 2", true),
        ("assert: result.value.n", false),
        ("assert: result.value.absent != 1", false),
        (
            "assert: \"result.value.map(key, key) == ['empty', 'list', 'n', 'none', 's']\"",
            true,
        ),
        (
            "assert: \"merge(parseJson(toJson(result.value)), {'n': 2}).n == size(keys({'a': 1, 'b': range(3)}))\"",
            true,
        ),
        (
            "assert: \"sha256(result.value.s).startsWith('6b86b273') && path('a', result.value.s) == 'a/1' && path('a', '/b') == '/b'\"",
            true,
        ),
    ];
    let scenario = |(index, (check, _)): (usize, &(&str, bool))| {
        format!("  - name: s{index}\n    steps:\n      - value: {value}\n        {check}\n")
    };
    let sandbox = Sandbox::with_suite(&format!(
        "independent: true\nscenarios:\n{}",
        cases.iter().enumerate().map(scenario).collect::<String>()
    ));
    let ran = sandbox.run(&["run"]).exits(1).has_no_evidence();
    for ((check, holds), status) in cases.iter().zip(statuses(&ran)) {
        assert_eq!(
            status,
            if *holds { "passed" } else { "failed" },
            "{check}\n{}",
            ran.text()
        );
    }
}

#[test]
fn a_failure_shows_its_line_and_leaves_the_rest_not_run() {
    let suite = one_scenario(&["value: { n: 1 }\n        expect:\n          value: { n: 2 }"])
        + "  - { name: later, steps: [{ file: x, expect: { exists: false } }] }\n";
    let sandbox = Sandbox::with_suite(&suite);
    let ran = sandbox.run(&["run"]).exits(1).has_no_evidence();
    let ran = ran
        .says("proofmark.yaml:6:20")
        .says("result.value.n")
        .says("expected: 2")
        .says("actual:   1")
        .says("logs");
    assert_eq!(statuses(&ran), ["failed", "not_run"]);
    assert!(std::path::Path::new(ran.evaluation()["work"].as_str().unwrap()).is_dir());
}

#[test]
fn a_command_must_exit_0_unless_its_exit_is_checked_and_must_start_in_any_case() {
    let bad = format!("run: ['{PROOFMARK}', --no-such-flag]");
    run(&one_scenario(&[&format!(
        "{{ {bad}, assert: \"result.stderr != ''\" }}"
    )]))
    .exits(1)
    .says("result.exit");
    run(&one_scenario(&[&format!(
        "{{ {bad}, expect: {{ exit: 2 }} }}"
    )]))
    .exits(0);
    run(&one_scenario(&[
        "{ run: [no-such-program], assert: result.exit != 0 }",
    ]))
    .exits(3)
    .says("not on PATH")
    .has_no_evidence();
}

#[test]
fn a_copy_of_a_missing_file_names_the_cause() {
    let steps = ["copy: { from: nowhere, to: b }", "run: [never]"];
    run(&one_scenario(&steps))
        .exits(3)
        .says("nowhere")
        .says("(os error 2)");
}

#[test]
fn deeply_nested_json_leaves_a_lane_that_can_be_audited() {
    let read = "{ id: deep, file: '${{ cwd }}/deep.json', expect: { exists: true } }";
    let sandbox = Sandbox::with_suite(&one_scenario(&[read]));
    sandbox.write("deep.json", "[".repeat(126) + &"]".repeat(126));
    let evidence = sandbox.run(&["run"]).exits(0).evidence();
    assert!(evidence["results"][0]["result"]["sha256"].is_string());
    sandbox.run(&["audit", "proofmark-runs"]).exits(0);
    let nested = |levels| {
        let value = format!(
            "{}'${{{{ steps.deep.json }}}}'{}",
            "[".repeat(levels),
            "]".repeat(levels)
        );
        let again = format!(
            "value: {}'${{{{ steps.more.value }}}}'{}",
            "[".repeat(levels),
            "]".repeat(levels)
        );
        let more = format!("{{ id: more, value: {value}, identity: {{ deep: result.value }} }}");
        sandbox.write("proofmark.yaml", one_scenario(&[read, &more, &again]));
        sandbox.run(&["run"])
    };
    nested(30).exits(0);
    nested(40).exits(1).says("more than 200 levels");
}

#[test]
fn until_waits_for_a_change_and_holds_sees_one() {
    let race = |watch: &str| {
        run(&one_scenario(&[&format!(
            "parallel:\n          - {watch}\n          - steps:\n              - {{ file: f, holds: 200ms, expect: {{ exists: false }} }}\n              - write: {{ path: f, text: x }}"
        )]))
    };
    race("{ file: f, until: 30s, expect: { text: x } }").exits(0);
    race("{ file: f, holds: 30s, expect: { exists: false } }")
        .exits(1)
        .says("result.exists");
    race("{ file: g, until: 100ms, expect: { exists: true } }")
        .exits(1)
        .says("after 100ms");
}

#[test]
fn groups_rows_and_data_come_from_other_files() {
    let sandbox = Sandbox::with_suite(
        r#"include: [lib/groups.yaml]
scenarios:
  - name: "row-${{ item.name }}"
    each: "${{ data.rows }}"
    steps:
      - { id: made, use: make, with: { text: "${{ item.name }}" } }
      - { id: all, each: [1, 2, 3], if: item != 2, value: "${{ item }}" }
      - value: ["${{ steps.made.read.text }}", "${{ steps.all.map(step, step.value) }}"]
        expect: { value: ["${{ item.name }}!", [1, 3]] }
"#,
    );
    sandbox.write("lib/rows.yaml", "- name: a\n- name: b\n");
    sandbox.write(
        "lib/groups.yaml",
        "data: { rows: rows.yaml }\ngroups:\n  make:\n    args: { text: , end: '!' }\n    steps:\n      - write: { path: f, text: '${{ args.text + args.end }}' }\n      - { id: read, file: f }\n",
    );
    let ran = sandbox.run(&["run"]).exits(0).says("row-a").says("row-b");
    assert!(ran.lane(0).join("suite/lib/rows.yaml").is_file());
    sandbox.write("lib/rows.yaml", "- name: a\n");
    assert_ne!(
        sandbox.run(&["run"]).exits(0).evidence()["suite"]["sha256"],
        ran.evidence()["suite"]["sha256"]
    );
}

#[test]
fn claims_without_proof_and_restarts_are_counted_and_fail() {
    let metrics = |steps: &[&str], code| {
        let sandbox = Sandbox::with_suite(&one_scenario(steps));
        sandbox.run(&["run"]).exits(code).evaluation()["metrics"].take()
    };
    let claim = "{ value: done, claim: saved }";
    let completions =
        |proof: &str, code| metrics(&[claim, proof], code)["false_completions"].take();
    assert_eq!(
        completions("{ file: f, expect: { exists: false }, proves: saved }", 0),
        json!({ "count": 0, "claims": 1, "rate": 0.0 })
    );
    assert_eq!(
        completions("{ file: f, expect: { exists: true }, proves: saved }", 1),
        json!({ "count": 1, "claims": 1, "rate": 1.0 })
    );
    let boast = "{ value: true, claim: { name: early, when: result.value }, assert: result.value }";
    assert_eq!(metrics(&[boast], 1)["false_completions"]["count"], 1);

    let seen = |pid: &str| {
        format!("{{ value: {pid}, identity: {{ pid: result.value }}, assert: result.value != 0 }}")
    };
    assert_eq!(
        metrics(&[&seen("7"), &seen("'7'")], 0)["restarts"],
        json!({ "count": 0, "observations": 2 })
    );
    assert_eq!(
        metrics(&[&seen("7"), &seen("8")], 1)["restarts"],
        json!({ "count": 1, "observations": 2 })
    );
}

#[test]
fn a_subject_that_changes_during_the_lane_gets_no_evidence() {
    let steps = one_scenario(&[
        "write: { path: '${{ suite.dir }}/app', text: new }",
        "{ value: 1, expect: { value: 1 } }",
    ]);
    let sandbox = Sandbox::with_suite(&format!("subject: [app]\n{steps}"));
    sandbox
        .run(&["run"])
        .exits(3)
        .says("cannot read the subject");
    sandbox.write("app", "old");
    sandbox
        .run(&["run"])
        .exits(1)
        .says("changed while the lane ran")
        .has_no_evidence();
}

#[test]
fn a_witness_is_caught_by_an_assertion_in_its_scenario() {
    let sandbox = Sandbox::with_suite(&format!(
        r#"vars: {{ a: 1, b: 1, program: '{PROOFMARK}' }}
scenarios:
  - {{ name: first, steps: [{{ value: "${{{{ vars.a }}}}", expect: {{ value: 1 }} }}] }}
  - {{ name: second, steps: [{{ run: ["${{{{ vars.program }}}}", --version] }}, {{ value: "${{{{ vars.b }}}}", expect: {{ value: 1 }} }}] }}
witnesses: [{{ name: w, fails: second, set: {{ b: 2 }} }}]
"#
    ));
    let ran = sandbox.run(&["run", "--witnesses"]).exits(0);
    assert_eq!(ran.evidence()["witnesses"][0]["caught_by"], "second");
    assert_eq!(
        read_json(&ran.lane(0).join("witnesses/w/evaluation.json"))["status"],
        "failed"
    );
}

#[test]
fn no_selection_of_lanes_passes_by_being_empty() {
    let steps = one_scenario(&["{ value: 1, expect: { value: 1 } }"]);
    let suite = format!(
        "matrix: {{ tool: [here, absent], v: [3.10] }}\nrequires: {{ no-such-tool: {{ if: \"matrix.tool == 'absent'\", hint: buy one }} }}\n{steps}"
    );
    run(&suite).exits(3).says("buy one");
    let sandbox = Sandbox::with_suite(&format!("optional: true\n{suite}"));
    let run = |args: &[&str]| sandbox.run(&[&["run"], args].concat());
    let lanes = run(&[]).exits(0).says("SKIPPED").summary()["lanes"].take();
    assert_eq!(
        json!([lanes[0]["lane"], lanes[0]["status"], lanes[1]["status"]]),
        json!(["here-3.10", "passed", "skipped"])
    );
    run(&["--require", "absent*"]).exits(3);
    run(&["--lane", "absent*"]).exits(3).has_no_evidence();
    run(&["--lane", "absent*", "--allow-empty"])
        .exits(0)
        .has_no_evidence();
    run(&["--only", "only"]).exits(0).has_no_evidence();
    run(&["--shard", "2/2"]).exits(0).says("here-3.10");
    run(&["--shard", "3/3"]).exits(3);
    for typo in [
        ["--lane", "her"],
        ["--require", "her"],
        ["--only", "onyl"],
        ["--set", "x=1"],
        ["--shard", "0/2"],
    ] {
        run(&typo).exits(2);
    }
}

#[test]
fn versions_are_read_as_tools_state_them() {
    use proofmark_core::suite::version::{Range, find};
    let banners = [
        ("openjdk version \"1.8.0_292\"", "1.8.0_292"),
        ("javac 25-ea", "25-ea"),
        ("v20.20.2", "20.20.2"),
        ("go version go1.26.8 linux/amd64", "1.26.8"),
        ("python3 3.10.1", "3.10.1"),
    ];
    banners
        .into_iter()
        .for_each(|(banner, version)| assert_eq!(find(banner), Some(version)));
    let cases = [
        (">=17", "17.0.15", true),
        (">=17", "1.8.0_292", false),
        ("8", "1.8.0_292", true),
        (">=25", "25-ea", true),
        ("3.10", "3.1.0", false),
        ("3.10", "3.11", false),
        (">= 3.8 <4", "3.9.16", true),
        ("17 || 21", "21.0.1+12", true),
    ];
    for (range, version, admitted) in cases {
        assert_eq!(
            Range::parse(range).unwrap().admits(version),
            admitted,
            "{range} {version}"
        );
    }
}

#[test]
fn twenty_runs_share_one_output_folder() {
    let sandbox = Sandbox::with_suite(&one_scenario(&[
        "write: { path: f, text: '${{ nonce }}' }",
        "{ file: f, holds: 100ms, expect: { text: '${{ nonce }}' } }",
    ]));
    let nonces: std::collections::HashSet<String> = std::thread::scope(|scope| {
        let runs: Vec<_> = (0..20)
            .map(|_| scope.spawn(|| sandbox.run(&["run"]).exits(0).evidence()))
            .collect();
        runs.into_iter()
            .map(|run| run.join().unwrap()["results"][0]["result"]["text"].to_string())
            .collect()
    });
    assert_eq!(nonces.len(), 20);
}

#[test]
fn list_and_doctor_know_every_built_in_suite() {
    let sandbox = Sandbox::new();
    let json = |command| {
        serde_json::from_str::<serde_json::Value>(
            &sandbox.run(&[command, "--json"]).exits(0).stdout,
        )
        .unwrap()
    };
    let (list, doctor) = (json("list"), json("doctor"));
    assert!(
        list["suites"]
            .as_array()
            .unwrap()
            .iter()
            .any(|suite| suite["name"] == "reload")
    );
    for suite in list["suites"].as_array().unwrap() {
        assert!(
            doctor["lanes"]
                .as_array()
                .unwrap()
                .iter()
                .any(|lane| lane["suite"] == suite["name"])
        );
    }
    sandbox
        .run(&["run", "relaod"])
        .exits(2)
        .says("did you mean `reload`?");
}

#[test]
fn a_suite_whose_vars_are_not_given_starts_nothing() {
    let sandbox = Sandbox::with_suite(
        r#"vars: { word: "" }
needs: [{ assert: "vars.word != ''", hint: --set word=WORD }]
scenarios: [{ name: s, steps: [{ value: 1, expect: { value: 1 } }] }]
"#,
    );
    let hint = "needs --set word=WORD";
    sandbox.run(&["check"]).exits(0).says(hint);
    sandbox.run(&["run"]).exits(2).says(hint);
    for suite in ["mcp-contract", "memory-hub", "real-clients"] {
        let run = sandbox.run(&["run", suite]).exits(2);
        run.says(&format!("{suite} needs --set command="));
    }
    assert!(!sandbox.dir().join("proofmark-runs").exists());
    let doctor = sandbox.run(&["doctor"]).exits(0);
    let doctor = doctor.says("proofmark/default  can run, but needs --set word=WORD");
    doctor.says("mcp-contract/default  can run, but needs --set command=");
    sandbox.run(&["run", "--set", "word=hi"]).exits(0);
    sandbox.run(&["audit", "proofmark-runs"]).exits(0);
}

#[test]
fn a_folder_as_the_subject_is_each_of_its_files() {
    let lane = |step: &str| {
        let sandbox = Sandbox::with_suite(&format!(
            "subject: [dist]\n{}",
            one_scenario(&[step, "{ file: f, expect: { exists: false } }"])
        ));
        for name in ["dist/index.js", "dist/lib/é.js", "dist/__pycache__/x.pyc"] {
            sandbox.write(name, name);
        }
        (sandbox.run(&["run"]), sandbox)
    };
    let (ran, sandbox) = lane("value: 1");
    let files = ["dist/index.js", "dist/lib/é.js"].map(|name| json!({ "name": name, "sha256": proofmark_format::journal::sha256_hex(name), "reference": false }));
    assert_eq!(ran.exits(0).evidence()["subject"], json!(files));
    sandbox
        .run(&["audit", "proofmark-runs", "--subject", "dist/index.js"])
        .exits(0);

    let (ran, _sandbox) = lane("write: { path: '${{ cwd }}/dist/new.js', text: x }");
    ran.exits(1)
        .says("a file under test changed")
        .has_no_evidence();

    let empty = Sandbox::with_suite(&format!(
        "subject: [dist]\n{}",
        one_scenario(&["{ file: f, expect: { exists: false } }"])
    ));
    std::fs::create_dir(empty.dir().join("dist")).unwrap();
    empty.run(&["run"]).exits(3).says("a folder with files");
}
