//! Picks outputs and a sample of inputs from the files of a trial build. Paths have `/`.

use super::recipes::Recipe;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

const INPUTS: usize = 4;
/// What builds of any kind keep for themselves.
const RECORDS: [&str; 7] = [
    "*.d",
    "*.dep",
    "*.log",
    "*.tsbuildinfo",
    "*.stamp",
    ".cache/",
    "__pycache__/",
];
/// A build may write these, which are no outputs.
const NO_OUTPUTS: [&str; 3] = ["/.*", "/*.lock", "/go.sum"];
/// Objects count as outputs only if there is nothing else.
const OBJECTS: [&str; 2] = ["*.o", "*.obj"];
const CODE: [&str; 26] = [
    "c", "cc", "cpp", "cs", "css", "cxx", "go", "groovy", "h", "hpp", "java", "js", "jsx", "kt",
    "m", "mjs", "proto", "py", "rs", "scala", "scss", "svelte", "swift", "ts", "tsx", "vue",
];
/// What a build seldom reads, or what it is made of itself.
const NO_INPUTS: [&str; 24] = [
    ".*",
    "test/",
    "tests/",
    "__tests__/",
    "testdata/",
    "benches/",
    "examples/",
    "vendor/",
    "*_test.*",
    "*.test.*",
    "*.spec.*",
    "*.config.*",
    "README*",
    "LICENSE*",
    "COPYING*",
    "CHANGELOG*",
    "[Mm]akefile",
    "GNUmakefile",
    "*.mk",
    "*.lock",
    "package*.json",
    "proofmark*",
    "*.o",
    "*.d",
];

fn patterns<'a>(lines: impl IntoIterator<Item = &'a str>) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    for line in lines {
        // They are our own, and the tests of `init` would show a slip.
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn covers(patterns: &Gitignore, file: &str) -> bool {
    let mut folders = Path::new(file).ancestors().skip(1);
    patterns.matched(file, false).is_ignore()
        || folders.any(|dir| !dir.as_os_str().is_empty() && patterns.matched(dir, true).is_ignore())
}

/// The outputs, and the patterns to ignore. An output is the highest folder that holds no source, so
/// that a stale file in it is seen.
pub(super) fn outputs(
    recipe: &Recipe,
    sources: &[String],
    written: &[String],
) -> (Vec<String>, Vec<String>) {
    let is_written: HashSet<&String> = written.iter().collect();
    let sources = Vec::from_iter(sources.iter().filter(|file| !is_written.contains(file)));
    let own = patterns(recipe.records.iter().copied().chain(NO_OUTPUTS));
    let mut made = Vec::from_iter(written.iter().filter(|file| !covers(&own, file)));
    let mut ignore = Vec::from_iter(recipe.records.iter().map(|line| (*line).to_owned()));
    for line in RECORDS.into_iter().chain(OBJECTS) {
        let pattern = patterns([line]);
        let rest = Vec::from_iter(made.iter().copied().filter(|file| !covers(&pattern, file)));
        if rest.len() < made.len() && !rest.is_empty() {
            made = rest;
            // What is ignored is not copied, so a pattern must not cover a source.
            if !sources.iter().any(|file| covers(&pattern, file)) {
                ignore.push(line.to_owned());
            }
        }
    }
    let folders = sources
        .iter()
        .flat_map(|file| file.match_indices('/').map(|(end, _)| &file[..end]));
    let folders: HashSet<&str> = folders.collect();
    let outputs = made.into_iter().map(|file| {
        let mut above = file.match_indices('/').map(|(end, _)| &file[..end]);
        above
            .find(|folder| !folders.contains(folder))
            .unwrap_or(file)
            .to_owned()
    });
    (BTreeSet::from_iter(outputs).into_iter().collect(), ignore)
}

/// The files that may be inputs: those of a known language, or else any.
pub(super) fn inputs_among<'a>(command: &[String], files: &'a [String]) -> Vec<&'a String> {
    let unlikely = patterns(NO_INPUTS);
    let is_run = |file: &str| {
        command
            .iter()
            .any(|word| word.trim_start_matches("./") == file)
    };
    let likely = files
        .iter()
        .filter(|file| !covers(&unlikely, file) && !is_run(file));
    let (code, other): (Vec<_>, Vec<_>) = likely.partition(|file| CODE.contains(&ending(file)));
    if code.is_empty() { other } else { code }
}

fn ending(file: &str) -> &str {
    file.rsplit_once('.').map_or("", |(_, ending)| ending)
}

/// By turns from each top folder and kind of file, so that a header is among them.
pub(super) fn inputs(command: &[String], sources: &[String], written: &[String]) -> Vec<String> {
    let is_written: HashSet<&String> = written.iter().collect();
    let mut likely = inputs_among(command, sources);
    likely.retain(|file| !is_written.contains(file));
    let (mut of_kind, mut of_both) = (BTreeMap::new(), BTreeMap::new());
    likely.sort_by_cached_key(|file| {
        let (kind, top) = (ending(file), file.split_once('/').map(|(top, _)| top));
        let count = |count: &mut usize| std::mem::replace(count, *count + 1);
        let is_first_of_kind = count(of_kind.entry(kind.to_owned()).or_default()) == 0;
        let both = (kind.to_owned(), top.map(str::to_owned));
        (count(of_both.entry(both).or_default()), !is_first_of_kind)
    });
    likely.truncate(INPUTS);
    likely.sort();
    likely.into_iter().cloned().collect()
}
