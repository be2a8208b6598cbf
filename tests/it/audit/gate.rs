//! Commits, subjects, shards and the matrix.

use super::*;
use serde_json::json;

fn states(column: &Value) -> Value {
    column["lanes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cell| cell["status"].clone())
        .collect()
}

#[test]
fn evidence_must_be_of_the_commit_and_from_a_clean_tree() {
    let sandbox = project();
    proofmark(&sandbox, "run --out ../before").exits(0);
    let first = commit(&sandbox);
    proofmark(&sandbox, "audit ../before --commit HEAD")
        .exits(1)
        .says("outside a git repository");
    // The first run's output is in the tree when the second begins.
    for _ in 0..2 {
        proofmark(&sandbox, "run").exits(0);
    }
    proofmark(&sandbox, "audit proofmark-runs --commit HEAD").exits(0);
    commit(&sandbox);
    proofmark(&sandbox, "audit proofmark-runs --commit HEAD~1").exits(0);
    proofmark(&sandbox, "audit proofmark-runs --commit HEAD")
        .exits(1)
        .says("it is of another commit");
    proofmark(&sandbox, "audit proofmark-runs --commit v9")
        .exits(2)
        .says("git does not know `v9`");
    proofmark(&sandbox, "audit proofmark-runs --commit=--all").exits(2);
    for hash in [&first, &first[..8].to_uppercase()] {
        let mut command = sandbox.command(&["audit", "proofmark-runs", "--commit", hash]);
        sandbox
            .finish(command.env("PATH", "").output().unwrap())
            .exits(0);
    }

    sandbox.write("untracked.txt", "");
    proofmark(&sandbox, "run --out dirty").exits(0);
    proofmark(&sandbox, "audit dirty").exits(0).says("(dirty)");
    proofmark(&sandbox, "audit dirty --commit HEAD")
        .exits(1)
        .says("dirty tree");
    proofmark(&sandbox, "matrix dirty").exits(1).says("2 stale");
}

#[test]
fn lanes_of_two_commits_do_not_add_up() {
    let sandbox = project();
    sandbox.write("policy.yaml", "require: [{ suite: demo }]");
    for lane in ["large", "small"] {
        commit(&sandbox);
        proofmark(&sandbox, &format!("run --lane {lane}")).exits(0);
    }
    proofmark(&sandbox, "audit proofmark-runs --policy policy.yaml")
        .exits(1)
        .says("1 stale, 1 passed");
}

#[test]
fn the_subject_must_be_what_every_lane_tested() {
    let sandbox = project();
    replace(
        &sandbox.dir().join("proofmark.yaml"),
        "subject: [",
        "subject: [helper.bin, ",
    );
    sandbox.write("helper.bin", "helper");
    sandbox.write("dist/renamed.bin", "version 1");
    proofmark(&sandbox, "run --lane small").exits(0);
    proofmark(
        &sandbox,
        "audit proofmark-runs --subject dist/renamed.bin --subject helper.bin",
    )
    .exits(0);
    sandbox.write("app.bin", "version 2");
    proofmark(&sandbox, "audit proofmark-runs --subject app.bin")
        .exits(1)
        .says("no lane tested app.bin")
        .says("none of the --subject files");
    proofmark(
        &sandbox,
        "audit proofmark-runs --subject app.bin --subject helper.bin",
    )
    .exits(1)
    .says("no lane tested app.bin");
    fs::create_dir(sandbox.dir().join("empty")).unwrap();
    proofmark(&sandbox, "audit proofmark-runs --subject empty")
        .exits(2)
        .says("not a file");

    proofmark(&sandbox, "run --lane large").exits(0);
    proofmark(
        &sandbox,
        "audit proofmark-runs --subject app.bin --subject helper.bin",
    )
    .exits(1)
    .says("it tested another app");
    proofmark(&sandbox, "matrix --subject app.bin")
        .exits(1)
        .says("1 passed, 1 refused");
    proofmark(&sandbox, "run --lane small").exits(0);
    proofmark(&sandbox, "matrix --subject app.bin").exits(0);
}

#[test]
fn a_subject_that_only_an_unrequired_lane_tested_is_not_accepted() {
    let sandbox = project();
    replace(
        &sandbox.dir().join("proofmark.yaml"),
        "subject: [",
        "subject: [\"${{ matrix.size == 'large' ? 'extra.bin' : '' }}\", ",
    );
    sandbox.write("extra.bin", "extra");
    proofmark(&sandbox, "run").exits(0);
    let line = "audit proofmark-runs --policy policy.yaml --subject app.bin --subject extra.bin";
    sandbox.write(
        "policy.yaml",
        "without_commit: true\nrequire: [{ suite: demo }]",
    );
    proofmark(&sandbox, line).exits(0);
    sandbox.write(
        "policy.yaml",
        "without_commit: true\nrequire: [{ suite: demo, lanes: small }]",
    );
    proofmark(&sandbox, line)
        .exits(1)
        .says("no lane that counts tested extra.bin");
}

#[test]
fn a_missing_shard_is_noticed_even_if_it_would_be_empty() {
    let sandbox = project();
    for (shard, missing) in [(1, "2/3"), (2, "3/3")] {
        proofmark(
            &sandbox,
            &format!("run --shard {shard}/3 --out jobs/{shard}"),
        )
        .exits(0);
        for command in ["audit jobs", "matrix jobs"] {
            proofmark(&sandbox, command)
                .exits(1)
                .says(&format!("shard {missing} is missing"));
        }
    }
    proofmark(&sandbox, "run --shard 3/3 --allow-empty --out jobs/3").exits(0);
    proofmark(&sandbox, "audit jobs").exits(0).says("2 passed");
    proofmark(&sandbox, "matrix jobs").exits(0);

    // Another system's shard does not fill the gap.
    let lane = proofmark(&sandbox, "run --shard 1/3 --out jobs/4")
        .exits(0)
        .lane(0);
    restate(&lane, "/platform/os", json!("wine"));
    proofmark(&sandbox, "audit jobs")
        .exits(1)
        .says("shard 2/3 is missing on wine");
}

#[test]
fn the_matrix_tells_each_state_for_a_commit_and_a_range() {
    let sandbox = project();
    replace(
        &sandbox.dir().join("proofmark.yaml"),
        "[small, large]",
        "[a, b, c, d, e, f]",
    );
    let lacking = "requires: { absent: { if: \"matrix.size == 'd'\", optional: true }, ";
    replace(
        &sandbox.dir().join("proofmark.yaml"),
        "requires: { ",
        lacking,
    );
    sandbox.write("policy.yaml", "require: [{ suite: demo }]");
    commit(&sandbox);
    let old = commit(&sandbox);
    proofmark(&sandbox, "run --lane e").exits(0);
    let new = commit(&sandbox);
    proofmark(&sandbox, "run --lane b --lane c --set word=rotten").exits(1);
    proofmark(&sandbox, "run --lane a --lane c --lane d").exits(0);

    let matrix = json(&proofmark(&sandbox, "matrix --policy policy.yaml --json").exits(1));
    assert_eq!(
        states(&matrix["commits"][0]),
        json!(["passed", "failed", "flaky", "skipped", "stale", "missing"])
    );
    let range = json(
        &proofmark(
            &sandbox,
            "matrix --policy policy.yaml --commit HEAD~2..HEAD --format json",
        )
        .exits(1),
    );
    assert_eq!(
        (
            &range["commits"][0]["commit"],
            &range["commits"][1]["commit"]
        ),
        (&json!(new), &json!(old))
    );
    assert_eq!(
        states(&range["commits"][1]),
        json!([
            "missing", "missing", "missing", "missing", "passed", "missing"
        ])
    );
    proofmark(&sandbox, "matrix --policy policy.yaml --format markdown")
        .exits(1)
        .says("| demo/c | anywhere | flaky |");
    proofmark(&sandbox, "matrix --commit HEAD..HEAD")
        .exits(2)
        .says("holds no commit");
    proofmark(&sandbox, "audit proofmark-runs --commit HEAD~2..HEAD").exits(2);

    for (lanes, code) in [("a", 0), ("c", 1), ("[a, d]", 1)] {
        sandbox.write(
            "policy.yaml",
            format!("require: [{{ suite: demo, lanes: {lanes} }}]"),
        );
        proofmark(&sandbox, "matrix --policy policy.yaml")
            .exits(code)
            .says("failed, but not required: demo/b");
    }
}

/// Each `sh` block of the section is run, and must print what the `text` block after it shows.
#[test]
#[cfg(unix)]
fn the_walk_through_in_the_manual_gates_only_the_first_commit() {
    let manual = fs::read_to_string(repo("docs/audit.md")).unwrap();
    let section = manual
        .split("\n## ")
        .find(|section| section.starts_with("Walk-through"))
        .unwrap();
    let blocks = |language| {
        section
            .split("```")
            .skip(1)
            .step_by(2)
            .filter_map(move |block: &str| block.strip_prefix(language))
    };
    let sandbox = Sandbox::new();
    let path = format!(
        "{}:{}",
        text(Path::new(PROOFMARK).parent().unwrap()),
        std::env::var("PATH").unwrap()
    );
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", &blocks("sh\n").collect::<String>()])
        .current_dir(sandbox.dir());
    shell
        .env_clear()
        .env("PATH", path)
        .env("HOME", sandbox.temp())
        .env("TMPDIR", sandbox.temp());
    shell
        .envs(["AUTHOR", "COMMITTER"].map(|who| (format!("GIT_{who}_NAME"), "test")))
        .env("EMAIL", "test@example.com");
    let ran = sandbox.finish(shell.output().unwrap()).exits(0);

    // Hashes, dates and times.
    let varies =
        regex::Regex::new(r"[0-9a-f]{12}|\d{4}-\d\d-\d\d|\d+\.\ds(, from \d+\.\ds)?").unwrap();
    let here = format!("{} {}", std::env::consts::OS, std::env::consts::ARCH);
    let level = |text: &str| {
        Vec::from_iter(varies.replace_all(text, "?").split_whitespace())
            .join(" ")
            .replace("linux x86_64", &here)
    };
    assert!(blocks("text\n").count() >= 2);
    for shown in blocks("text\n") {
        assert!(
            level(&ran.stdout).contains(&level(shown)),
            "{shown}\nis not in\n{}",
            ran.stdout
        );
    }
    ran.says("v1: release\nv2: hold\nv3: hold\n");
}
