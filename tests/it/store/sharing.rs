//! Pushing and fetching.

use super::*;

const GATE: &str = "audit --stored --commit v1 --policy policy.yaml --subject greetings.txt";

#[test]
fn two_jobs_push_and_a_third_clone_gates_the_release_from_the_store_alone() {
    let project = Project::new();
    let author = project.at("author");
    author.git("tag v1");
    author.git("push -q origin v1");
    let gate = project.checkout("gate");
    gate.run(GATE)
        .exits(1)
        .says("there is no evidence in the store for v1");

    project.checkout("first").run_and_push("--shard 1/2", 0);
    gate.run("store fetch")
        .exits(0)
        .says("fetched 1 run from origin");
    gate.run(GATE).exits(1).says("shard 2/2 is missing");

    project.checkout("second").run_and_push("--shard 2/2", 0);
    for job in ["first", "second"] {
        fs::remove_dir_all(project.at(job).dir).unwrap();
    }
    gate.run("store fetch --commit v1")
        .exits(0)
        .says("already here: 1");
    gate.run(GATE).exits(0).says("the policy is met");

    // The next commit breaks a lane, and its failed run is stored too.
    author.write("greetings.txt", "english: hello\n");
    author.commit("Tidy up");
    author.run_and_push("", 1);
    gate.git("pull -q");
    gate.run("store fetch").exits(0);
    assert_eq!(
        statuses(&gate.json("audit --stored", 1)["lanes"]),
        ["failed", "passed"]
    );
    gate.run(GATE).exits(1).says("no lane tested greetings.txt");
    gate.run("audit --stored --commit v1 --policy policy.yaml")
        .exits(0);

    gate.run("matrix --stored --commit v1 --policy policy.yaml")
        .exits(0);
    gate.run("report --stored --out -")
        .exits(0)
        .says("Not passed")
        .says("Tidy up");
    gate.run("diff --stored v1 HEAD --exit-code")
        .exits(1)
        .says("subject.");
    let exported = gate.run("export --stored --commit v1").exits(0);
    assert_eq!(exported.stdout.lines().count(), 2);
    assert_eq!(files_below(&project.0.temp()), [""; 0].map(PathBuf::from));
}

