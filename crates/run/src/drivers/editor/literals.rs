//! Changed numbers and strings, which show where a constant was inlined or a generator was run.

use super::lexer::{Class, Token, tokens};
use super::{Edit, EditKind, Language, Source};
use std::cmp::Reverse;
use std::ops::Range;

/// Of each of the two kinds. Each one that fails costs the caller a build.
const MAX_OFFERED: usize = 2;
/// The best is chosen among so many, which spares reading all of a large file of data.
const MAX_RANKED: usize = 1000;
/// How much of a line is read around a literal, so that a minified file takes linear time.
const CONTEXT: usize = 120;

/// A line that starts so names something outside the file, or is no part of the program.
const SKIPPED_STARTS: &[&str] = &[
    "import",
    "from ",
    "use ",
    "package",
    "extern",
    "module",
    "syntax",
    "edition",
    "option",
    "source ",
    ". ",
    "@",
    "#[",
    "#!",
    "%",
    "\"use ",
    "'use ",
    "case ",
    "type ",
    "export type ",
    "go ",
];
/// Nor is a literal changed on a line with one of these.
const SKIPPED_WORDS: &[&str] = &[
    "version",
    "include",
    "require",
    "import",
    "assert",
    "attribute",
    "asm",
    "pragma",
    "copyright",
    "license",
    "licence",
    "_source",
    " from ",
    "cfg",
    "env!",
    "deprecated",
    "cargo:",
    "strftime",
    "scanf",
    "exit",
];
const COUNT_WORDS: &[&str] = &["count", "num_", "_num"];
const CONSTANT_WORDS: &[&str] = &["define ", "const ", "constexpr ", "final "];

struct Candidate {
    kind: EditKind,
    place: Range<usize>,
    new: String,
    /// Higher is better.
    rank: u8,
}

pub fn literals(source: &Source) -> Vec<Edit> {
    use Language::*;
    let mut candidates = match source.language {
        // Their values are flags, names and paths, which `flags` knows better.
        Make | Cmake | Assembly | Css | Markdown => return Vec::new(),
        Html | Xml => texts_of_elements(source),
        Text | Table => first_number(source),
        _ => in_code(source),
    };
    if candidates.is_empty() && matches!(source.language, OtherHashes | Properties) {
        candidates = first_number(source);
    }
    // The sort is stable, so the earlier in the file wins: tests tend to come last.
    candidates.sort_by_key(|candidate| Reverse(candidate.rank));
    let (mut numbers, mut strings) = (0, 0);
    let has_room = |candidate: &Candidate| {
        let count = if candidate.kind == EditKind::Number {
            &mut numbers
        } else {
            &mut strings
        };
        *count += 1;
        *count <= MAX_OFFERED
    };
    (candidates.into_iter().filter(has_room))
        .filter_map(|found| Edit::replace(found.kind, source.bytes, found.place, &found.new))
        .collect()
}

fn in_code(source: &Source) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let mut previous: [&[u8]; 2] = [b"", b""];
    for token in tokens(source) {
        if source.language == Language::Rust
            && previous == [b"cfg".as_slice(), b"("]
            && token.is("test")
        {
            break;
        }
        candidates.extend(match token.class {
            Class::Word => number(source, token, previous),
            Class::Quoted => string(source, token, previous),
            Class::Symbol => None,
        });
        if candidates.len() == MAX_RANKED {
            break;
        }
        previous = [previous[1], token.text];
    }
    candidates
}

/// The start of the token's line in lower case, unless its literals are to be left alone.
fn editable_line(source: &Source, token: Token) -> Option<String> {
    let from = token.start.saturating_sub(CONTEXT);
    let start =
        memchr::memrchr(b'\n', &source.bytes[from..token.start]).map_or(from, |at| from + at + 1);
    let line = String::from_utf8_lossy(&source.bytes[start..token.place().end])
        .trim_start()
        .to_ascii_lowercase();
    let is_directive =
        (line.strip_prefix('#')).is_some_and(|rest| !rest.trim_start().starts_with("define"));
    let is_skipped = SKIPPED_STARTS.iter().any(|start| line.starts_with(start))
        || SKIPPED_WORDS.iter().any(|word| line.contains(word));
    (!is_directive && !is_skipped).then_some(line)
}

fn is_constant(line: &str) -> bool {
    CONSTANT_WORDS.iter().any(|word| line.contains(word))
}

/// What follows the token, after any spaces.
fn next_byte(source: &Source, token: Token) -> u8 {
    (source.bytes[token.place().end..].iter().copied())
        .find(|byte| !b" \t".contains(byte))
        .unwrap_or(b'\n')
}

