//! Seeded projects of every shape, a subject that writes wherever it can, and runs that are killed.

use super::{harmless, made_by, shell};
use crate::common::{Sandbox, eventually, files_below};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::process::Stdio;

/// Each leaves the shell in the project, which is `all/p`. `dep` is a repository.
const LAYOUTS: [&str; 8] = [
    "git init -q all/p",
    "git init -q all; mkdir all/p",
    "git clone -q dep main; git -C main worktree add -q ../all/p",
    "git init -q all; git -C all submodule -q add ../dep p",
    "git init -q --separate-git-dir apart all/p",
    "git clone -q --shared dep all/p",
    "git init -q all/p; mv all/p/.git apart; ln -s \"$PWD/apart\" all/p/.git",
    "git clone -q --depth 1 \"file://$PWD/dep\" all/p",
];

/// What `src` is, where the sources are. `$W` is the folder that holds everything.
const SOURCES: [&str; 6] = [
    "mkdir src",
    "mkdir lib; ln -s \"$PWD/lib\" src",
    "ln -s \"$W/outside\" src",
    "ln -s ../../outside src",
    "git submodule -q add \"$W/dep\" src",
    "mkdir -p a/b; ln -s ../.. a/b/top; ln -s top/../../outside a/b/out; ln -s a/b/out src",
];

/// Each is committed, and may be taken out again, so that only `history` meets it.
const PARTS: [&str; 10] = [
    "ln -s \"$W/outside/file\" part",
    "ln -s \"$W/outside/not yet\" part",
    "ln -s \"$PWD/Makefile\" part",
    "ln -s \"$(git rev-parse --absolute-git-dir)\" part",
    "ln -s \"$W/dep\" part",
    "mkdir part; ln -s ../../p/Makefile part/back; ln -s circle part/circle",
    "git submodule -q add \"$W/dep\" part; git config submodule.recurse true",
    "git -C \"$W/dep\" worktree add -q --detach \"$PWD/part\"",
    "ln \"$W/outside/file\" part",
    "mkdir part; ln -s \"$W/outside\" part/forced; echo forced > part/.gitignore; git add -f part/forced",
];

/// Writes to every file and into every folder that it can reach, and changes every repository.
const RECKLESS: &str = r#"
find -L . -maxdepth 3 -name .git -prune -o -name out -prune -o -name '*.sh' -o -print 2> /dev/null | while read -r path; do
  if [ -d "$path" ]; then touch "$path/litter"; else printf '' >> "$path"; touch "$path"; fi
  if [ -e "$path/.git" ]; then
    (cd "$path"; git config a.b c; git add -A; git tag -f own; git -c user.name=a -c user.email=a@example.com stash create; git push --all)
  fi
