//! Changes to a source file that still build, and that reach what is built from it.
//!
//! Everything here is a pure function of a path (relative, with `/`), the file's bytes and a seed.
//! Nothing parses a language in full, so an edit is a candidate: if the build refuses one, or no
//! output shows it, the caller goes on to the next.

mod edit;
mod flags;
mod items;
mod language;
mod lexer;
mod literals;
mod siblings;

pub use edit::{Edit, EditKind};
pub use siblings::Sibling;

use language::Language;
use regex::bytes::Regex;
use std::sync::LazyLock;

/// The edits of a file, best first, with a comment last. Empty for a binary that has no safe edit.
///
/// An `Item` is meant to reach every output that is compiled from the file. A `Number` or `String`
/// also reaches outputs that inline a constant, or that the file generates when it is run.
pub fn edits(path: &str, bytes: &[u8], seed: u64) -> Vec<Edit> {
    let source = Source::new(path, bytes, seed);
    if source.is_binary() {
        return items::for_binary(&source).into_iter().collect();
    }
    let mut edits = items::items(&source);
    let after_best_item = edits.len().min(1);
    edits.splice(
        after_best_item..after_best_item,
        literals::literals(&source),
    );
    edits.extend(items::comment(&source));
    edits
}

/// Edits of a build file that change how things are compiled, best first. Empty for other files.
pub fn flag_edits(path: &str, bytes: &[u8], seed: u64) -> Vec<Edit> {
    flags::flags(&Source::new(path, bytes, seed))
}

/// An edit that whatever parses the file must refuse. Plain text and data have none.
pub fn breaking_edit(path: &str, bytes: &[u8]) -> Option<Edit> {
    items::breaking(&Source::new(path, bytes, 0))
}

/// A new file of the same kind in the same folder, whose names clash with nothing.
pub fn sibling(path: &str, bytes: &[u8], seed: u64) -> Option<Sibling> {
    siblings::sibling(&Source::new(path, bytes, seed))
}

/// A new path in the same folder. `None` where the language ties the file's name to its content.
pub fn renamed(path: &str, bytes: &[u8], seed: u64) -> Option<String> {
    siblings::renamed(&Source::new(path, bytes, seed))
}

/// The number that most edits of this file hold, after the word `proofmark`.
pub fn mark_of(path: &str, seed: u64) -> u64 {
    // FNV-1a, since the same seed must give the same edit in every release.
    let hash = (path.bytes().chain(seed.to_le_bytes()))
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
        });
    100_000 + hash % 900_000
}

/// The numbers of the edits that show in a file.
pub fn marks_in(bytes: &[u8]) -> impl Iterator<Item = u64> {
    static MARK: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?i-u)proofmark[-_ ]?[0-9]{6}").ok());
    let found = MARK.iter().flat_map(|mark| mark.find_iter(bytes));
    found.filter_map(|it| {
        str::from_utf8(&bytes[it.end() - 6..it.end()])
            .ok()?
            .parse()
            .ok()
    })
}

/// A path as one word of a shell command, which no program takes for an option.
pub fn shell_path(path: &str) -> String {
    let dot = if path.starts_with('-') { "./" } else { "" };
    shell_words::quote(&format!("{dot}{path}")).into_owned()
}

/// The file to be edited.
struct Source<'a> {
    path: &'a str,
    bytes: &'a [u8],
    language: Language,
    /// Six digits for new names. They depend on the path, so one seed serves for many files at once.
    id: u64,
}

impl<'a> Source<'a> {
    fn new(path: &'a str, bytes: &'a [u8], seed: u64) -> Self {
        Self {
            path,
            bytes,
            language: Language::of(path, bytes),
            id: mark_of(path, seed),
        }
    }

    fn name(&self) -> &'a str {
        language::file_name(self.path)
    }

    /// UTF-16 counts as binary here, since `sed` cannot work on it.
    fn is_binary(&self) -> bool {
        self.bytes.contains(&0) || self.bytes.starts_with(b"%PDF")
    }

    fn has(&self, text: &str) -> bool {
        memchr::memmem::find(self.bytes, text.as_bytes()).is_some()
    }

    /// Each line with its offset, and without its end.
    fn lines(&self) -> impl Iterator<Item = (usize, &'a [u8])> + use<'a> {
        (self.bytes.split(|&byte| byte == b'\n')).scan(0, |next, line| {
            let start = std::mem::replace(next, *next + line.len() + 1);
            Some((start, line.strip_suffix(b"\r").unwrap_or(line)))
        })
    }

    fn has_line_starting(&self, start: &str) -> bool {
        (self.lines()).any(|(_, line)| line.starts_with(start.as_bytes()))
    }

    /// Puts the id where a template says `@ID`.
    fn fill(&self, template: &str) -> String {
        template.replace("@ID", &self.id.to_string())
    }

    /// Adds lines at the end, with the file's own line ends.
    fn append(&self, kind: EditKind, template: &str) -> Edit {
        let is_open = !self.bytes.is_empty() && !self.bytes.ends_with(b"\n");
        let is_continued = self.bytes.trim_ascii_end().ends_with(b"\\");
        let gap = "\n".repeat(usize::from(is_open) + usize::from(is_continued));
        let end = if self.has("\r\n") { "\r\n" } else { "\n" };
        let text = format!("{gap}{}\n", self.fill(template));
        Edit::append(kind, text.replace('\n', end).into_bytes())
    }

    /// Adds text within a line, after the ASCII text at `anchor`.
    fn insert_after(
        &self,
        kind: EditKind,
        anchor: std::ops::Range<usize>,
        template: &str,
    ) -> Option<Edit> {
        let old = str::from_utf8(self.bytes.get(anchor.clone())?).ok()?;
        Edit::replace(
            kind,
            self.bytes,
            anchor,
            &format!("{old}{}", self.fill(template)),
        )
    }
}

#[cfg(test)]
mod tests;
