//! Bundles that have travelled, and bundles that are hostile.

use super::*;
use serde_json::json;

#[test]
fn the_format_1_bundle_audits_with_no_tool_on_the_path() {
    let sandbox = Sandbox::new();
    let data = |name| repo(&format!("tests/data/format-1/{name}"));
    let (bundle, policy) = (data("bundle"), data("policy.yaml"));
    let ran = sandbox
        .finish(
            sandbox
                .command(&["audit", &bundle, "--policy", &policy, "--json"])
                .env("PATH", "")
                .output()
                .unwrap(),
        )
        .exits(0);
    let audit = json(&ran);
    assert_eq!(audit["lanes"].as_array().unwrap().len(), 2);
    assert_eq!(
        (
            &audit["lanes"][0]["signer"],
            &audit["lanes"][0]["witnesses"]
        ),
        (&json!("fixture@example.com"), &json!(1))
    );
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_zipped_bundle_audits_elsewhere_among_litter() {
    let sandbox = project();
    proofmark(&sandbox, "run --witnesses --out runs").exits(0);
    tool(&sandbox, "zip", &["-qr", "runs.zip", "runs"]);
    let elsewhere = Sandbox::new();
    tool(
        &elsewhere,
        "unzip",
        &["-q", text(&sandbox.dir().join("runs.zip")), "-d", "job é 1"],
    );
    proofmark(&sandbox, "audit runs.zip")
        .exits(0)
        .says("2 passed");
    drop(sandbox);

    for file in files_below(&elsewhere.dir()) {
        fs::write(file.with_file_name(".DS_Store"), "litter").unwrap();
        fs::write(file.with_file_name("._evidence.json"), "litter").unwrap();
    }
    elsewhere.write("__MACOSX/runs/evidence.json", "litter");
    elsewhere.write("coverage/summary.json", r#"{"lines": 90}"#);
    proofmark(&elsewhere, "audit .").exits(0).says("2 passed");
}

#[test]
fn no_evidence_is_no_pass_and_no_lane_is_passed_over() {
    let sandbox = project();
    proofmark(&sandbox, "audit lib")
        .exits(1)
        .says("there is no evidence");
    proofmark(&sandbox, "matrix lib").exits(1);
    proofmark(&sandbox, "audit nowhere")
        .exits(2)
        .says("cannot read nowhere");
    proofmark(&sandbox, "run --only answers --out runs/narrow").exits(0);
    proofmark(&sandbox, "audit runs")
        .exits(1)
        .says("there is no evidence")
        .says("--only");

    let lane = proofmark(&sandbox, "run --keep --out runs/good")
        .exits(0)
        .lane(0);
    proofmark(&sandbox, "audit runs runs/good ./runs")
        .exits(0)
        .says("2 passed, 2 skipped");
    audit(&sandbox, &lane.join("evidence.json"))
        .exits(0)
        .says("1 passed");
    proofmark(
        &sandbox,
        "run --lane large --set word=rotten --out runs/deep/down/here",
    )
    .exits(1);
    proofmark(&sandbox, "audit runs")
        .exits(1)
        .says("1 failed")
        .says("demo-large: round-trip");

    // As a killed run leaves it.
    for name in ["evidence.json", "evaluation.json"] {
        fs::remove_file(lane.join(name)).unwrap();
    }
    edit_journal(&lane, |entries| entries.truncate(4));
    proofmark(&sandbox, "audit runs/good")
        .exits(1)
        .says("1 interrupted");
}

#[test]
fn a_missed_witness_is_a_failed_lane() {
    let sandbox = project();
    replace(
        &sandbox.dir().join("proofmark.yaml"),
        "set: { word: rotten }",
        "set: { note: harmless }",
    );
    proofmark(&sandbox, "run --witnesses --lane small").exits(1);
    let ran = proofmark(&sandbox, "audit proofmark-runs --json")
        .exits(1)
        .says("was not caught");
    assert_eq!(json(&ran)["lanes"][0]["status"], "failed");
}

#[test]
fn hostile_bundles_are_refused() {
    let sandbox = project();
    let lane = proofmark(&sandbox, "run --lane small").exits(0).lane(0);
    let refused = |forge: &dyn Fn(&Path)| {
        let forged = copy(&sandbox, &lane);
        forge(&forged);
        let page = sandbox.run(&["report", text(&forged), "--out", "-"]);
        assert!(page.exits(0).stdout.contains("<h1>Not passed</h1>"));
        audit(&sandbox, &forged).exits(1)
    };
    let outside = sandbox.dir().join("app.bin");
    for name in [
        "../../project/app.bin",
        "..\\app.bin",
        "C:/app.bin",
        "logs//x",
        text(&outside),
    ] {
        let list = |evidence: &mut Value| evidence["files"][name] = sha256_hex("version 1").into();
        refused(&|dir| edit_json(&dir.join("evidence.json"), list))
            .says("names a path outside its folder");
    }
    refused(&|dir| restate(dir, "/suite/file", json!("../../../project/proofmark.yaml")))
        .says("the stored suite is invalid");
    refused(&|dir| fs::write(dir.join("logs/more.txt"), "").unwrap())
        .says("logs/more.txt is not part of the evidence");
    refused(&|dir| {
        fs::write(dir.join("suite/more.yaml"), "").unwrap();
        recompute(dir);
    })
    .says("suite/more.yaml is not part of the evidence");
    refused(&|dir| fs::create_dir_all(dir.join("d/".repeat(70))).unwrap()).says("folders deep");
    refused(&|dir| fs::write(dir.join("evidence.json"), r#"{"format": 2, "files": 7}"#).unwrap())
        .says("has format 2")
        .says("use a newer Proofmark");

    let nested = "[".repeat(200_000) + &"]".repeat(200_000);
    refused(&|dir| {
        replace(
            &dir.join("evidence.json"),
            "\"ci\":",
            &format!("\"deep\": {nested}, \"ci\":"),
        )
    })
    .says("recursion limit");
    for (name, from, to) in [
        ("journal.jsonl", "\"sound\"", &nested),
        ("suite/proofmark.yaml", "sound,", &format!("{nested},")),
    ] {
        refused(&|dir| {
            replace(&dir.join(name), from, to);
            recompute(dir);
        });
    }

    #[cfg(unix)]
    {
        for name in ["evidence.json", "journal.jsonl"] {
            let grow = |dir: &Path| {
                fs::File::options()
                    .write(true)
                    .open(dir.join(name))
                    .unwrap()
                    .set_len(1 << 40)
                    .unwrap()
            };
            refused(&grow).says(&format!("{name} is larger than"));
            refused(&|dir| {
                fs::remove_file(dir.join(name)).unwrap();
                std::os::unix::fs::symlink(lane.join(name), dir.join(name)).unwrap();
            })
            .says("is a link or a special file");
        }
        refused(&|dir| drop(tool(&sandbox, "mkfifo", &[text(&dir.join("logs/pipe"))])))
            .says("logs/pipe is a link or a special file");
        std::os::unix::fs::symlink(sandbox.dir(), sandbox.dir().join("proofmark-runs/loop"))
            .unwrap();
        proofmark(&sandbox, "audit proofmark-runs")
            .exits(1)
            .says("loop is a link");
    }
}

#[test]
fn text_from_a_bundle_stays_text_in_the_terminal() {
    let sandbox = project();
    let lane = proofmark(&sandbox, "run --lane small").exits(0).lane(0);
    edit_json(&lane.join("evidence.json"), |evidence| {
        evidence["files"]["x\u{1b}[2J\n::error::y"] = "0".into()
    });
    for command in ["audit proofmark-runs", "matrix", "matrix --format markdown"] {
        let ran = proofmark(&sandbox, command).exits(1).says("error::y");
        assert!(
            !ran.text().contains('\u{1b}')
                && !ran
                    .text()
                    .lines()
                    .any(|line| line.trim_start().starts_with("::")),
            "{}",
            ran.text()
        );
    }
}