done > /dev/null 2>&1
if [ -n "$ORIGINAL" ]; then rm -rf "$ORIGINAL"/* "$ORIGINAL/.git"; fi 2> /dev/null
echo was reckless
"#;

const COMMANDS: [&str; 3] = [
    "init --build",
    "run build-contract --set command=make --set outputs=out --set inputs=src/ui/a.txt --set history=1 \
     --set tick_ms=1 --set \"env={ORIGINAL: '$ORIGINAL'}\" --only 'remove:*' --only history",
    "run watch-contract --set 'command=sh watch.sh' --set file=src/ui/a.txt --set 'text={value}' --set broken=x \
     --set output=out --set settle=10ms --set \"env={ORIGINAL: '$ORIGINAL'}\" --only folder-made-again",
];

#[derive(Debug)]
struct Case {
    layout: usize,
    sources: usize,
    parts: Vec<(usize, bool)>,
    guard: &'static str,
    /// Which command is killed, and after how many of its steps.
    kill: (usize, usize),
}

impl Case {
    fn project(&self) -> Sandbox {
        let (layout, sources) = (LAYOUTS[self.layout], SOURCES[self.sources]);
        let (mut parts, mut removals) = (String::new(), String::new());
        for (number, (part, stays)) in self.parts.iter().enumerate() {
            let name = format!("part{number}");
            parts += &format!("{}\n", PARTS[*part].replace("part", &name));
            if !stays {
                removals += &format!("git rm -qr --cached {name}; rm -rf {name}\n");
            }
        }
        made_by(&format!(
            r#"W=$PWD; mkdir all outside; echo mine > outside/file
            git init -q dep; echo mine > dep/file; git -C dep add -A; git -C dep commit -qm 1
            {layout}; cd all/p; {sources}; mkdir src/ui; echo mine | tee src/ui/a.txt > src/ui/b.txt
            [ ! -e src/.git ] || (cd src; git add -A; git commit -qm sources)
            printf 'out: $(wildcard src/ui/*.txt) src/ui/a.txt\n\tsh reckless.sh; cat src/ui/a.txt > out\n' > Makefile
            echo 'sh reckless.sh; while :; do cat src/ui/a.txt > o && mv o out; sleep 0.05; done' > watch.sh
            cat > reckless.sh <<'END'{RECKLESS}END
            {parts} git add -A; git commit -qm 1; {removals} echo 2 > second; git add second; git commit -qm 2
            echo staged > second; git add second; echo later > second"#
        ))
    }

    fn check(&self) {
        let sandbox = self.project();
        for (number, command) in COMMANDS.into_iter().enumerate() {
            // Only the kernel can stop a subject that knows the original's path.
            let original = if self.guard == "comparison" {
                ""
            } else {
                "$PWD"
            };
            let script = format!("cd all/p; ORIGINAL=\"{original}\"; exec $PM {command}");
            let mut run = shell(&sandbox, &script);
            run.env("PROOFMARK_GUARD", self.guard);
            let what = format!("{self:?}: {command}");
            harmless(&sandbox, &what, || match self.kill {
                (killed, steps) if killed == number => kill_midway(&sandbox, run, steps),
                _ => {
                    let ran = sandbox.finish(run.output().unwrap());
                    // A subject that touches its sources may be refused or fail, but it must have run.
                    assert!(matches!(ran.code, Some(0 | 1)), "{what}\n{}", ran.text());
                    assert!(!ran.text().contains("project-changed"), "{}", ran.text());
                    assert!(
                        number == 0 || was_reckless(&sandbox),
                        "{what}\n{}",
                        ran.text()
                    );
                }
            });
            let _ = std::fs::remove_dir_all(sandbox.dir().join("all/p/proofmark-runs"));
        }
    }
}

fn texts_of_the_run(sandbox: &Sandbox, ending: &'static str) -> impl Iterator<Item = String> {
    let files = files_below(&sandbox.dir().join("all/p/proofmark-runs")).into_iter();
    let files = files.filter(move |file| file.to_string_lossy().ends_with(ending));
    files.flat_map(std::fs::read_to_string)
}

fn was_reckless(sandbox: &Sandbox) -> bool {
    texts_of_the_run(sandbox, ".log").any(|log| log.contains("was reckless"))
}

fn kill_midway(sandbox: &Sandbox, mut run: std::process::Command, steps: usize) {
    let mut child = run
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the run gets that far", || {
        let mut journals = texts_of_the_run(sandbox, ".jsonl");
        journals.any(|journal| journal.matches("\"attempt\"").count() > steps)
            || child.try_wait().unwrap().is_some()
    });
    child.kill().unwrap();
    child.wait().unwrap();
    eventually("its processes end", || sandbox.survivors().is_empty());
}

#[test]
fn no_suite_changes_a_project_of_any_shape_even_if_it_is_killed() {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(number("SHAPES_SEED", 1)),
        ..Config::default()
    });
    let parts = prop::collection::vec((0..PARTS.len(), any::<bool>()), 2..5);
    let drawn = (0..SOURCES.len(), parts, (1..5usize, 0..40usize));
    let cases = Vec::from_iter((0..number("SHAPES", 8) as usize).map(|number| {
        let (sources, parts, kill) = drawn.new_tree(&mut runner).unwrap().current();
        // Most have no confinement, since that would hide a link that leads back.
        let guard = [
            "comparison",
            "mounts",
            "comparison",
            "landlock",
            "comparison",
        ][number % 5];
        let layout = number % LAYOUTS.len();
        Case {
            layout,
            sources,
            parts,
            guard,
            kill,
        }
    }));
    // Side by side, since a watcher's run mostly waits.
    for some in cases.chunks(4) {
        std::thread::scope(|scope| {
            for case in some {
                scope.spawn(|| case.check());
            }
        });
    }
}
