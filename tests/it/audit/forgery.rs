//! Which changes to a bundle an audit catches. docs/audit.md states the same.

use super::signing::make_key;
use super::*;
use serde_json::json;

fn sealed(sandbox: &Sandbox) -> PathBuf {
    proofmark(sandbox, "run --lane small --witnesses")
        .exits(0)
        .lane(0)
}

#[test]
fn each_change_to_each_file_is_caught_but_to_a_log_only_by_a_signature() {
    let sandbox = project();
    make_key(&sandbox, "key");
    let run = || {
        proofmark(&sandbox, "run --lane small --witnesses --sign key")
            .exits(0)
            .lane(0)
    };
    let lane = run();
    // Every file of the other run differs, but for the logs.
    replace(
        &sandbox.dir().join("proofmark.yaml"),
        "name: answers",
        "name: replies",
    );
    replace(
        &sandbox.dir().join("lib/steps.yaml"),
        "groups:",
        "description: other\ngroups:",
    );
    let other = run();
    let files: Vec<String> = names(&lane)
        .into_iter()
        .filter(|name| name != "evidence.json.sig")
        .collect();
    assert!(
        files.len() >= 8 && files.iter().any(|name| name.starts_with("logs/")),
        "{files:?}"
    );

    let mut tried = 0;
    for name in &files {
        let bytes = fs::read(lane.join(name)).unwrap();
        let edited = match String::from_utf8(bytes.clone()).unwrap() {
            text if name.ends_with(".json") || name.ends_with(".jsonl") => {
                text.replacen("small", "large", 1)
            }
            text => text + "# edited\n",
        };
        let changes = [
            ("edit", Some(edited.into_bytes())),
            ("truncate", Some(bytes[..bytes.len() / 2].to_vec())),
            ("remove", None),
            ("swap", Some(fs::read(other.join(name)).unwrap())),
        ];
        for (change, content) in changes
            .iter()
            .filter(|(_, content)| content.as_ref() != Some(&bytes))
        {
            for recomputed in [false, true] {
                let forged = copy(&sandbox, &lane);
                match content {
                    Some(content) => fs::write(forged.join(name), content).unwrap(),
                    None => fs::remove_file(forged.join(name)).unwrap(),
                }
                if recomputed {
                    recompute(&forged);
                }
                let case = format!("{change} {name}, recomputed: {recomputed}");
                let signed = sandbox.run(&["audit", text(&forged), "--signers", "key.allowed"]);
                assert_eq!(signed.code, Some(1), "{case}: {}", signed.text());

                fs::remove_file(forged.join("evidence.json.sig")).unwrap();
                let passes = recomputed && name.contains("logs/");
                let unsigned = audit(&sandbox, &forged);
                assert_eq!(
                    unsigned.code,
                    Some(if passes { 0 } else { 1 }),
                    "{case}: {}",
                    unsigned.text()
                );
                tried += 1;
            }
        }
    }
    assert!(tried >= 60, "{tried}");

    // The control: copying and recomputing alone harm nothing.
    let same = copy(&sandbox, &lane);
    sandbox
        .run(&["audit", text(&same), "--signers", "key.allowed"])
        .exits(0);
    fs::remove_file(same.join("evidence.json.sig")).unwrap();
    recompute(&same);
    audit(&sandbox, &same).exits(0);
}

fn leaves(value: &Value, pointer: String, found: &mut Vec<String>) {
    match value {
        Value::Object(map) if !map.is_empty() => map
            .iter()
            .for_each(|(key, item)| leaves(item, format!("{pointer}/{key}"), found)),
        Value::Array(items) if !items.is_empty() => {
            leaves(&items[0], format!("{pointer}/0"), found)
        }
        _ => found.push(pointer),
    }
}