/// A neighbour that fits the same type: 255 becomes 254, and 1 becomes 2.
fn other_number(digits: &[u8]) -> Option<u64> {
    let value: u64 = str::from_utf8(digits).ok()?.parse().ok()?;
    let is_octal = digits.len() > 1 && digits.starts_with(b"0");
    (!is_octal).then(|| if value < 3 { value + 1 } else { value - 1 })
}

/// Only a value that is assigned, returned or defined: a size or an index is likely to be checked.
fn number(source: &Source, token: Token, previous: [&[u8]; 2]) -> Option<Candidate> {
    let new = other_number(token.text)?;
    let is_value = match previous {
        [b"=" | b"!" | b"<" | b">", b"="] | [b":", b":"] => false,
        // The numbers of a message's fields must not meet.
        [_, b"="] => source.language != Language::Proto,
        [_, b":" | b"return"] | [b"define", _] => true,
        [_, b"(" | b","] => source.language == Language::Sql,
        _ => false,
    };
    if !is_value || !b";,)}]/#\r\n".contains(&next_byte(source, token)) {
        return None;
    }
    let line = editable_line(source, token).filter(|line| !line.starts_with("for"))?;
    // 0 and 1 are often switches, and the compiler holds a count to the table that it counts.
    let is_risky = new <= 2 || COUNT_WORDS.iter().any(|word| line.contains(word));
    let rank = if is_risky { 0 } else { 2 } + if is_constant(&line) { 4 } else { 0 };
    Some(Candidate {
        kind: EditKind::Number,
        place: token.place(),
        new: new.to_string(),
        rank,
    })
}

fn string(source: &Source, token: Token, previous: [&[u8]; 2]) -> Option<Candidate> {
    use Language::*;
    let [open @ (b'"' | b'\''), inner @ .., close] = token.text else {
        return None;
    };
    let is_character = *open == b'\''
        && matches!(
            source.language,
            C | Lex | Yacc | Rust | Go | Java | Kotlin | OtherSlashes
        );
    let is_key = matches!(next_byte(source, token), b':' | b'=' | b'|')
        || matches!(previous, [_, b"[" | b"|" | b"b"] | [b"=" | b"!", b"="]);
    let inner = inner.strip_suffix(br"\n").unwrap_or(inner);
    if open != close || is_character || is_key || !is_wording(inner) {
        return None;
    }
    let line = editable_line(source, token)?;
    // A single word is often a name that something looks up.
    let is_sentence = inner.contains(&b' ');
    let is_assigned = matches!(
        previous,
        [_, b"=" | b":" | b"return" | b"echo"] | [b"define", _]
    );
    let rank = if is_sentence { 3 } else { 1 }
        + if is_assigned && is_constant(&line) {
            4
        } else {
            0
        };
    (is_sentence || is_assigned).then(|| reworded(token.start + 1, inner, rank))?
}

/// Words for people: no format, path, address, pattern or option.
fn is_wording(text: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b" ,.:;!?'()_-=".contains(byte);
    let is_file_name = !text.contains(&b' ') && text.contains(&b'.');
    text.len() > 1 && text[0].is_ascii_alphabetic() && text.iter().all(is_plain) && !is_file_name
}

/// Changes one letter of the last word, so that the length stays, and any keyword at the start.
fn reworded(start: usize, text: &[u8], rank: u8) -> Option<Candidate> {
    let last = text.iter().rposition(u8::is_ascii_alphabetic)?;
    let first = text[..last]
        .iter()
        .rposition(|byte| !byte.is_ascii_alphabetic())
        .map_or(0, |at| at + 1);
    let letter = match text[last] {
        b'x' => 'z',
        b'X' => 'Z',
        b'A'..=b'Z' => 'X',
        _ => 'x',
    };
    let new = format!("{}{letter}", str::from_utf8(&text[first..last]).ok()?);
    Some(Candidate {
        kind: EditKind::String,
        place: start + first..start + last + 1,
        new,
        rank,
    })
}

fn texts_of_elements(source: &Source) -> Vec<Candidate> {
    let text_after = |tag_end: Token| {
        let rest = &source.bytes[tag_end.start + 1..];
        let text = &rest[..memchr::memchr2(b'<', b'>', rest)?];
        editable_line(source, tag_end).filter(|_| is_wording(text))?;
        reworded(tag_end.start + 1, text, u8::from(text.contains(&b' ')))
    };
    tokens(source)
        .filter(|token| token.is(">"))
        .filter_map(text_after)
        .collect()
}

/// Data that is only numbers, such as a file `VERSION`, may not take a line of words.
fn first_number(source: &Source) -> Vec<Candidate> {
    let candidate = |token: Token| {
        let new = other_number(token.text)?.to_string();
        editable_line(source, token)?;
        Some(Candidate {
            kind: EditKind::Number,
            place: token.place(),
            new,
            rank: 0,
        })
    };
    tokens(source).find_map(candidate).into_iter().collect()
}
