//! Where a name or a value ends in running text.

use crate::journal::redact::looks;
use crate::journal::redact::names::{Hint, is_among};

/// The most that is read of a value or an address. The limit keeps the search linear.
pub(super) const LONGEST_VALUE: usize = 16 << 10;
pub(super) const LONGEST_ADDRESS: usize = 1024;
const LONGEST_NAME: usize = 100;

pub(super) fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')
}

pub(super) fn is_known_scheme(word: &str) -> bool {
    is_among(word, "bearer basic token digest negotiate ntlm dpop apikey")
}

pub(super) fn is_scheme(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic())
        && word.chars().all(is_in_name)
        && !looks::is_random(word)
}

/// As in `realm="x", nonce=y`. Base64 has its `=` at the end.
pub(super) fn has_parameters(text: &str) -> bool {
    let name = text.strip_prefix(|c: char| c.is_ascii_alphabetic());
    let rest =
        name.map(|name| name.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_'));
    let Some(value) = rest.and_then(|rest| rest.strip_prefix('=')) else {
        return false;
    };
    let word = start_of(value, LONGEST_ADDRESS).split(' ').next();
    unquoted(value).1.is_some() || word.is_some_and(|word| word.len() > 2 && word.contains(','))
}

pub(super) fn start_of(text: &str, longest: usize) -> &str {
    &text[..text.floor_char_boundary(longest)]
}

pub(super) fn end_of(text: &str, longest: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(longest))..]
}

/// The name that a text begins with, and the rest.
pub(super) fn first_name(text: &str) -> (&str, &str) {
    let start = start_of(text, LONGEST_NAME);
    text.split_at(start.find(|c| !is_in_name(c)).unwrap_or(start.len()))
}

/// The text up to the first character that `ends` accepts, or up to a line break or a JSON `\n`.
pub(super) fn until(text: &str, ends: impl Fn(char, &str) -> bool) -> &str {
    let text = start_of(text, LONGEST_VALUE);
    let end = text.char_indices().find(|&(at, c)| {
        let next = &text[at + c.len_utf8()..];
        c == '\\' && next.starts_with(['n', 'r']) || c.is_control() || ends(c, next)
    });
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

/// A value without quotes. Punctuation belongs to it, unless that comes last or begins the next pair.
pub(super) fn bare(text: &str) -> &str {
    let value = until(text, |c, next| {
        let after_name =
            || next.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        c.is_whitespace()
            || matches!(c, '"' | '\'' | '`' | '<')
            || matches!(c, '&' | ';' | ',') && after_name().starts_with(['=', ':'])
            || matches!(c, '&' | ';') && next.starts_with([c, '-'])
    });
    // An expression of a suite has blanks in it.
    match value.contains("${") {
        true => value,
        false => value.trim_end_matches([',', ';', ')', ']', '}', '.', '\\', '&']),
    }
}

/// The text after a quote, which may itself be escaped, and that quote.
pub(super) fn unquoted(text: &str) -> (&str, Option<char>) {
    let rest = text.trim_start_matches('\\');
    match rest.chars().next() {
        Some(quote @ ('"' | '\'')) => (&rest[1..], Some(quote)),
        _ => (text, None),
    }
}

/// What is in the quotes that a text begins with, and what follows them if they are closed.
pub(super) fn quoted(text: &str) -> Option<(&str, Option<&str>)> {
    let (rest, quote) = unquoted(text);
    let (quote, depth) = (quote?, text.len() - rest.len() - 1);
    // A quote with more backslashes than the first is part of the value.
    let is_inner = |next: &str| {
        let before = &rest[..rest.len() - next.len() - 1];
        let escapes = before.len() - before.trim_end_matches('\\').len();
        escapes % (2 * depth + 2) == 2 * depth + 1
    };
    let searched = start_of(rest, LONGEST_VALUE).len();
    let value = until(rest, |c, next| {
        c == quote && !is_inner(&rest[searched - next.len()..])
    });
    let after = rest[value.len()..].strip_prefix(quote);
    Some((value.trim_end_matches('\\'), after))
}

/// A header's value ends with its line, or with the quotes or the map that it is in.
pub(super) fn header(text: &str, hint: Hint) -> &str {
    let line = until(text, |_, _| false);
    let is_end = |c: char, _: &str| matches!(c, '"' | '\'' | '`');
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    let rest = rest.trim_start();
    match hint {
        Hint::Cookies => {
            let pairs = until(line, is_end).split_inclusive("; ");
            let mut length = 0;
            for pair in pairs {
                let solid = bare(pair);
                if solid.len() + 2 < pair.len() || !pair.ends_with("; ") {
                    let whole = pair.split(' ').next().unwrap_or_default();
                    return line[..length + whole.len()].trim_end_matches([',', ']', '}', '\\']);
                }
                length += pair.len();
            }
            &line[..length]
        }
        _ if !is_scheme(first) || rest.starts_with('-') => bare(line),
        _ if has_parameters(rest) => line,
        _ => &line[..line.len() - rest.len() + bare(rest).len()],
    }
}
