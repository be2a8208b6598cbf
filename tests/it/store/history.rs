//! A range of commits: what each was, and how each lane fared.

use super::*;

#[test]
fn history_names_each_commit_and_gives_flake_rate_time_and_first_failure() {
    let project = Project::new();
    let author = project.at("author");
    author.git("tag -a -m first v1");
    author.run_and_push("", 0);
    let flaky = author.commit("Say <b>more</b> | \u{1b}[31m");
    author.flake();
    author.run_and_push("--repeat 2", 0);
    author.commit("Skip CI");
    author.commit("Mend it");
    author.run_and_push("", 0);
    author.write("greetings.txt", "english: hello\n");
    let broken = author.commit("Tidy up");
    author.run_and_push("", 1);
    author.commit("Try again");
    author.run_and_push("", 1);

    let range = "--stored --last 9 --policy policy.yaml";
    // The folder has the same runs, and none of them counts twice.
    let matrix = author.json(&format!("matrix proofmark-runs {range}"), 1);
    let commits = matrix["commits"].as_array().unwrap();
    let met = Vec::from_iter(commits.iter().map(|commit| commit["met"] == true));
    assert_eq!(met, [false, false, true, false, false, true]);
    assert_eq!(
        [&commits[5]["tags"], &commits[5]["subject"]],
        [&json!(["v1"]), &json!("Add greetings")]
    );
    assert_eq!(commits[5]["date"], author.git("log -1 --format=%cI v1"));
    assert_eq!(
        [
            &commits[4]["lanes"][1]["passes"],
            &commits[4]["lanes"][1]["failures"]
        ],
        [2, 1]
    );
    let [english, german] = [0, 1].map(|row| &matrix["history"][row]);
    assert_eq!([&english["flake_rate"], &german["flake_rate"]], [0.0, 0.2]);
    assert_eq!(
        [&english["first_failed"], &english["failing_since"]],
        [&Value::Null; 2]
    );
    assert_eq!(
        [&german["first_failed"], &german["failing_since"]],
        [&flaky, &broken]
    );
    assert_eq!(german["first_elapsed"], commits[5]["lanes"][1]["elapsed"]);
    assert_eq!(german["last_elapsed"], commits[2]["lanes"][1]["elapsed"]);
    assert!(german["last_elapsed"].is_number());

    let failure = format!("{}; failing since {}", &flaky[..12], &broken[..12]);
    for command in ["matrix", "report --out -"] {
        let shown = author.run(&format!("{command} {range}"));
        let shown = shown
            .says("20% (1 of 5)")
            .says(&failure)
            .says("Skip CI")
            .says("v1");
        assert!(!shown.stdout.contains('\u{1b}'));
    }
    let page = author.run(&format!("report --out - {range}")).stdout;
    assert_eq!(
        [page.matches("<svg").count(), page.matches("<rect").count()],
        [2, 12]
    );
    assert!(!page.contains("<b>more"));
    assert_eq!(
        author.json("matrix --stored --commit v1..HEAD~2", 1)["commits"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
}

/// Makes a run in `proofmark-runs` look as if it had begun years ago.
fn age(run: &Path) {
    let year = format!(
        "\"started\":\"{}",
        &run.file_name().unwrap().to_str().unwrap()[..4]
    );
    for lane in fs::read_dir(run)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
    {
        let journal = fs::read_to_string(lane.join("journal.jsonl"))
            .unwrap()
            .replace(&year, "\"started\":\"2001");
        fs::write(lane.join("journal.jsonl"), &journal).unwrap();
        let mut evidence = crate::common::read_json(&lane.join("evidence.json"));
        evidence["started"] = format!("2001{}", &evidence["started"].as_str().unwrap()[4..]).into();
        evidence["files"]["journal.jsonl"] = proofmark_format::journal::sha256_hex(journal).into();
        fs::write(lane.join("evidence.json"), evidence.to_string()).unwrap();
    }
}

#[test]
fn max_age_is_about_the_newest_commit_and_calls_no_old_shard_missing() {
    let project = Project::new();
    let author = project.at("author");
    author.write("../fresh.yaml", &format!("max_age: 30d\n{POLICY}"));
    age(&author.make_run("", 0));
    author.commit("Go on");
    age(&author.make_run("--shard 1/2", 0));
    author.make_run("--shard 2/2", 0);

    let matrix = author.json("matrix --last 2 --policy ../fresh.yaml", 1);
    let [today, past] = [0, 1].map(|column| &matrix["commits"][column]);
    assert_eq!(
        [statuses(&today["lanes"]), statuses(&past["lanes"])],
        [["passed", "stale"], ["passed"; 2]]
    );
    assert_eq!(
        [&today["problems"], &past["met"]],
        [&json!([]), &json!(true)]
    );
    // Asked about alone, the older commit is the one to be released today.
    author
        .run("matrix --commit HEAD~ --policy ../fresh.yaml")
        .exits(1)
        .says("2 stale");
    author.make_run("--shard 1/2", 0);
    author
        .run("matrix --last 2 --policy ../fresh.yaml")
        .exits(0);
}

#[test]
fn each_commit_needs_its_own_lanes_and_a_shallow_clone_cannot_shorten_the_range() {
    let project = Project::new();
    let author = project.at("author");
    author.write("../all.yaml", "require: [{ suite: greetings }]");
    author.run_and_push("", 0);
    author.write(
        "proofmark.yaml",
        &SUITE.replace("english, german", "english, dutch"),
    );
    author.write("greetings.txt", "english: hello\ndutch: hoi\n");
    author.commit("Swap a language");
    author.run_and_push("--lane english", 0);
    let range = "matrix --stored --last 2 --policy ../all.yaml";
    author.run(range).exits(1).says("1 of 2 commits accepted");
    author.run_and_push("--lane dutch", 0);
    for command in [range, "matrix --stored --last 2"] {
        for commit in author.json(command, 0)["commits"].as_array().unwrap() {
            assert_eq!(
                statuses(&commit["lanes"]),
                ["not_required", "passed", "passed"]
            );
        }
    }

    project
        .at("")
        .git("clone -q --no-local --depth 1 remote.git shallow");
    let shallow = project.at("shallow");
    shallow.run("store fetch").exits(0);
    shallow.run("matrix --stored --last 1").exits(0);
    shallow.run(range).exits(2).says("git fetch --unshallow");
}
