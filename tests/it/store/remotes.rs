//! Remotes that are down, that refuse a run, or that are several.

use super::*;
use crate::common::eventually;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

impl Checkout<'_> {
    /// Gives a run a log that does not compress.
    fn swell(&self, run: &Path) {
        let mut noise = vec![0; 200_000];
        getrandom::fill(&mut noise).unwrap();
        fs::write(run.join("greetings-german/logs/large.log"), noise).unwrap();
    }

    fn hook(&self, script: &str) {
        let hook = self.dir.join("hooks/pre-receive");
        fs::write(&hook, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(&hook, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

#[test]
fn a_refused_run_holds_up_no_other_and_its_failure_still_counts() {
    let project = Project::new();
    project.remote().git("config receive.maxInputSize 100000");
    let (job, gate) = (project.checkout("job"), project.checkout("gate"));
    let large = job.fail();
    job.swell(&large);
    job.make_run("", 0);
    let id = large.file_name().unwrap().to_str().unwrap();
    job.run("store push")
        .exits(3)
        .says(&format!("offers it again: {id}"))
        .says("without its steps and logs");
    gate.run("store fetch").exits(0).says("fetched 2 runs");
    gate.run("matrix --stored --policy policy.yaml")
        .exits(1)
        .says("flaky")
        .says("result.exists");

    job.commit("Go on");
    job.push(&job.make_run("", 0))
        .exits(0)
        .says("warning: cannot push");
    assert_eq!(project.remote().stored_refs().len(), 3);
    project.remote().git("config --unset receive.maxInputSize");
    job.run_and_push("", 0);
    assert_eq!(project.remote().stored_refs().len(), 5);
    assert_eq!(project.remote().stored_refs(), job.stored_refs());
    gate.run("store fetch").exits(0);
    gate.run("matrix --stored")
        .exits(1)
        .says("1 of 2 runs failed");
}

#[test]
fn each_remote_gets_the_failure_that_it_missed_and_no_ref_or_file_tells_its_password() {
    let project = Project::new();
    let job = project.checkout("job");
    let move_remote = |from, to| fs::rename(project.at(from).dir, project.at(to).dir).unwrap();
    // Git takes this for a path, so nothing leaves the machine.
    let url = |password: &str| format!("../user:{password}@backup.git");
    let push = |run: &Path, remote: &str| {
        job.run(&format!("store push '{}' --remote {remote}", run.display()))
    };
    let (failed, passed) = (job.fail(), job.make_run("", 0));
    move_remote("remote.git", "away.git");
    push(&failed, "origin").exits(3);
    push(&failed, &url("first-password")).exits(3);
    let marks = job.stored_refs();
    push(&failed, &url("second-password")).exits(3);
    assert_eq!((marks.len(), &marks), (3, &job.stored_refs()));
    for (path, bytes) in contents(&job.dir.join(".git")) {
        let all = format!("{} {}", path.display(), String::from_utf8_lossy(&bytes));
        assert!(!all.contains("-password"), "{}", path.display());
    }

    move_remote("away.git", "remote.git");
    for remote in ["../third.git", &url("third-password"), "origin"] {
        let path = remote.replace("origin", "../remote.git");
        job.git(&format!("init -q --bare {path}"));
        push(&passed, remote).exits(0);
        assert_eq!(
            job.git(&format!("ls-remote {path} refs/proofmark/*"))
                .lines()
                .count(),
            2
        );
    }
    assert_eq!(job.stored_refs(), project.remote().stored_refs());

    push(&failed, "../lost.git").exits(3);
    job.run("store prune --commit HEAD").exits(0);
    assert_eq!(job.stored_refs(), [""; 0]);
}

#[test]
fn a_failure_whose_push_is_killed_goes_with_the_next() {
    let project = Project::new();
    let (job, remote) = (project.checkout("job"), project.remote());
    job.fail();
    remote.hook("touch waiting; exec sleep 100");
    let mut push = job.command("store push").process_group(0).spawn().unwrap();
    eventually("the remote waits", || remote.dir.join("waiting").exists());
    let group = nix::unistd::Pid::from_raw(push.id().cast_signed());
    nix::sys::signal::killpg(group, nix::sys::signal::Signal::SIGKILL).unwrap();
    push.wait().unwrap();
    remote.hook("exit 0");
    job.run_and_push("", 0);
    assert_eq!(remote.stored_refs().len(), 2);
}

#[test]
fn a_run_that_another_release_packed_in_another_way_is_the_same_run() {
    let project = Project::new();
    let (job, other) = (project.checkout("job"), project.checkout("other"));
    let run = job.flake();
    let name = job.stored_refs().remove(0);
    let repacked = job.git(&format!("commit-tree -m other {name}^{{tree}}"));
    job.git(&format!("update-ref {name} {repacked}"));
    job.git(&format!("push -qf origin {name}"));
    for clone in [&job, &other] {
        clone.push(&run).exits(0);
        clone.run("store fetch").exits(0).says("already here: 1");
        assert_eq!(clone.stored_refs(), [&*name]);
    }
}

#[test]
fn a_pass_takes_the_failures_of_its_commit_to_a_second_remote() {
    let project = Project::new();
    let (job, gate) = (project.checkout("job"), project.checkout("gate"));
    let second = project.at("second.git");
    job.git("init -q --bare ../second.git");
    let push = |run: &Path| {
        job.run(&format!(
            "store push '{}' --remote ../second.git",
            run.display()
        ))
    };
    job.flake();
    let passed = job.make_run("", 0);
    // The first push is the stand-in's.
    second.hook("test -e tried && exit; touch tried; exit 1");
    push(&passed).exits(3);
    assert_eq!(second.stored_refs(), [""; 0]);
    push(&passed).exits(0).says("without its steps and logs");
    assert!(!push(&passed).exits(0).text().contains("without its steps"));
    assert_eq!(second.stored_refs().len(), 2);
    gate.run("store fetch --remote ../second.git").exits(0);
    gate.run("matrix --stored")
        .exits(1)
        .says("1 of 2 runs failed");

    // The first remote has the run itself, and gets no stand-in beside it.
    job.run("store fetch --remote ../second.git").exits(0);
    job.push(&passed).exits(0);
    assert_eq!(project.remote().stored_refs().len(), 2);

    job.write("news.txt", "other sources");
    job.commit("Go on");
    job.git("init -q --bare ../third.git");
    let later = job.make_run("", 0);
    job.run(&format!(
        "store push '{}' --remote ../third.git",
        later.display()
    ))
    .exits(0);
    assert_eq!(project.at("third.git").stored_refs().len(), 1);
}
