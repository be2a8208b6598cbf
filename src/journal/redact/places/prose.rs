//! Credentials in running text: a command line, a URL, a log, a file of any format.

use super::{Author, Search};
use crate::journal::redact::escapes::without_terminal_codes;
use crate::journal::redact::looks;
use crate::journal::redact::names::{Hint, hint, is_among};

/// How far a value or an address is followed. That keeps the search linear.
const LONGEST_VALUE: usize = 16 << 10;
const LONGEST_ADDRESS: usize = 1024;
/// A longer value is not searched again for the names in it.
const LONGEST_NESTED: usize = 256;

/// How some issuers begin their tokens, so that those are known wherever they stand.
const ISSUED: [&str; 16] = [
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "sk-",
    "sk_live_",
    "rk_live_",
    "npm_",
    "pypi-",
    "hf_",
    "AKIA",
    "AIza",
];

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

fn start_of(text: &str, longest: usize) -> &str {
    &text[..text.floor_char_boundary(longest)]
}

/// Up to where `ends` says so, or to the line's end, which may be spelled as in JSON.
fn until(text: &str, ends: impl Fn(char, &str) -> bool) -> &str {
    let text = start_of(text, LONGEST_VALUE);
    let end = text.char_indices().find(|&(at, c)| {
        let next = &text[at + c.len_utf8()..];
        c == '\\' && next.starts_with(['n', 'r']) || c.is_control() || ends(c, next)
    });
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

/// A value without quotes. A sign belongs to it unless it ends it or begins the next pair.
fn bare(text: &str) -> &str {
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
fn unquoted(text: &str) -> (&str, Option<char>) {
    let rest = text.trim_start_matches('\\');
    match rest.chars().next() {
        Some(quote @ ('"' | '\'')) => (&rest[1..], Some(quote)),
        _ => (text, None),
    }
}

/// A header's value ends with its line, or with the quotes or the map that it is in.
fn header(text: &str, hint: Hint) -> &str {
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

impl Search {
    pub(super) fn text(&mut self, text: &str) {
        let text = &*without_terminal_codes(text);
        let (bytes, mut at) = (text.as_bytes(), 0);
        let find = |from: usize, wanted: bool| {
            let is_it = |&byte: &u8| is_in_name(byte.into()) == wanted;
            bytes[from..].iter().position(is_it).map(|more| from + more)
        };
        while let Some(start) = find(at, true) {
            // After a line's end as JSON spells it.
            let start = start + usize::from(bytes[..=start].ends_with(b"\\n"));
            let end = find(start, false).unwrap_or(bytes.len());
            at = end + self.word(&text[..start], &text[start..end], &text[end..]);
        }
    }

    /// Gives how much of what comes after the word is dealt with.
    fn word(&mut self, before: &str, word: &str, after: &str) -> usize {
        if word.len() >= 20 {
            let token = word.trim_end_matches('.');
            let is_jwt = token.starts_with("eyJ") && token.split('.').count() == 3;
            if is_jwt || ISSUED.iter().any(|it| token.starts_with(it)) && looks::is_random(token) {
                self.take("token", "", token);
            }
        }
        if let Some(address) = after.strip_prefix("://") {
            self.address(address, before.ends_with('\''));
            return 0;
        }
        if word == "-----BEGIN" {
            return self.private_key(after);
        }
        let is_option = word.starts_with('-');
        let gap = unquoted(after).0.trim_start_matches([' ', '\t']);
        let signs = ["=>", ":=", "=", ":"];
        let (rest, is_prose) = match signs.iter().find_map(|sign| gap.strip_prefix(sign)) {
            Some(rest) if rest.starts_with(['=', ':']) => return 0,
            Some(rest) => (rest, !after.starts_with('=')),
            None if is_option && (gap.len() < after.len() || gap.starts_with(',')) => {
                (gap.trim_start_matches(','), true)
            }
            None if word.eq_ignore_ascii_case("bearer") && after.starts_with(' ') => {
                self.bearer(before, word, gap);
                return 0;
            }
            None => return 0,
        };
        let Some(hint) = hint(word) else { return 0 };
        let spaced = match is_prose {
            true => rest.trim_start_matches([' ', '\t']),
            false => rest,
        };
        let (rest, quote) = unquoted(spaced);
        let is_query = before.ends_with(['?', '&']) && !is_prose;
        let has_quotes_inside = hint == Hint::Authorization
            && has_parameters(rest.trim_start_matches(is_in_name).trim_start_matches(' '));
        let value = match (quote, hint) {
            (Some(quote), _) if !has_quotes_inside => {
                until(rest, |c, _| c == quote).trim_end_matches('\\')
            }
            _ if is_query => bare(until(rest, |c, _| matches!(c, '&' | '#' | ' '))),
            (_, Hint::Cookies | Hint::Authorization) => header(rest, hint),
            _ if is_option && rest.starts_with('-') => return 0,
            _ => bare(rest),
        };
        let author = match hint {
            Hint::Maybe if is_query => Author::User,
            _ if is_prose && quote.is_none() && !is_option => Author::Subject,
            _ => self.author,
        };
        self.named(word, hint, value, author);
        match value.len() > LONGEST_NESTED {
            true => after.len() - rest.len() + value.len(),
            false => 0,
        }
    }

    /// The word is also one of prose, and begins the challenge of a server.
    fn bearer(&mut self, before: &str, word: &str, rest: &str) {
        let token = bare(rest);
        let begins = before.trim_end_matches([' ', '"', '\'']);
        let is_alone = (begins.is_empty() || begins.ends_with(['=', ':', ',']))
            && !rest[token.len()..].starts_with([' ', '.']);
        let is_parameter = token.ends_with(['=', '\\']) && rest[token.len()..].starts_with('"')
            || (token.split_once('=')).is_some_and(|(name, _)| {
                is_among(
                    name,
                    "realm error scope resource_metadata error_description",
                )
            });
        let is_parameter = is_parameter && !looks::is_random(token);
        if !is_parameter && (is_alone || looks::is_unlike_words(token)) {
            self.take("token", word, token);
        }
    }

    /// What stands before the host. People leave `@` and `/` unescaped in passwords.
    fn address(&mut self, rest: &str, is_quoted: bool) {
        let rest = start_of(rest, LONGEST_ADDRESS);
        let ends = |c: char, _: &str| c == ' ' || "\"<>`".contains(c) || is_quoted && c == '\'';
        let rest = until(rest, ends);
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        let is_cut_password = authority.split_once(':').is_some_and(|(host, port)| {
            let is_number = port.starts_with(|c: char| c.is_ascii_digit())
                && !port.contains(|c: char| c.is_ascii_alphabetic());
            !host.starts_with('[') && !is_number && !looks::is_stand_in(port) && port != "{port}"
        });
        let searched = match is_cut_password && !authority.contains('@') {
            true => rest,
            false => authority,
        };
        let Some((login, _)) = searched.rsplit_once('@') else {
            return;
        };
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        if looks::is_random(user)
            || login == user && user.len() >= 12 && looks::is_unlike_words(user)
        {
            self.take("token", "//", user);
        }
        self.take("password", &format!("//{user}"), password);
    }

    fn private_key(&mut self, after: &str) -> usize {
        let Some((kind, rest)) = start_of(after, 60).split_once("-----") else {
            return 0;
        };
        if !kind.ends_with("PRIVATE KEY") {
            return 0;
        }
        let start = start_of(after, 60).len() - rest.len();
        let body = start_of(&after[start..], LONGEST_VALUE);
        let body = body.split("-----").next().unwrap_or_default();
        let lines = body.replace("\\n", "\n");
        let lines = Vec::from_iter(lines.split_whitespace().filter(|it| looks::is_random(it)));
        self.take("private key", "", &lines.join("\n"));
        start + body.len()
    }
}
