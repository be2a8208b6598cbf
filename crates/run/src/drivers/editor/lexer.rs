//! Tells code from comments and strings, which is all that the editor needs of a language.

use super::{Language, Source};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A name or a number.
    Word,
    /// A string, with its quotes.
    Quoted,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub start: usize,
    pub text: &'a [u8],
}

impl Token<'_> {
    pub fn place(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn is(&self, text: &str) -> bool {
        self.text == text.as_bytes()
    }
}

/// The tokens of a file, without comments and white space.
pub fn tokens<'a>(source: &Source<'a>) -> impl Iterator<Item = Token<'a>> + use<'a> {
    let (bytes, language) = (source.bytes, source.language);
    let mut next = if bytes.starts_with(b"\xef\xbb\xbf") {
        3
    } else {
        0
    };
    std::iter::from_fn(move || {
        loop {
            let (start, rest) = (next, bytes.get(next..).filter(|rest| !rest.is_empty())?);
            let (class, length) = first_token(language, rest);
            next += length;
            if let Some(class) = class {
                let text = &rest[..length];
                return Some(Token { class, start, text });
            }
        }
    })
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The class and length of what `rest` starts with. A comment or a space has no class.
fn first_token(language: Language, rest: &[u8]) -> (Option<Class>, usize) {
    let starts = |text: &str| rest.starts_with(text.as_bytes());
    let through = |skip: usize, end: &str| {
        memchr::memmem::find(&rest[skip..], end.as_bytes())
            .map_or(rest.len(), |at| skip + at + end.len())
    };
    if language.line_comment().is_some_and(starts) {
        return (None, through(0, "\n"));
    }
    if let Some((open, close)) = language.block_comment().filter(|(open, _)| starts(open)) {
        return (None, through(open.len(), close));
    }
    let has_strings = !matches!(
        language,
        Language::Html | Language::Xml | Language::Markdown | Language::Text
    );
    let long_quotes = [
        ("\"\"\"", "\"\"\""),
        ("'''", "'''"),
        ("r#\"", "\"#"),
        ("R\"(", ")\""),
        ("`", "`"),
    ];
    if let Some((open, close)) = long_quotes
        .iter()
        .find(|(open, _)| has_strings && starts(open))
    {
        return (Some(Class::Quoted), through(open.len(), close));
    }
    match rest {
        // A lifetime, which nothing closes.
        [b'\'', letter, after, ..]
            if language == Language::Rust && is_word(*letter) && *after != b'\'' =>
        {
            (Some(Class::Symbol), 1)
        }
        [b'"' | b'\'', ..] if has_strings => (Some(Class::Quoted), string_length(language, rest)),
        [byte, ..] if is_word(*byte) => (
            Some(Class::Word),
            rest.iter().take_while(|&&byte| is_word(byte)).count(),
        ),
        [byte, ..] if byte.is_ascii_whitespace() => (None, 1),
        _ => (Some(Class::Symbol), 1),
    }
}

/// Where a string cannot span lines it ends with its line, so that a stray quote spoils no more.
fn string_length(language: Language, rest: &[u8]) -> usize {
    let spans_lines = matches!(language, Language::Rust | Language::Sql);
    let mut at = 1;
    while let Some(&byte) = rest.get(at) {
        match byte {
            b'\\' => at += 2,
            b'\n' if !spans_lines => return at,
            _ if byte == rest[0] => return at + 1,
            _ => at += 1,
        }
    }
    rest.len()
}