#[test]
fn no_fact_of_the_evidence_can_be_changed_alone() {
    let sandbox = project();
    let lane = copy(&sandbox, &sealed(&sandbox));
    let (path, mut pointers) = (lane.join("evidence.json"), Vec::new());
    let evidence = read_json(&path);
    leaves(&evidence, String::new(), &mut pointers);
    pointers.retain(|pointer| !pointer.starts_with("/files/"));
    assert!(pointers.len() > 40);
    for pointer in pointers {
        let mut forged = evidence.clone();
        let leaf = forged.pointer_mut(&pointer).unwrap();
        *leaf = match &*leaf {
            Value::Bool(value) => json!(!value),
            Value::Number(value) => json!(value.as_f64().unwrap() as u64 + 1),
            _ => json!("forged"),
        };
        fs::write(&path, forged.to_string()).unwrap();
        // Words are no fact. `editions` shows that a signature covers them.
        let expected = i32::from(pointer != "/witnesses/0/message");
        assert_eq!(audit(&sandbox, &lane).code, Some(expected), "{pointer}");
    }
    fs::write(&path, evidence.to_string()).unwrap();
    audit(&sandbox, &lane).exits(0);
    edit_json(&path, |evidence| evidence["approved"] = true.into());
    audit(&sandbox, &lane).exits(1).says("`approved`");
}

#[test]
fn a_journal_that_does_not_follow_the_suite_fails_with_every_digest_recomputed() {
    let sandbox = project();
    let lane = sealed(&sandbox);
    let attempt = |entries: &[Value], action: &str| {
        entries
            .iter()
            .position(|entry| entry["event"]["attempt"]["action"] == action)
            .unwrap()
    };
    let forged = |edit: &dyn Fn(&mut Vec<Value>)| {
        let forged = copy(&sandbox, &lane);
        edit_journal(&forged, edit);
        recompute(&forged);
        audit(&sandbox, &forged)
    };
    forged(&|_| {}).exits(0);
    let set = |action: &str, pointer: &str, value: Value| {
        forged(&|entries| {
            let index = attempt(entries, action);
            *entries[index]["event"]["attempt"]
                .pointer_mut(pointer)
                .unwrap() = value.clone();
        })
        .exits(1)
    };
    set("file", "/outcome/reply/text", json!("rotten"))
        .says("does not support the evidence: round-trip");
    set("run", "/outcome/reply/exit", json!(1)).says("does not support the evidence: answers");
    set("run", "/outcome/reply/stdout", json!("proofmark 9")).says("`results[1].result.stdout`");
    set("file", "/request", json!("another.txt")).says("not the planned one");
    forged(&|entries| drop(entries.remove(attempt(entries, "run"))))
        .exits(1)
        .says("does not follow the plan");
    forged(&|entries| drop(entries.pop()))
        .exits(1)
        .says("did not run to its end");
    forged(&|entries| entries.retain(|entry| entry["event"]["tool"].is_null()))
        .exits(1)
        .says("records no `tool`");
    forged(&|entries| entries[0]["event"]["begin"]["only"] = json!(["*"]))
        .exits(1)
        .says("--only");
    forged(&|entries| entries[0]["event"]["begin"]["witnesses"] = json!(false))
        .exits(1)
        .says("is not part of the evidence");
    forged(&|entries| {
        let index = attempt(entries, "file");
        entries[index]["event"]["attempt"]["unredacted_passed"] = json!(true);
    })
    .exits(1)
    .says("nothing was redacted");
}

#[test]
fn a_failed_lane_does_not_pass_with_borrowed_or_edited_papers() {
    let sandbox = project();
    let good = proofmark(&sandbox, "run --lane small").exits(0).lane(0);
    let bad = proofmark(&sandbox, "run --lane small --set word=rotten")
        .exits(1)
        .lane(0);
    for status in ["passed", "skipped"] {
        edit_json(&bad.join("evaluation.json"), |evaluation| {
            evaluation["status"] = status.into()
        });
        sandbox
            .run(&["audit", text(&good), text(&bad)])
            .exits(1)
            .says("1 failed");
    }
    for name in ["evidence.json", "evaluation.json"] {
        fs::copy(good.join(name), bad.join(name)).unwrap();
    }
    recompute(&bad);
    audit(&sandbox, &bad)
        .exits(1)
        .says("the journal does not support the evidence");
}

