//! What the copy of a project holds. No command is confined here, so only the copy keeps it away.

use super::{made_by, run, run_harmlessly, suite};
use crate::common::{Ran, Sandbox};
use serde_json::json;

/// Copies `project`, and runs a script in the copy that must print `expected`.
#[track_caller]
fn in_the_copy(sandbox: &Sandbox, project: &str, script: &str, expected: &str) {
    let from = sandbox.dir().join(project);
    let steps = json!([
        { "mirror": { "from": from, "to": "copy", "sources": { "except": ["out"] } } },
        { "run": { "command": ["sh", "-ec", script], "cwd": "copy" }, "expect": { "stdout": expected } },
    ]);
    sandbox.write("proofmark.yaml", suite(steps));
    run_harmlessly(sandbox, "PROOFMARK_GUARD=comparison $PM run").exits(0);
}

#[track_caller]
fn contract(sandbox: &Sandbox, more: &str) -> Ran {
    let vars = "--set command=make --set outputs=out --set inputs=a.txt --set tick_ms=1";
    let script = format!("cd p; PROOFMARK_GUARD=comparison $PM run build-contract {vars} {more}");
    run_harmlessly(sandbox, &script)
}

#[test]
fn it_has_the_commits_the_index_and_the_tracked_files_and_none_of_the_settings() {
    let sandbox = made_by(
        "git init -qb trunk main; cd main; mkdir gen out; touch a gen/forced gen/junk out/x wrapper.jar
        printf 'gen/\n*.jar\n' > .gitignore; git add -A; git add -f gen/forced wrapper.jar
        git commit -qm 1; git tag -am v1 v1; git remote add origin https://me:pw@example.com/r
        git worktree add -qb side ../tree; cd ../tree; touch gen/junk staged; git add staged",
    );
    let script =
        "git describe; git branch --show-current; git status --short; git remote; ls gen *.jar
        git grep --untracked -l 'proofmark test' -- . || true; cat .git/refs/heads/side | wc -c
        git -c user.name=a -c user.email=a@example.com commit -qm 2; git tag -d v1 >&2; git gc -q";
    let expected = "v1\nside\nA  staged\nwrapper.jar\n\ngen:\nforced\n41\n";
    in_the_copy(&sandbox, "tree", script, expected);
}

#[test]
fn the_plain_copy_of_a_worktree_has_its_own_repository_too() {
    let sandbox = made_by(
        "git init -q main; cd main; git commit -qm 1 --allow-empty; git tag v1; git worktree add -q ../tree",
    );
    let script = "cd copy; git describe --tags; touch a; git add a; git tag -d v1 >&2";
    let steps = json!([
        { "copy": { "from": "${{ cwd }}/tree", "to": "copy" } },
        { "run": ["sh", "-ec", script], "expect": { "stdout": "v1\n" } },
    ]);
    sandbox.write("proofmark.yaml", suite(steps));
    run_harmlessly(&sandbox, "$PM run").exits(0);
}

#[test]
fn a_folder_below_the_top_keeps_its_commit_and_is_clean() {
    let sandbox = made_by(
        "git init -q all; cd all; mkdir part; touch top part/a; git add -A; git commit -qm 1; git tag v1",
    );
    let script = "git describe --tags --dirty; git status --short; git ls-files";
    in_the_copy(&sandbox, "all/part", script, "v1\na\n");
}

#[test]
fn a_project_with_no_repository_finds_none_around_the_work_folder() {
    let sandbox = made_by("mkdir p; touch p/a; git init -q ..");
    in_the_copy(
        &sandbox,
        "p",
        "git rev-parse --git-dir || echo none",
        "none\n",
    );
}

