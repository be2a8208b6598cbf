//! What an audit compares and what it lets off, and evidence of another edition than today's.

mod wording;

use super::*;
use serde_json::json;

const WORDY: &str = r#"
vars: { word: sound }
scenarios:
  - name: s
    steps: [{ run: ['PROOFMARK', --version], assert: "result.exit == 0 && vars.word == 'sound'" }]
witnesses: [{ name: w, set: { word: rotten }, fails: s, because: rotten }]
"#;

const WITNESS: &str = "witnesses/w/evaluation.json";

fn sealed(args: &str) -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::with_suite(&WORDY.replace("PROOFMARK", PROOFMARK));
    tool(
        &sandbox,
        "ssh-keygen",
        &["-q", "-t", "ed25519", "-N", "", "-f", "key"],
    );
    let lane = proofmark(&sandbox, &format!("run --witnesses {args}"))
        .exits(0)
        .lane(0);
    (sandbox, lane)
}

/// Audits a copy in which one field is set, with every digest recomputed.
fn with(sandbox: &Sandbox, lane: &Path, file: &str, pointer: &str, value: Value) -> Ran {
    let forged = copy(sandbox, lane);
    edit_json(&forged.join(file), |json| {
        *json.pointer_mut(pointer).unwrap() = value
    });
    recompute(&forged);
    audit(sandbox, &forged)
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn words_are_not_compared_but_facts_are_and_a_signature_covers_both() {
    let (sandbox, lane) = sealed("");
    let (signer, signed) = sealed("--sign key");
    for (file, pointer) in [
        ("evidence.json", "/witnesses/0/message"),
        ("evaluation.json", "/witnesses/0/message"),
        (WITNESS, "/reason"),
        (WITNESS, "/failures/0/message"),
        (WITNESS, "/failures/0/expected"),
        (WITNESS, "/failures/0/actual"),
        (WITNESS, "/failures/0/detail"),
    ] {
        with(&sandbox, &lane, file, pointer, json!("other words")).exits(0);
        with(&sandbox, &lane, file, pointer, json!({ "not": "words" })).exits(1);
        with(&signer, &signed, file, pointer, json!("other words"))
            .exits(1)
            .says("signature");
    }
    for (pointer, value) in [
        ("/status", json!("passed")),
        ("/failures", json!([])),
        ("/failures/0/kind", json!("rule")),
        ("/failures/0/code", json!("expect")),
        ("/failures/0/code", Value::Null),
        ("/failures/0/scenario", json!("setup")),
        ("/failures/0/step", json!("another")),
        ("/failures/0/places/0/line", json!(1)),
    ] {
        with(&sandbox, &lane, WITNESS, pointer, value)
            .exits(1)
            .says("does not support");
    }
}

#[test]
fn a_newer_edition_is_refused_with_what_to_do() {
    let sandbox = project();
    let lane = proofmark(&sandbox, "run --lane small").exits(0).lane(0);
    assert_eq!(read_json(&lane.join("evidence.json"))["edition"], 3);
    let newer = copy(&sandbox, &lane);
    restate(&newer, "/edition", json!(4));
    // It may hold events that we cannot read.
    edit_journal(&newer, |entries| {
        entries[1]["event"] = json!({ "novel": {} })
    });
    recompute(&newer);
    let advice =
        "is of edition 4, and this Proofmark judges editions up to 3: use a newer Proofmark";
    audit(&sandbox, &newer).exits(1).says(advice);
    fs::remove_file(newer.join("evidence.json")).unwrap();
    audit(&sandbox, &newer).exits(1).says(advice);
}

fn claim_first_edition(lane: &Path) {
    super::edit_json(&lane.join("evidence.json"), |evidence| {
        evidence.as_object_mut().unwrap().remove("paths");
    });
    restate(lane, "/edition", json!(1));
}

#[test]
fn claiming_an_older_edition_dodges_no_policy() {
    let sandbox = project();
    let lane = proofmark(&sandbox, "run --lane small").exits(0).lane(0);
    sandbox.write(
        "policy.yaml",
        "min_edition: 2\nwithout_commit: true\nrequire: [{ suite: demo, lanes: small }]",
    );
    let gate = |lane: &Path| sandbox.run(&["audit", text(lane), "--policy", "policy.yaml"]);
    gate(&lane).exits(0);
    with(&sandbox, &lane, "evidence.json", "/edition", json!(1))
        .exits(1)
        .says("`edition`");
    let older = copy(&sandbox, &lane);
    claim_first_edition(&older);
    audit(&sandbox, &older).exits(0);
    gate(&older).exits(1).says("`min_edition` is 2");
    for bad in ["0", "4", "two", ""] {
        sandbox.write(
            "policy.yaml",
            format!("min_edition: {bad}\nrequire: [{{ suite: demo }}]"),
        );
        gate(&lane).exits(2).says("policy.yaml");
    }
}

/// An older release's words count for `because` only while they give the journal's facts.
#[test]
fn an_old_witness_that_failed_for_another_cause_is_not_excused_by_its_stored_words() {
    let suite = r#"
vars: { text: sound }
scenarios:
  - name: s
    steps: [{ write: { path: f, text: "${{ vars.text }}" } }, { file: f, expect: { text: sound } }]
witnesses: [{ name: w, set: { text: rotten }, fails: s, because: rotten }]
"#;
    let sandbox = Sandbox::with_suite(suite);
    let lane = copy(
        &sandbox,
        &proofmark(&sandbox, "run --witnesses").exits(0).lane(0),
    );
    let witness = lane.join("witnesses/w");
    claim_first_edition(&lane);
    edit_journal(&witness, |entries| {
        entries[0]["event"]["begin"]["edition"] = json!(1)
    });
    recompute(&lane);
    audit(&sandbox, &lane).exits(0);
    edit_journal(&witness, |entries| {
        let reply = entries
            .iter_mut()
            .find_map(|entry| entry.pointer_mut("/event/attempt/outcome/reply/text"));
        *reply.unwrap() = json!("merely stale");
    });
    recompute(&lane);
    audit(&sandbox, &lane)
        .exits(1)
        .says("not because of `rotten`");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_client_file_that_a_lane_used_is_held_to_its_journal() {
    let sandbox = Sandbox::new();
    let suite = repo("tests/data/edition-1/suites/actions/client.yaml");
    let lane = sandbox
        .run(&["run", &suite, "--lane", "stdio"])
        .exits(0)
        .lane(0);
    let used = names(&lane)
        .into_iter()
        .find(|name| name.starts_with("suite/used/"))
        .unwrap();
    let forged = |edit: &dyn Fn(&Path)| {
        let forged = copy(&sandbox, &lane);
        edit(&forged.join(&used));
        recompute(&forged);
        audit(&sandbox, &forged)
    };
    forged(&|_| {}).exits(0);
    forged(&|file| replace(file, "program", "other"))
        .exits(1)
        .says("has changed");
    forged(&|file| fs::remove_file(file).unwrap())
        .exits(1)
        .says("is missing");
    forged(&|file| fs::write(file.with_extension("more"), "").unwrap())
        .exits(1)
        .says("is not part of");
}