#[test]
fn branches_index_and_work_tree_stay_as_they_are_and_an_ordinary_clone_does_not_grow() {
    let project = Project::new();
    let objects = |name| {
        project
            .checkout(name)
            .git("cat-file --batch-all-objects --batch-check")
    };
    let ordinary = objects("before");
    let job = project.checkout("job");
    let run = job.make_run("", 0);
    job.write("greetings.txt", "staged");
    job.git("add greetings.txt");
    job.write("greetings.txt", "and then changed");
    // Settings and hooks that are meant for the user's own commits.
    for setting in [
        "core.autocrlf true",
        "push.followTags true",
        "fetch.prune true",
        "commit.gpgSign true",
    ] {
        job.git(&format!("config {setting}"));
    }
    job.git("-c tag.gpgSign=false tag -a -m unreleased private");
    let hook = job.dir.join(".git/hooks/pre-push");
    fs::write(&hook, "#!/bin/sh\nexit 1\n").unwrap();
    #[cfg(unix)]
    fs::set_permissions(&hook, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    project.at("author").run_and_push("", 0);
    let outside_the_store = || {
        let mut files = contents(&job.dir);
        files.retain(|path, _| {
            ![".git/objects", ".git/refs/proofmark"]
                .iter()
                .any(|ours| path.starts_with(ours))
        });
        (
            files,
            project.remote().git("for-each-ref refs/heads refs/tags"),
        )
    };
    let before = outside_the_store();

    job.push(&run).exits(0);
    job.run("store fetch").exits(0);
    assert_eq!(job.stored_refs().len(), 2);
    assert!(before == outside_the_store());
    assert_eq!(objects("after"), ordinary);
    project.remote().git("fsck --strict");
}

#[test]
fn twenty_jobs_that_push_at_once_lose_nothing() {
    let project = Project::new();
    let author = project.at("author");
    // Half of the jobs share a clone, and two push the same run.
    let own = (0..10).map(|number| project.checkout(&format!("job-{number}")));
    let jobs = Vec::from_iter(own.chain((0..11).map(|_| project.at("author"))));
    let mut runs = Vec::from_iter((0..20).map(|_| author.make_run("--lane english", 0)));
    runs.push(runs[19].clone());
    let start = |(job, run): (&Checkout, &PathBuf)| {
        let mut push = job.command(&format!("store push '{}'", run.display()));
        push.stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for push in Vec::from_iter(jobs.iter().zip(&runs).map(start)) {
        project.0.finish(push.wait_with_output().unwrap()).exits(0);
    }
    assert_eq!(author.stored_refs().len(), 10);
    let gate = project.checkout("gate");
    gate.run("store fetch").exits(0).says("fetched 20 runs");
    assert_eq!(
        statuses(&gate.json("audit --stored", 0)["lanes"]),
        ["passed"; 20]
    );
}

#[test]
fn a_run_is_stored_once_and_nothing_replaces_it() {
    let project = Project::new();
    let (job, other) = (project.checkout("job"), project.checkout("other"));
    let run = job.flake();
    let stored = project.remote().git("for-each-ref refs/proofmark");
    job.push(&run).exits(0);

    // The same run, with its failed lane taken out.
    let mut summary = crate::common::read_json(&run.join("summary.json"));
    summary["lanes"].as_array_mut().unwrap().pop();
    summary["status"] = "passed".into();
    fs::write(run.join("summary.json"), summary.to_string()).unwrap();
    fs::remove_dir_all(run.join("greetings-german")).unwrap();
    for clone in [&job, &other] {
        clone.push(&run).exits(1).says("nothing is replaced");
    }
    assert_eq!(project.remote().git("for-each-ref refs/proofmark"), stored);
    assert_eq!(other.stored_refs(), [""; 0]);

    // Whoever forces it into the remote does not change a clone that has the first.
    let name = &job.stored_refs()[0];
    project.remote().git(&format!("update-ref -d {name}"));
    other.push(&run).exits(0);
    job.run("store fetch").exits(1).says("ours were kept");
    job.run("audit --stored").exits(1).says("greetings-german");
}

#[test]
fn what_is_fetched_is_byte_for_byte_what_was_run_and_a_large_run_too() {
    let project = Project::new();
    let author = project.at("author");
    let calls = json!({ "name": "many", "steps": [{ "each": Vec::from_iter(0..900), "steps": [
        { "value": "${{ nonce }} 007 \u{1}\r\n é ${{ item }}", "expect": { "value": { "$contains": "007" } } },
    ] }] });
    author.write(
        "large \"é\".yaml",
        &json!({ "name": "large", "scenarios": [calls] }).to_string(),
    );
    author.commit("Add a large suite");
    let runs = [
        author.run_and_push("", 0),
        author.run_and_push("'large \"é\".yaml' --repeat 2", 0),
    ];
    let is_packed = |name: &String| {
        author
            .git(&format!("ls-tree --name-only {name}"))
            .contains("packed")
    };
    assert_eq!(
        author.stored_refs().into_iter().filter(is_packed).count(),
        1
    );

    let gate = project.checkout("gate");
    gate.git("config core.autocrlf true");
    gate.run("store fetch").exits(0);
    gate.run("store get --out got")
        .exits(0)
        .says("wrote 2 runs");
    for run in runs {
        let mut made = contents(&run);
        made.remove(Path::new("junit.xml")).unwrap();
        assert!(made == contents(&gate.dir.join("got").join(run.file_name().unwrap())));
    }
    gate.run("store get --out got").exits(1).says("File exists");
    assert_eq!(gate.json("store list", 0).as_array().unwrap().len(), 2);
}

#[test]
fn a_push_that_cannot_reach_the_remote_keeps_the_run_and_can_be_repeated() {
    let project = Project::new();
    let job = project.checkout("job");
    job.make_run("", 0);
    job.run("store push --remote nowhere")
        .exits(3)
        .says("cannot push to `nowhere`")
        .says("kept in this clone");
    job.run("store fetch --remote nowhere")
        .exits(3)
        .says("cannot reach `nowhere`");
    job.run("audit --stored").exits(0);
    job.run("audit --stored proofmark-runs")
        .exits(0)
        .says("lanes: 2 passed");
    assert_eq!(project.remote().stored_refs(), [""; 0]);
    job.git("remote rename origin upstream");
    job.git("config remote.upstream.mirror true");
    // The next push sends it, though that names another run.
    fs::remove_dir_all(job.dir.join("proofmark-runs")).unwrap();
    job.make_run("", 0);
    job.run("store push --remote upstream").exits(0);
    assert_eq!(job.stored_refs().len(), 2);
    assert_eq!(project.remote().stored_refs(), job.stored_refs());

    let outside = project.at("");
    for command in ["store push job/proofmark-runs", "store fetch", "store list"] {
        outside.run(command).exits(2).says("this folder is in none");
    }
}

#[test]
fn only_whole_sound_runs_of_a_commit_go_in_and_nothing_that_lies_beside_them() {
    let project = Project::new();
    let job = project.checkout("job");
    let (sound, damaged) = (job.make_run("", 0), job.make_run("", 0));
    fs::write(sound.join("deploy-key"), "secret").unwrap();
    fs::write(damaged.join("greetings-german/journal.jsonl"), "").unwrap();
    job.push(&sound.join("greetings-english"))
        .exits(1)
        .says("push the run's folder");
    job.run("store push")
        .exits(1)
        .says("was not stored")
        .says("is invalid");
    let [name] = &job.stored_refs()[..] else {
        panic!()
    };
    assert!(
        !job.git(&format!("ls-tree -r {name}"))
            .contains("deploy-key")
    );
    job.run("audit --stored").exits(0);

    fs::create_dir(job.dir.join("empty")).unwrap();
    job.run("store push empty")
        .exits(1)
        .says("there is no run below empty");
    project
        .at("")
        .run("run job/proofmark.yaml --out loose")
        .exits(0);
    job.run("store push ../loose")
        .exits(1)
        .says("outside a git repository");
    assert_eq!(project.remote().stored_refs().len(), 1);
}

#[test]
fn a_killed_run_and_a_dirty_one_are_kept_and_do_not_hold_a_commit_back_for_good() {
    let project = Project::new();
    let job = project.checkout("job");
    let killed = job.make_run("--lane german", 0);
    let journal = killed.join("greetings-german/journal.jsonl");
    let text = fs::read_to_string(&journal).unwrap();
    fs::write(
        &journal,
        String::from_iter(text.split_inclusive('\n').take(2)),
    )
    .unwrap();
    for file in [
        "summary.json",
        "greetings-german/evidence.json",
        "greetings-german/evaluation.json",
    ] {
        fs::remove_file(killed.join(file)).unwrap();
    }
    job.push(&killed).exits(0);
    job.write(
        "proofmark.yaml",
        &SUITE.replace("english, german", "english, trial"),
    );
    job.push(&job.make_run("", 1)).exits(0).says("dirty tree");
    job.git("checkout -q .");
    job.run_and_push("--lane english", 0);
    let lanes = |exit| statuses(&job.json("audit --stored", exit)["lanes"]).join(" ");
    assert_eq!(lanes(1), "interrupted passed set_aside set_aside");

    job.run_and_push("--lane german", 0);
    assert_eq!(lanes(0), "passed passed set_aside set_aside set_aside");
    job.run("audit --stored --policy policy.yaml")
        .exits(0)
        .says("another run of it passed");
    // In a folder every lane is still held to account.
    job.run("audit proofmark-runs --commit HEAD").exits(1);
}

#[test]
fn a_shard_with_no_lane_counts_for_its_own_commit_alone() {
    let project = Project::new();
    let job = project.checkout("job");
    for shard in ["1/3", "2/3"] {
        job.run_and_push(&format!("--shard {shard}"), 0);
    }
    job.run("audit --stored")
        .exits(1)
        .says("shard 3/3 is missing");
    let empty = job.make_run("--shard 3/3 --allow-empty", 0);
    job.commit("Go on");
    job.push(&empty).exits(0);
    job.run("audit --stored --commit HEAD~").exits(0);
    for shard in ["1/3", "2/3"] {
        job.run_and_push(&format!("--shard {shard}"), 0);
    }
    job.run("matrix --stored --last 2")
        .exits(1)
        .says("1 of 2 commits accepted");
}

#[test]
fn a_policy_can_let_evidence_survive_a_squash_and_then_a_failure_survives_too() {
    let project = Project::new();
    let (author, job) = (project.at("author"), project.checkout("job"));
    author.write("../trees.yaml", &format!("same_tree: true\n{POLICY}"));
    // A pull request's merge commit, which is in no other clone.
    job.write("notes.txt", "new");
    job.git("add .");
    job.git("commit -qm 'Merge the pull request'");
    job.run_and_push("", 0);
    author.write("notes.txt", "new");
    let squashed = author.commit("Add notes");
    author
        .run("store fetch --commit HEAD")
        .exits(0)
        .says("fetched 1 run");

    author.run("audit --stored --policy policy.yaml").exits(1);
    let audit = author.json("audit --stored --policy ../trees.yaml", 0);
    assert_eq!(audit["lanes"][0]["same_tree"], true);
    assert_eq!(
        audit["matrix"]["commits"][0]["lanes"][0]["same_tree_as"],
        job.git("rev-parse HEAD")
    );
    let folder = "audit ../job/proofmark-runs --commit HEAD --policy ../trees.yaml";
    author.run(folder).exits(0).says("which has the same tree");
    author
        .run("report --stored --policy ../trees.yaml --out -")
        .says("has the same tree");
    author
        .run("export --stored --policy ../trees.yaml")
        .exits(0)
        .says(&squashed);

    author.write("notes.txt", "newer");
    author.commit("Change the notes");
    author.run("audit --stored --policy ../trees.yaml").exits(1);
    author.run(folder).exits(1).says("it is of another commit");
    // The files of a dirty tree are not those of its commit's.
    author.git("checkout -q HEAD~");
    job.write("notes.txt", "changed");
    job.run("run --out ../dirty").exits(0);
    job.git("checkout -q .");
    author
        .run("audit ../dirty --commit HEAD --policy ../trees.yaml")
        .exits(1);

    job.flake();
    author.run("store fetch").exits(0);
    author.run_and_push("", 0);
    author.run("audit --stored --policy policy.yaml").exits(0);
    author
        .run("matrix --stored --policy ../trees.yaml")
        .exits(1)
        .says("flaky");
    let outside = format!(
        "matrix author job --policy trees.yaml --commit {}",
        &squashed[..10]
    );
    project.at("").run(&outside).exits(1).says("flaky");
}

#[test]
fn damage_to_one_lane_or_to_a_ref_hides_no_failure() {
    let project = Project::new();
    let job = project.checkout("job");
    job.write("../weather-german", "storm");
    let run = job.make_run("", 1);
    fs::remove_file(job.dir.join("../weather-german")).unwrap();
    fs::write(run.join("greetings-english/note.txt"), "extra").unwrap();
    job.push(&run).exits(1).says("was not stored");
    let failed = job.stored_refs().remove(0);
    job.run_and_push("", 0);
    job.run("matrix --stored").exits(1).says("flaky");

    job.write(&format!(".git/{failed}"), "");
    job.run("matrix --stored").exits(3).says("broken ref");
    job.run("audit --stored HEAD")
        .exits(2)
        .says("put --commit before it");
}

#[test]
#[cfg(unix)]
fn a_pass_does_not_count_for_a_commit_that_changed_under_it_and_a_failure_does() {
    let project = Project::new();
    let author = project.at("author");
    let suite = |script: &str| {
        let steps = json!([
            { "run": ["sh", "-c", format!("cd \"$0\"; {script}"), "${{ cwd }}"] },
            { "value": "${{ vars.word }}", "expect": { "value": "right" } },
        ]);
        json!({
            "vars": { "word": "right" },
            "scenarios": [{ "name": "s", "steps": steps }],
            "witnesses": [{ "name": "w", "set": { "word": "wrong" }, "fails": "s", "because": "wrong" }],
        })
        .to_string()
    };
    author.write("logo.png", "\0 is what makes a file binary to git");
    author.commit("Add a logo");
    let changed = Some("greetings.txt changed during the run");
    for (out, script, said) in [
        (
            "touched",
            "touch -t 200001010000 greetings.txt logo.png new",
            None,
        ),
        ("edited", "echo more >> greetings.txt", changed),
        ("removed", "rm -f greetings.txt", changed),
        (
            "hidden",
            "git update-index --assume-unchanged greetings.txt; echo more >> greetings.txt",
            changed,
        ),
        (
            "by-a-witness",
            "test ${{ vars.word }} = right || rm greetings.txt",
            changed,
        ),
        ("moved", "git checkout -q main~1", Some("HEAD changed")),
        (
            "unknown",
            "echo junk > .git/index",
            Some("could not be read again"),
        ),
    ] {
        author.write("../suite.yaml", &suite(script));
        let ran = author
            .run(&format!("run ../suite.yaml --witnesses --out ../{out}"))
            .exits(0);
        assert_eq!(
            ran.text().contains("of no clean commit"),
            said.is_some(),
            "{}",
            ran.text()
        );
        ran.says(said.unwrap_or("passed"));
        fs::remove_file(author.dir.join(".git/index")).unwrap();
        author.git("reset -q --hard");
        author.git("checkout -q main");
        author.git("clean -qf");

        let audit = author.json(&format!("audit ../{out}"), 0);
        assert_eq!(
            audit["lanes"][0]["commit"]["dirty"],
            said.is_some(),
            "{out}"
        );
        author
            .run(&format!("audit ../{out} --commit HEAD"))
            .exits(said.is_some().into());
    }

    author.write(
        "../suite.yaml",
        &suite("echo more >> greetings.txt; exit 1"),
    );
    author.run("run ../suite.yaml --out ../failed").exits(1);
    author.git("reset -q --hard");
    author.run("store push ../failed ../touched").exits(0);
    author.run("audit --stored").exits(1).says("failed");
}
