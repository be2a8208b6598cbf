//! Records that have a name in one field and its value in another, as kubectl, HAR files and
//! .NET's settings do, in any format.

use super::extent::{end_of, first_name, is_in_name, start_of, unquoted};
use super::joints::{Bond, Joint, content, element_text};
use super::{Author, CredentialSearch};
use crate::journal::redact::names::{Hint, hint, is_among};

/// How far apart the two fields may be.
const REACH: usize = 400;

fn ends_with(word: &str, end: &str) -> bool {
    let start = word.len().saturating_sub(end.len());
    word.as_bytes()[start..].eq_ignore_ascii_case(end.as_bytes())
}

pub(super) fn is_name_key(word: &str) -> bool {
    ends_with(word, "name") && !ends_with(word, "username") || ends_with(word, "key")
}

pub(super) fn is_value_key(word: &str) -> bool {
    ends_with(word, "value")
}

/// Whether a record ends, or the next begins, at the start of `rest`.
fn is_border(before: &str, rest: &str, is_in_tags: bool) -> bool {
    match rest.as_bytes() {
        [b'{' | b'}', ..] => true,
        [b'\n', ..] => rest.trim_start_matches(['\n', ' ']).starts_with("- "),
        [b'/', b'>', ..] => true,
        [b'>', ..] => {
            !is_in_tags && !before.ends_with('=') && !rest[1..].trim_start().starts_with("<value")
        }
        _ => false,
    }
}

/// The first field in `text[..reach]` that holds a value. The search stops at another field called
/// `key`.
fn value_field<'a>(text: &'a str, reach: usize, key: &str) -> Option<Joint<'a>> {
    let mut at = 0;
    while let Some(start) = text.get(at..reach).and_then(|rest| rest.find(is_in_name)) {
        let (before, rest) = text.split_at(at + start);
        let (word, after) = first_name(rest);
        at += start + word.len();
        let joint = Joint::find(before, word, after);
        let Some(joint) = joint.filter(|it| !matches!(it.bond, Bond::Loose | Bond::Paired)) else {
            continue;
        };
        let is_markup = match joint.bond {
            Bond::Element => word == "string",
            bond => bond == Bond::Assigned && word == "content",
        };
        if is_value_key(word) || is_markup {
            return Some(joint);
        } else if word == key {
            return None;
        }
    }
    None
}

fn value_ahead<'a>(text: &'a str, key: &str, is_in_tags: bool) -> Option<Joint<'a>> {
    let near = start_of(text, REACH);
    let mut places = near.char_indices().map(|(at, _)| at);
    let end = places.find(|&at| is_border(&near[..at], &near[at..], is_in_tags));
    value_field(text, end.unwrap_or(near.len()), key)
}

fn value_behind<'a>(text: &'a str, key: &str) -> Option<Joint<'a>> {
    let near = end_of(text, REACH);
    let mut places = near.char_indices().rev().map(|(at, _)| at);
    let record = &near[places
        .find(|&at| near[at..].starts_with('<') || is_border(&near[..at], &near[at..], false))?..];
    value_field(record, record.len(), key)
}

impl CredentialSearch {
    /// `joint` follows `key`, and may lead to the name of a credential.
    pub(super) fn record(&mut self, before: &str, key: &str, joint: Joint<'_>) {
        let is_input = joint.bond == Bond::Assigned && is_among(key, "type");
        if joint.bond == Bond::Loose || !is_name_key(key) && !is_input {
            return;
        }
        // A name is short, and this may be a long value instead.
        let name = joint.shortened().plain_value();
        let Some(hint) = hint(name).filter(|_| !name.contains(' ')) else {
            return;
        };
        let value = value_ahead(joint.rest, key, joint.bond == Bond::Element);
        if let Some(value) = value.or_else(|| value_behind(before, key)) {
            self.joined(name, hint, value);
        } else if let Some(tag) = unquoted(joint.rest).0.strip_prefix(name)
            && let Some(text) = content(unquoted(tag).0).and_then(element_text)
        {
            // As in `<entry key="password">`, where a label may stand too.
            self.named(name, hint, text, Author::Subject);
        }
    }

    /// As in `"password": {"sensitive": true, "value": …}`.
    pub(super) fn record_under(&mut self, name: &str, hint: Hint, joint: Joint<'_>) {
        let fields = joint.rest.strip_prefix('{');
        if let Some(value) = fields.and_then(|fields| value_ahead(fields, "name", false)) {
            self.joined(name, hint, value);
        }
    }
}