#[test]
fn a_witness_counts_only_with_its_own_failing_journal() {
    let sandbox = project();
    let (lane, other) = (sealed(&sandbox), sealed(&sandbox));
    let journal = "witnesses/wrong-word/journal.jsonl";
    for source in [other.join(journal), lane.join("journal.jsonl")] {
        let forged = copy(&sandbox, &lane);
        fs::copy(source, forged.join(journal)).unwrap();
        recompute(&forged);
        audit(&sandbox, &forged)
            .exits(1)
            .says("is not of this lane's witness");
    }
    let forged = copy(&sandbox, &lane);
    edit_journal(&forged.join("witnesses/wrong-word"), |entries| {
        drop(entries.pop())
    });
    recompute(&forged);
    audit(&sandbox, &forged).exits(1).says("was not caught");

    fs::copy(lane.join(journal), forged.join("journal.jsonl")).unwrap();
    recompute(&forged);
    audit(&sandbox, &forged).exits(1).says("not a lane");
}

#[test]
fn the_reference_subject_cannot_be_passed_off_as_a_release() {
    let sandbox = project();
    let lane = proofmark(&sandbox, "run --lane small --set stand_in=true")
        .exits(0)
        .lane(0);
    audit(&sandbox, &lane).exits(0).says("reference subject");
    edit_journal(&lane, |entries| {
        let files = entries.iter_mut().filter_map(|entry| {
            entry.pointer_mut("/event/attempt/outcome/reply/files/0/reference")
        });
        files.for_each(|reference| *reference = false.into());
    });
    edit_json(&lane.join("evidence.json"), |evidence| {
        evidence["reference_subject"] = false.into();
        evidence["subject"][0]["reference"] = false.into();
    });
    recompute(&lane);
    audit(&sandbox, &lane)
        .exits(1)
        .says("passes the reference subject off");
}

#[test]
fn a_story_that_agrees_with_itself_is_caught_only_by_a_signature() {
    let sandbox = project();
    make_key(&sandbox, "key");
    let lane = proofmark(&sandbox, "run --lane small --sign key")
        .exits(0)
        .lane(0);
    let sha = "a".repeat(40);
    for (pointer, value) in [
        ("/commit", json!({ "sha": sha, "dirty": false })),
        ("/platform/os", json!("macos")),
        ("/started", json!("2030-01-01T00:00:00Z")),
    ] {
        let forged = copy(&sandbox, &lane);
        restate(&forged, pointer, value);
        audit(&sandbox, &forged)
            .exits(1)
            .says("the signature does not hold");
        fs::remove_file(forged.join("evidence.json.sig")).unwrap();
        audit(&sandbox, &forged).exits(0);
        sandbox
            .run(&["audit", text(&forged), "--signers", "key.allowed"])
            .exits(1)
            .says("it is not signed");
    }
}

#[test]
fn a_summary_must_agree_with_its_lanes() {
    let sandbox = project();
    let run = proofmark(&sandbox, "run").exits(0).dir.unwrap();
    let other = proofmark(&sandbox, "run").exits(0).dir.unwrap();
    let forged = |forge: &dyn Fn(&Path)| {
        let forged = copy(&sandbox, &run);
        forge(&forged);
        audit(&sandbox, &forged).exits(1)
    };
    let summary = |edit: fn(&mut Value)| forged(&|dir| edit_json(&dir.join("summary.json"), edit));
    forged(&|dir| fs::remove_dir_all(dir.join("demo-large")).unwrap())
        .says("whose folder is missing");
    forged(&|dir| fs::remove_file(dir.join("demo-large/evidence.json")).unwrap())
        .says("evidence.json is missing");
    forged(&|dir| {
        drop(fs::copy(
            other.join("summary.json"),
            dir.join("summary.json"),
        ))
    })
    .says("is not of the run");
    forged(&|dir| fs::write(dir.join("summary.json"), "{").unwrap())
        .says("cannot read summary.json");
    summary(|summary| drop(summary["lanes"].as_array_mut().unwrap().pop()))
        .says("does not list the lane demo/large");
    summary(|summary| summary["lanes"][0]["status"] = "failed".into())
        .says("does not give the outcome");
    summary(|summary| summary["status"] = "failed".into()).says("none of its lanes");
    summary(|summary| summary["lanes"][0]["dir"] = "../elsewhere".into())
        .says("outside its folder");
    summary(|summary| summary["format"] = 2.into()).says("use a newer Proofmark");
}
