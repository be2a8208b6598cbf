//! Evidence whose sentences are not today's, as it is once a later release has reworded them.

use super::*;

/// Edits the stored suite, which is one file, and gives every journal of the lane its new digest.
fn edit_suite(lane: &Path, from: &str, to: &str) {
    let suite = lane.join("suite/proofmark.yaml");
    let old = sha256_hex(fs::read(&suite).unwrap());
    replace(&suite, from, to);
    let new = sha256_hex(fs::read(&suite).unwrap());
    for file in [
        "journal.jsonl",
        "witnesses/w/journal.jsonl",
        "evidence.json",
    ] {
        replace(&lane.join(file), &old, &new);
    }
}

#[test]
fn because_may_quote_the_words_that_were_stored_if_they_are_of_that_failure() {
    let suite = r#"
vars: { text: sound }
scenarios:
  - name: s
    steps: [{ write: { path: f, text: "${{ vars.text }}" } }, { file: f, expect: { text: sound } }]
witnesses: [{ name: w, set: { text: rotten }, fails: s, because: rotten }]
"#;
    let sandbox = Sandbox::with_suite(suite);
    let sealed = proofmark(&sandbox, "run --witnesses").exits(0).lane(0);
    let audit_with = |because: &str, stored: &str, reply: &str| {
        let lane = copy(&sandbox, &sealed);
        edit_suite(&lane, "because: rotten", &format!("because: {because}"));
        edit_json(&lane.join(WITNESS), |evaluation| {
            evaluation["failures"][0]["message"] = stored.into();
        });
        edit_journal(&lane.join("witnesses/w"), |entries| {
            let mut entries = entries.iter_mut();
            let text = entries.find_map(|one| one.pointer_mut("/event/attempt/outcome/reply/text"));
            *text.unwrap() = reply.into();
        });
        recompute(&lane);
        audit(&sandbox, &lane)
    };
    audit_with("is amiss", "result.text is amiss", "rotten").exits(0);
    for (because, stored, reply) in [
        ("is amiss", "result.text is odd", "rotten"),
        ("is amiss", "result.text is amiss", "stale"),
        ("rotten", "result.text is amiss", "stale"),
        ("restart", "result.text needs a restart", "rotten"),
    ] {
        audit_with(because, stored, reply)
            .exits(1)
            .says("not because of");
    }
}

/// A project whose server has one more argument than its baseline.
fn with_baseline(step: Value) -> Sandbox {
    let server = repo("fixtures/servers/drifting.mjs");
    let suite = json!({
        "vars": { "baseline": "lock.json" },
        "services": { "s": { "command": ["node", server, "limit"], "mcp": {} } },
        "scenarios": [{ "name": "s", "steps": [step] }],
    });
    let sandbox = Sandbox::with_suite(&suite.to_string());
    let surface = ["surface", "--file", "lock.json", "--", "node", &server];
    sandbox.run(&surface).exits(0);
    sandbox
}

fn surface(baseline: &str) -> Value {
    json!({ "mcp": { "service": "s", "surface": true, "baseline": baseline } })
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_words_of_a_change_may_differ_but_not_its_facts() {
    let sandbox = with_baseline(surface("lock.json"));
    let sealed = proofmark(&sandbox, "run").exits(0).lane(0);
    for (pointer, value, exit) in [
        ("/results/0/result/changes/0/how", json!("has come"), 0),
        ("/warnings/0/detail", json!("one has come"), 0),
        ("/results/0/result/changes/0/how", json!(["has come"]), 1),
        ("/results/0/result/changes/0/what", json!("tools.other"), 1),
        ("/results/0/result/changes/0/class", json!("wording"), 1),
        ("/results/0/result/changes", json!([]), 1),
        ("/results/0/result/data/tools/0/name", json!("x"), 1),
        ("/warnings/0/rule", json!("wording-change"), 1),
    ] {
        let lane = copy(&sandbox, &sealed);
        edit_json(&lane.join("evidence.json"), |evidence| {
            *evidence.pointer_mut(pointer).unwrap() = value
        });
        println!("{pointer}");
        audit(&sandbox, &lane).exits(exit);
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_check_of_our_words_is_replayed_on_the_stored_ones() {
    let mut step = surface("${{ vars.baseline }}");
    step["assert"] = "result.changes[0].how.startsWith('is new')".into();
    let sandbox = with_baseline(step);
    let lane = copy(&sandbox, &proofmark(&sandbox, "run").exits(0).lane(0));
    let suite = lane.join("suite/proofmark.yaml");
    let old = sha256_hex(fs::read(&suite).unwrap());
    replace(&suite, "'is new'", "'has come'");
    let new = sha256_hex(fs::read(&suite).unwrap());
    replace(&lane.join("journal.jsonl"), &old, &new);
    // The digest as docs/evidence.md gives it.
    let mut baseline = read_json(&sandbox.dir().join("lock.json"));
    baseline.sort_all_objects();
    let baseline = sha256_hex(baseline.to_string());
    edit_json(&lane.join("evidence.json"), |evidence| {
        evidence["suite"]["sha256"] = sha256_hex(format!("{new}\n{baseline}  baseline\n")).into();
    });
    recompute(&lane);
    audit(&sandbox, &lane).exits(1).says("does not support");
    edit_json(&lane.join("evidence.json"), |evidence| {
        evidence["results"][0]["result"]["changes"][0]["how"] = "has come".into();
    });
    audit(&sandbox, &lane).exits(0);
}

/// Pins the suite's digest, then runs it again before and after an edit that still passes.
fn an_edit_ends_the_pin(sandbox: &Sandbox, edit: impl FnOnce()) -> Value {
    let digest = proofmark(sandbox, "run").exits(0).evidence()["suite"]["sha256"].take();
    let require = json!([{ "suite": "proofmark", "sha256": digest }]);
    let policy = json!({ "without_commit": true, "require": require });
    sandbox.write("policy.yaml", policy.to_string());
    let gate = || {
        let lane = proofmark(sandbox, "run").exits(0).lane(0);
        sandbox.run(&["audit", text(&lane), "--policy", "policy.yaml"])
    };
    gate().exits(0);
    edit();
    gate().exits(1).says("which the policy does not list");
    digest
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn an_edited_baseline_makes_another_suite() {
    for (path, is_a_suite_file) in [("lock.json", true), ("${{ vars.baseline }}", false)] {
        let sandbox = with_baseline(surface(path));
        let checked = json(&proofmark(&sandbox, "check --json"));
        let pinned = an_edit_ends_the_pin(&sandbox, || {
            edit_json(&sandbox.dir().join("lock.json"), |baseline| {
                baseline["tools"] = json!([]);
            });
        });
        assert_eq!(
            checked["lanes"][0]["sha256"] == pinned,
            is_a_suite_file,
            "{checked}"
        );
    }
}

#[test]
fn an_edited_snapshot_makes_another_suite() {
    let step = json!({ "value": { "a": 1, "b": 2 }, "snapshot": "kept.json" });
    let suite = json!({ "scenarios": [{ "name": "s", "steps": [step] }] });
    let sandbox = Sandbox::with_suite(&suite.to_string());
    sandbox.write("kept.json", r#"{"a": 1, "b": 2}"#);
    an_edit_ends_the_pin(&sandbox, || {
        sandbox.write("kept.json", r#"{"b": 2, "a": 1}"#);
    });
}
