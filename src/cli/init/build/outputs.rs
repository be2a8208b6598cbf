//! Tells a build's products from its bookkeeping. Paths start at the project and have `/`.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

/// A file by which a tool's folder is known, whatever started the tool, and that tool's own files
/// as patterns from that folder.
const TOOL_FOLDERS: [(&str, &str); 6] = [
    (
        ".rustc_info.json",
        "**/deps/ **/build/ **/incremental/ **/.* **/CACHEDIR.TAG",
    ),
    (
        "meson-private/coredata.dat",
        "meson-*/ **/*.p/ build.ninja .* CACHEDIR.TAG",
    ),
    (
        "CMakeCache.txt",
        "CMakeCache.txt **/CMakeFiles/ **/*.cmake **/*.ninja **/Makefile",
    ),
    (
        ".next/BUILD_ID",
        ".next/cache/ .next/trace* .next/diagnostics/",
    ),
    (".doctrees/environment.pickle", ".doctrees/ .buildinfo*"),
    (
        ".svelte-kit/tsconfig.json",
        ".svelte-kit/generated/ .svelte-kit/types/",
    ),
];

/// What tools keep for themselves, wherever it lies. Each row is a tool or a few that are alike.
const BOOKKEEPING: [&str; 9] = [
    "*.d *.dep *.log *.stamp .cache/",
    ".ninja_* compile_commands.json",
    "DartConfiguration.tcl *_autogen/ **/_deps/*-subbuild/ **/_deps/*-src/",
    ".deps/ .dirstamp *.lo *.lai config.status autom4te.cache/",
    "*.tsbuildinfo .turbo/ .parcel-cache/ .rollup.cache/",
    "__pycache__/ *.egg-info/",
    "**/target/maven-status/ **/target/maven-archiver/",
    ".gradle/ .kotlin/ **/build/tmp/ **/build/reports/ **/build/kotlin/",
    "/buildSrc/build/ /build-logic/**/build/",
];
/// These count as outputs only if there is nothing else.
const OBJECTS: [&str; 2] = ["*.o", "*.obj"];
/// A build may write these, which are neither products nor to be ignored.
const LOCK_FILES: [&str; 5] = [
    "*.lock",
    "go.sum",
    "go.work.sum",
    "package-lock.json",
    "pnpm-lock.yaml",
];
/// Any other hidden file or folder is an output only if there is nothing else.
const HIDDEN_PRODUCTS: [&str; 6] = [
    ".libs",
    ".next",
    ".nuxt",
    ".output",
    ".svelte-kit",
    ".build",
];
/// A tracked file in one of these is a product that the project commits.
const PRODUCT_FOLDERS: [&str; 3] = ["dist", "build", "out"];

struct Pattern(Gitignore);

impl Pattern {
    fn new(line: &str) -> Self {
        let mut builder = GitignoreBuilder::new("");
        let built = builder
            .add_line(None, line)
            .and_then(|builder| builder.build());
        Self(built.unwrap_or_else(|_| Gitignore::empty()))
    }

    fn covers(&self, file: &str) -> bool {
        self.0.matched(file, false).is_ignore()
            || folders_of(file).any(|folder| self.0.matched(folder, true).is_ignore())
    }
}

/// A pattern for exactly this path.
pub(super) fn pattern_for(path: &str) -> String {
    let escape = |c| {
        r"\*?[]{}"
            .contains(c)
            .then_some('\\')
            .into_iter()
            .chain([c])
    };
    format!("/{}", String::from_iter(path.chars().flat_map(escape)))
}

/// The folders above a file, the highest first.
fn folders_of(file: &str) -> impl Iterator<Item = &str> {
    file.match_indices('/').map(|(end, _)| &file[..end])
}

/// Takes these files off the list, unless that would empty it. Says whether it took any.
fn set_aside(files: &mut Vec<&str>, is_unwanted: impl Fn(&str) -> bool) -> bool {
    let rest = Vec::from_iter(files.iter().copied().filter(|file| !is_unwanted(file)));
    let is_shorter = !rest.is_empty() && rest.len() < files.len();
    if is_shorter {
        *files = rest;
    }
    is_shorter
}

