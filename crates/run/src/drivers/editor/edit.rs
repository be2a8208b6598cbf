//! One change to one file, as bytes and as a shell command.

use super::shell_path;
use std::ops::Range;

/// The highest occurrence that every `sed` takes as a flag of `s`.
const MAX_OCCURRENCE: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EditKind {
    /// An added declaration, rule, key or element.
    Item,
    Number,
    String,
    /// A line added to text, or bytes after the end of an image.
    Line,
    /// Changes a copy of the file, but seldom what is compiled from it.
    Comment,
    Flag,
    Breaking,
}

impl EditKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Item => "item",
            Self::Number => "number",
            Self::String => "string",
            Self::Line => "line",
            Self::Comment => "comment",
            Self::Flag => "flag",
            Self::Breaking => "breaking",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub kind: EditKind,
    change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Change {
    Append(Vec<u8>),
    /// `line` and `occurrence` count from 1, and name the same place as `offset`.
    Replace {
        offset: usize,
        line: usize,
        occurrence: usize,
        old: String,
        new: String,
    },
}

impl Edit {
    pub(super) fn append(kind: EditKind, bytes: Vec<u8>) -> Self {
        let change = Change::Append(bytes);
        Self { kind, change }
    }

    /// `None` unless `sed` can name the place: printable ASCII within one line.
    pub(super) fn replace(
        kind: EditKind,
        bytes: &[u8],
        place: Range<usize>,
        new: &str,
    ) -> Option<Self> {
        let old = str::from_utf8(bytes.get(place.clone())?).ok()?;
        if old.is_empty() || !old.bytes().chain(new.bytes()).all(is_printable) {
            return None;
        }
        let before = &bytes[..place.start];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |end| end + 1);
        let earlier = memchr::memmem::find_iter(&bytes[line_start..place.end], old)
            .take(MAX_OCCURRENCE)
            .position(|at| line_start + at == place.start)?;
        let change = Change::Replace {
            offset: place.start,
            line: memchr::memchr_iter(b'\n', before).count() + 1,
            occurrence: earlier + 1,
            old: old.to_owned(),
            new: new.to_owned(),
        };
        Some(Self { kind, change })
    }

    /// The edited file, given the bytes that the edit was made for.
    pub fn apply(&self, bytes: &[u8]) -> Vec<u8> {
        match &self.change {
            Change::Append(tail) => [bytes, tail].concat(),
            Change::Replace {
                offset, old, new, ..
            } => {
                let before = bytes.get(..*offset).unwrap_or(bytes);
                let after = bytes.get(offset + old.len()..).unwrap_or_default();
                [before, new.as_bytes(), after].concat()
            }
        }
    }

    /// One line for `sh` that makes the same change.
    pub fn command(&self, path: &str) -> String {
        let file = shell_path(path);
        match &self.change {
            Change::Append(tail) => format!("{} >> {file}", printf(tail)),
            Change::Replace {
                line,
                occurrence,
                old,
                new,
                ..
            } => {
                let (old, new) = (escape(old, r"\/.*[^$"), escape(new, r"\/&"));
                let flag = if *occurrence > 1 {
                    occurrence.to_string()
                } else {
                    String::new()
                };
                let script = format!("{line}s/{old}/{new}/{flag}");
                // GNU and BSD agree on `-i` only with a suffix, and on bytes only in the C locale.
                let backup = shell_path(&format!("{path}.unedited"));
                let script = shell_words::quote(&script);
                format!("LC_ALL=C sed -i.unedited {script} {file} && rm {backup}")
            }
        }
    }
}

fn is_printable(byte: u8) -> bool {
    matches!(byte, b' '..=b'~')
}

fn escape(text: &str, special: &str) -> String {
    (text.chars())
        .flat_map(|letter| {
            special
                .contains(letter)
                .then_some('\\')
                .into_iter()
                .chain([letter])
        })
        .collect()
}

/// A command that prints exactly these bytes.
pub(super) fn printf(bytes: &[u8]) -> String {
    let spell = |(index, &byte): (usize, &u8)| match byte {
        b'\n' => r"\n".to_owned(),
        b'\r' => r"\r".to_owned(),
        b'\\' => r"\\".to_owned(),
        b'%' => "%%".to_owned(),
        // A leading hyphen would be taken for an option.
        _ if !is_printable(byte) || byte == b'\'' || (index, byte) == (0, b'-') => {
            format!(r"\{byte:03o}")
        }
        _ => char::from(byte).to_string(),
    };
    let format: String = bytes.iter().enumerate().map(spell).collect();
    format!("printf '{format}'")
}
