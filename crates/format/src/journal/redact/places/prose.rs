//! Credentials in running text: a command line, a URL, a log, a file of any format.

use super::CredentialSearch;
use super::extent::{LONGEST_VALUE, bare, is_in_name, start_of};
use super::joints::{Bond, Joint};
use crate::journal::redact::escapes::without_terminal_codes;
use crate::journal::redact::looks;
use crate::journal::redact::names::{hint, is_among};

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

impl CredentialSearch {
    pub(super) fn text(&mut self, text: &str) {
        let text = &*without_terminal_codes(text);
        let (bytes, mut at) = (text.as_bytes(), 0);
        for sign in memchr::memchr_iter(b'@', bytes) {
            self.data_source(&text[..sign], &text[sign + 1..]);
        }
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

    /// Returns how many bytes of `after` it used.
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
        self.command(before, word, after);
        self.login_file(before, word, after);
        if word.eq_ignore_ascii_case("bearer") && after.starts_with(' ') {
            self.bearer(before, word, after.trim_start_matches(' '));
        }
        let Some(joint) = Joint::find(before, word, after) else {
            return 0;
        };
        self.record(before, word, joint);
        // Test runners print `PASS` for a test, not for a password.
        let is_verdict = word == "PASS" && joint.bond != Bond::Assigned;
        let Some(hint) = hint(word).filter(|_| !is_verdict) else {
            return 0;
        };
        self.record_under(word, hint, joint);
        match self.joined(word, hint, joint) {
            length if length > LONGEST_NESTED => after.len() - joint.rest.len() + length,
            _ => 0,
        }
    }

    /// "Bearer" is also an ordinary word, and it begins a server's challenge too.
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
