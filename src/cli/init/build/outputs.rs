//! Tells a build's products from its bookkeeping. Paths start at the project and have `/`.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

/// A file by which a tool's folder is known, whatever started the tool, and that tool's own files
/// as patterns from that folder.
const TOOL_FOLDERS: [(&str, &[&str]); 6] = [
    (
        ".rustc_info.json",
        &[
            "**/deps/",
            "**/build/",
            "**/incremental/",
            "**/.*",
            "**/CACHEDIR.TAG",
            "tmp/",
        ],
    ),
    (
        "CMakeCache.txt",
        &[
            "**/CMakeFiles/",
            "CMakeCache.txt",
            "**/*.ninja",
            "**/*.cmake",
            "**/Makefile",
            "**/DartConfiguration.tcl",
            "Testing/",
            "**/*_autogen/",
            "_deps/*-subbuild/",
            "_deps/*-src/",
        ],
    ),
    (
        "meson-private/coredata.dat",
        &["meson-*/", "**/*.p/", "build.ninja", ".*", "CACHEDIR.TAG"],
    ),
    (
        ".next/BUILD_ID",
        &[".next/cache/", ".next/trace*", ".next/diagnostics/"],
    ),
    (
        ".doctrees/environment.pickle",
        &[".doctrees/", ".buildinfo*"],
    ),
    (
        ".svelte-kit/tsconfig.json",
        &[".svelte-kit/generated/", ".svelte-kit/types/"],
    ),
];

/// What tools keep for themselves, wherever it lies.
const BOOKKEEPING: [&str; 26] = [
    "*.d",
    "*.dep",
    "*.log",
    "*.stamp",
    "*.tsbuildinfo",
    ".ninja_*",
    "compile_commands.json",
    ".deps/",
    ".dirstamp",
    "*.lo",
    "*.lai",
    ".cache/",
    ".turbo/",
    ".parcel-cache/",
    ".rollup.cache/",
    "__pycache__/",
    "*.egg-info/",
    "**/target/maven-status/",
    "**/target/maven-archiver/",
    ".gradle/",
    ".kotlin/",
    "**/build/tmp/",
    "**/build/reports/",
    "**/build/kotlin/",
    "/buildSrc/build/",
    "/build-logic/**/build/",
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

/// `before` are the files that the build found, and `own` the recipe's patterns for bookkeeping.
pub(super) fn select(
    before: &BTreeSet<String>,
    written: &BTreeSet<String>,
    own: &[&str],
    is_tracked: impl Fn(&str) -> bool,
) -> Outputs {
    let mut products = Vec::from_iter(written.iter().map(String::as_str));
    let sources = before.iter().filter(|file| !written.contains(*file));
    let mut sources = Vec::from_iter(sources.map(String::as_str));
    let mut ignore = Vec::new();
    // What is ignored is not copied, so a pattern must not cover a source.
    let mut leave_out = |line: &str, pattern: &Pattern| {
        let is_source = |file: &&str| pattern.covers(file);
        if !sources.iter().any(is_source) {
            ignore.push(line.to_owned());
        }
    };
    let of_tools = TOOL_FOLDERS.iter().flat_map(|(marker, lines)| {
        let marked = written
            .iter()
            .filter_map(move |file| file.strip_suffix(marker));
        let folders = marked.filter(|folder| folder.is_empty() || folder.ends_with('/'));
        folders.flat_map(move |folder| lines.iter().map(move |line| pattern_for(folder) + line))
    });
    for line in of_tools.chain(
        own.iter()
            .chain(&BOOKKEEPING)
            .map(|line| (*line).to_owned()),
    ) {
        let (pattern, count) = (Pattern::new(&line), products.len());
        products.retain(|file| !pattern.covers(file));
        if products.len() < count {
            leave_out(&line, &pattern);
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
