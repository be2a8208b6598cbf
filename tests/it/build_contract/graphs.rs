//! Random Make and Ninja graphs: one dropped edge is found, and a sound graph raises no alarm.

use super::{contract, findings, project};
use crate::common::Sandbox;
use std::collections::BTreeSet;

const SOURCES: usize = 6;
const TARGETS: usize = 6;

/// For each file, those that it is made from. Sources come first, and have none.
type Edges = Vec<BTreeSet<usize>>;

/// SplitMix64.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }
}

fn name(file: usize) -> String {
    match file < SOURCES {
        true => format!("s{file}.txt"),
        false => format!("out/t{file}"),
    }
}

fn names(files: impl IntoIterator<Item = usize>) -> String {
    Vec::from_iter(files.into_iter().map(name)).join(" ")
}

fn upstream(edges: &Edges, file: usize) -> BTreeSet<usize> {
    let further = edges[file].iter().flat_map(|from| upstream(edges, *from));
    further.chain(edges[file].iter().copied()).collect()
}

/// Ninja keeps a dropped edge as order-only, since its first build would otherwise fail at random.
fn sandbox(tool: &str, real: &Edges, declared: &Edges) -> Sandbox {
    let (sandbox, targets) = (project(&[]), SOURCES..SOURCES + TARGETS);
    let mut text = match tool {
        "make" => format!("all: {}\n", names(targets.clone())),
        _ => "rule join\n  command = cat $real > $out\n".to_owned(),
    };
    for target in targets {
        let (reads, inputs) = (names(real[target].clone()), names(declared[target].clone()));
        let (dropped, target) = (names(&real[target] - &declared[target]), name(target));
        text += &match tool {
            "make" => format!("{target}: {inputs}\n\tmkdir -p out; cat {reads} > $@\n"),
            _ => format!("build {target}: join {inputs} || {dropped}\n  real = {reads}\n"),
        };
    }
    sandbox.write(
        if tool == "make" {
            "Makefile"
        } else {
            "build.ninja"
        },
        text,
    );
    (0..SOURCES).for_each(|source| drop(sandbox.write(&name(source), format!("text {source}\n"))));
    sandbox
}

fn try_graph(tool: &str, seed: u64) {
    let (mut dice, mut real) = (Dice(seed), Edges::new());
    for file in 0..SOURCES + TARGETS {
        let count = if file < SOURCES { 0 } else { 1 + dice.below(3) };
        real.push((0..count).map(|_| dice.below(file)).collect());
    }
    // An edge that others imply can be dropped at no cost.
    let (from, to, declared) = loop {
        let (from, to) = (dice.below(real.len()), dice.below(real.len()));
        let mut declared = real.clone();
        declared[to].remove(&from);
        let lost = &upstream(&real, to) - &upstream(&declared, to);
        if lost.iter().any(|file| tool == "make" || *file < SOURCES) {
            break (from, to, declared);
        }
    };
    let command = format!("command={tool}");
    let vars = [&command, "outputs=out", "tick_ms=1", "--only=incremental"];
    let [sound, faulty] = [&real, &declared].map(|edges| sandbox(tool, &real, edges));
    let sound = contract(&sound, &vars).exits(0);
    assert_eq!(
        findings(&sound.evaluation(), "warned"),
        [""; 0],
        "{}",
        sound.text()
    );

    let faulty = contract(&faulty, &vars).exits(1);
    let expected = match from < SOURCES {
        true => vec![format!("spoil:{}", name(from))],
        false => vec![
            format!("relink:{}", name(to)),
            format!("order:{}", name(to)),
        ],
    };
    let found = findings(&faulty.evaluation(), "failed");
    let is_right = !found.is_empty() && found.iter().all(|name| expected.contains(name));
    assert!(
        is_right,
        "seed {seed}: expected {expected:?}\n{}",
        faulty.text()
    );
}

/// `PROOFMARK_GRAPHS` tries more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("PROOFMARK_GRAPHS").map_or(3, |count| count.parse().unwrap())
}

#[test]
fn make() {
    seeds().for_each(|seed| try_graph("make", seed));
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn ninja() {
    seeds().for_each(|seed| try_graph("ninja", seed));
}