#[test]
fn a_virtual_environment_runs_the_code_of_the_copy() {
    // What `pip install -e .` leaves: a launcher, and a file that names the sources.
    let sandbox = made_by(
        r#"cd ..; mkdir -p plain/src; cd plain; python3 -m venv --without-pip env; echo 'V = "old"' > src/shop.py
        echo "$PWD/src" > "$(echo env/lib/*/site-packages)/shop.pth"
        printf '#!%s/env/bin/python3\nimport shop\nprint(shop.V)\n' "$PWD" > env/bin/shop; chmod +x env/bin/shop"#,
    );
    let script = r#"echo 'V = "new"' > src/shop.py; test -L env/bin/python3; env/bin/shop; shop
        PATH=/usr/bin; . env/bin/activate; shop"#;
    let steps = json!([
        { "mirror": { "from": "${{ cwd }}/../plain", "to": "copy", "sources": { "keep": ["env"] } } },
        { "run": { "command": ["sh", "-ec", script], "cwd": "copy" }, "expect": { "stdout": "new\nnew\nnew\n" } },
    ]);
    sandbox.write("proofmark.yaml", suite(steps));
    run_harmlessly(
        &sandbox,
        "PATH=$PWD/../plain/env/bin:$PATH PROOFMARK_GUARD=comparison $PM run",
    )
    .exits(0);
}

#[test]
fn a_folder_that_the_user_cannot_read_is_copied_empty() {
    let sandbox = made_by("mkdir -p p/volume; touch p/volume/a; chmod 0 p/volume");
    let steps = json!([
        { "mirror": { "from": "${{ cwd }}/p", "to": "copy", "sources": {} } },
        { "run": ["find", "copy"], "expect": { "stdout": "copy\ncopy/volume\n" } },
    ]);
    sandbox.write("proofmark.yaml", suite(steps));
    run(
        &sandbox,
        "unshare --map-user=7 --map-group=7 $PM run; chmod 700 p/volume",
    )
    .exits(0);
}

#[test]
fn a_build_that_stages_files_in_a_worktree_leaves_the_users_index() {
    let sandbox = made_by(
        r"git init -q main; cd main; echo a > a.txt; echo out > .gitignore
        printf 'out/all: a.txt\n\tmkdir -p out; git add a.txt; git write-tree > out/all\n' > Makefile
        git add -A; git commit -qm 1; git worktree add -q ../p; cd ../p
        echo staged > a.txt; git add a.txt; echo later > a.txt",
    );
    contract(
        &sandbox,
        "--set keep=.git --only 'spoil:*' --only keeps-sources",
    )
    .exits(0);
}

#[test]
fn history_replays_a_submodule_in_the_copy_alone() {
    let project = |declared: &str| {
        made_by(&format!(
            r"git init -q dep; cd dep; echo one > d.txt; git add -A; git commit -qm 1; echo two > d.txt; git commit -qam 2
            git init -q ../p; cd ../p; git submodule -q add ../dep dep; git -C dep checkout -q HEAD~
            printf 'out/all: a.txt {declared}\n\tmkdir -p out; cat a.txt dep/d.txt > out/all\n' > Makefile
            echo a > a.txt; echo out > .gitignore; git add -A; git commit -qm 1
            git -C dep checkout -q -; git commit -qam 2; git config submodule.recurse true"
        ))
    };
    let history = "--set history=1 --only history";
    contract(&project("dep/d.txt"), history).exits(0);
    contract(&project(""), history)
        .exits(1)
        .says("out/all differs from line 2");
}

#[test]
fn a_watcher_is_tried_behind_a_link_that_leads_out_of_the_project() {
    let sandbox = made_by(
        "mkdir -p p lib/ui; echo mine | tee lib/ui/a.txt > lib/ui/b.txt; ln -s \"$PWD/lib\" p/src
        echo 'while :; do cat src/ui/a.txt > o.tmp && mv o.tmp out.txt; sleep 0.05; done' > p/watch.sh",
    );
    let script = "cd p; PROOFMARK_GUARD=comparison $PM run watch-contract --set 'command=sh watch.sh' \
        --set file=src/ui/a.txt --set 'text={value}' --set broken=x --set output=out.txt --set settle=10ms \
        --only edit-goes-live --only folder-made-again";
    run_harmlessly(&sandbox, script).exits(0);
}