#[derive(Default)]
pub(super) struct Outputs {
    /// Each is the highest folder that holds no source, so that a stale file in it is seen; or a file.
    pub paths: Vec<String>,
    /// The files in them that are compared.
    pub products: Vec<String>,
    pub ignore: Vec<String>,
}

/// The files of the copy.
pub(super) struct Files {
    /// Those that came from the project.
    pub copied: BTreeSet<String>,
    /// Those that were there after `setup`.
    pub before: BTreeSet<String>,
    /// Those that the clean build wrote.
    pub written: BTreeSet<String>,
}

/// `own` are the recipe's patterns for bookkeeping.
pub(super) fn select(files: &Files, own: &[String], is_tracked: impl Fn(&str) -> bool) -> Outputs {
    let Files {
        copied,
        before,
        written,
    } = files;
    let mut products = Vec::from_iter(written.iter().map(String::as_str));
    let sources = before.iter().filter(|file| !written.contains(*file));
    let mut sources = Vec::from_iter(sources.map(String::as_str));
    let mut ignore = Vec::new();
    // What is ignored is not copied, so a pattern must not cover a source.
    let mut leave_out = |line: &str, pattern: &Pattern| {
        if !copied.difference(written).any(|file| pattern.covers(file)) {
            ignore.push(line.to_owned());
        }
    };
    for (marker, lines) in TOOL_FOLDERS {
        let folders = products.iter().filter_map(|file| file.strip_suffix(marker));
        let folders = folders.filter(|folder| folder.is_empty() || folder.ends_with('/'));
        // All of them, since a later commit may give the tool more to keep.
        for folder in Vec::from_iter(folders) {
            for line in lines.split(' ').map(|line| pattern_for(folder) + line) {
                let pattern = Pattern::new(&line);
                products.retain(|file| !pattern.covers(file));
                leave_out(&line, &pattern);
            }
        }
    }
    for line in own
        .iter()
        .map(String::as_str)
        .chain(BOOKKEEPING.iter().flat_map(|row| row.split(' ')))
    {
        let (pattern, count) = (Pattern::new(line), products.len());
        products.retain(|file| !pattern.covers(file));
        if products.len() < count {
            leave_out(line, &pattern);
        }
    }
    for pattern in LOCK_FILES.map(Pattern::new) {
        products.retain(|file| !pattern.covers(file));
    }
    for line in OBJECTS {
        let pattern = Pattern::new(line);
        if set_aside(&mut products, |file| pattern.covers(file)) {
            leave_out(line, &pattern);
        }
    }
    // As an output, a source that the build rewrites would be hidden from `keeps-sources`.
    let is_committed_product = |file: &str| {
        file.split('/')
            .rev()
            .skip(1)
            .any(|it| PRODUCT_FOLDERS.contains(&it))
    };
    let is_rewritten_source = |file: &str| is_tracked(file) && !is_committed_product(file);
    if set_aside(&mut products, is_rewritten_source) {
        sources.extend(
            written
                .iter()
                .map(String::as_str)
                .filter(|it| is_rewritten_source(it)),
        );
    }
    let with_sources: HashSet<&str> = sources.iter().flat_map(|file| folders_of(file)).collect();
    let output_of = |file: &str| {
        let highest = folders_of(file).find(|folder| !with_sources.contains(folder));
        highest.unwrap_or(file).to_owned()
    };
    set_aside(&mut products, |file| {
        let output = output_of(file);
        let name = Path::new(&output)
            .file_name()
            .and_then(|name| name.to_str());
        name.is_some_and(|name| name.starts_with('.') && !HIDDEN_PRODUCTS.contains(&name))
    });
    Outputs {
        paths: BTreeSet::from_iter(products.iter().map(|file| output_of(file)))
            .into_iter()
            .collect(),
        products: products.into_iter().map(str::to_owned).collect(),
        ignore,
    }
}
