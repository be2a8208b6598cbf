//! Deleting from the store.

use super::*;

/// Gives each of the commit's runs an id from 2001, here and at the remote.
fn age(project: &Project, commit: &str) {
    for repository in [project.at("author"), project.remote()] {
        for name in repository
            .stored_refs()
            .iter()
            .filter(|name| name.contains(commit))
        {
            let (folder, id) = name.rsplit_once('/').unwrap();
            repository.git(&format!("update-ref {folder}/2001{} {name}", &id[4..]));
            repository.git(&format!("update-ref -d {name}"));
        }
    }
}

#[test]
fn pruning_by_age_keeps_what_is_recent_tagged_or_of_a_tagged_tree() {
    let project = Project::new();
    let author = project.at("author");
    let commit = |subject: &str, is_old| {
        author.write("notes.txt", subject);
        let commit = author.commit(subject);
        author.run_and_push("--lane english", 0);
        if is_old {
            age(&project, &commit);
        }
        commit
    };
    let (old, _tagged) = (commit("old", true), commit("tagged", true));
    author.git("tag -a -m release v1");
    commit("squashed later", true);
    author.commit("The squash");
    author.git("tag v2");
    commit("run again", true);
    author.run_and_push("--lane german", 0);
    commit("recent", false);
    author.git("push -q --tags");
    let gate = project.checkout("gate");
    let before = project.remote().stored_refs();

    author.run("store prune").exits(2);
    author
        .run("store prune --older-than 6m")
        .exits(2)
        .says("`m` is minutes");
    author.run("store prune --commit deadbeef").exits(1);
    author
        .run("store prune --older-than 30d --dry-run")
        .exits(0)
        .says("would delete 1 run")
        .says(&old);
    assert_eq!(project.remote().stored_refs(), before);
    author.git("commit -q --allow-empty -m unknown");
    author.git("push -q origin HEAD:refs/tags/v3");
    gate.run("store prune --older-than 30d")
        .exits(2)
        .says("the tag v3 is not in this clone");

    author
        .run("store prune --older-than 30d")
        .exits(0)
        .says("deleted 1 run");
    let kept = Vec::from_iter(before.into_iter().filter(|name| !name.contains(&old)));
    assert_eq!(
        [author.stored_refs(), project.remote().stored_refs()],
        [kept.clone(), kept]
    );
}

#[test]
fn pruning_a_commit_takes_its_passes_with_its_failures() {
    let project = Project::new();
    let author = project.at("author");
    author.run_and_push("", 0);
    author.write("notes.txt", "new");
    author.commit("Add notes");
    author.flake();
    author.commit("The same tree again");
    author.run_and_push("", 0);
    #[cfg(unix)]
    {
        // A remote that lets the failure go and keeps the pass must be left with both.
        let hook = project.remote().dir.join("hooks/update");
        fs::write(
            &hook,
            format!(
                "#!/bin/sh\ncase $1 in *{}*) exit 1; esac\n",
                author.git("rev-parse HEAD")
            ),
        )
        .unwrap();
        fs::set_permissions(&hook, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        author.run("store prune --commit HEAD").exits(3);
        assert_eq!(project.remote().stored_refs().len(), 3);
        fs::remove_file(hook).unwrap();
    }
    // A clone that has fetched nothing prunes the remote all the same.
    project
        .checkout("gate")
        .run("store prune --commit HEAD~")
        .exits(0)
        .says("deleted 2 runs");
    assert_eq!(project.remote().stored_refs().len(), 1);
    author.run("store fetch").exits(0);
    assert_eq!(author.stored_refs().len(), 3);
}
