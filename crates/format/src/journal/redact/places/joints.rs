//! The separators that formats and debug dumps put between a name and its value, and how sure a sign of
//! a credential each one is.

use super::extent::{
    LONGEST_VALUE, bare, end_of, first_name, has_parameters, header, is_in_name, quoted, start_of,
    unquoted, until,
};
use super::{Author, CredentialSearch};
use crate::journal::redact::looks;
use crate::journal::redact::names::{self, Hint, is_among};

const BLANKS: [char; 2] = [' ', '\t'];
/// The most that is read of an element's attributes, or of the type names around a value.
const LONGEST_TAG: usize = 256;
const LONGEST_WRAPPER: usize = 48;
/// These words only wrap a value. Any other may be a function that fetches one by its name.
const HOLDERS: &str = "b u r s some just ok optional option secret secretstr secretstring str \
                       string len from";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Bond {
    /// `name=value`.
    Assigned,
    /// `?name=value`.
    Query,
    /// `--name value`.
    Option,
    /// `name: value`, `name => value` and the like, which prose has too.
    Stated,
    /// `<name>value</name>`.
    Element,
    /// `("name", "value")`.
    Paired,
    /// `name "value"`.
    Spaced,
    /// `name value`, or neighbours in a list or a table.
    Loose,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Joint<'a> {
    pub bond: Bond,
    word: &'a str,
    /// All that follows the word.
    after: &'a str,
    /// The text from the value on, including its quotes and brackets.
    pub rest: &'a str,
}

impl<'a> Joint<'a> {
    pub fn find(before: &str, word: &'a str, after: &'a str) -> Option<Self> {
        let element = opens_tag(before).then(|| content(after)).flatten();
        let (bond, rest) = match element {
            Some(rest) => (Bond::Element, rest),
            None => signs(before, word, after)?,
        };
        Some(Self {
            bond,
            word,
            after,
            rest,
        })
    }

    /// The value, if only quotes or tags surround it.
    pub fn plain_value(self) -> &'a str {
        match self.bond {
            Bond::Element => element_text(self.rest).unwrap_or_default(),
            _ => quoted(self.rest).map_or_else(|| bare(self.rest), |(value, _)| value),
        }
    }

    pub fn shortened(self) -> Self {
        let rest = start_of(self.rest, LONGEST_TAG);
        Self { rest, ..self }
    }

    /// The name and separator before the value with which `rest` begins.
    fn label(self, rest: &str) -> String {
        let between = &self.after[..self.after.len() - rest.len()];
        let is_sign = |c: char| c.is_whitespace() || "\\\"'=:,".contains(c);
        format!("{}{}", self.word, between.trim_end_matches(is_sign))
    }
}

/// Whether the next word is the name of an element, with or without a namespace.
fn opens_tag(before: &str) -> bool {
    let prefix = |before| end_of(before, LONGEST_WRAPPER).trim_end_matches(is_in_name);
    (before.strip_suffix(':').map_or(before, prefix)).ends_with('<')
}

/// The text after a tag, given the text from inside that tag on.
pub(super) fn content(tag: &str) -> Option<&str> {
    let end = start_of(tag, LONGEST_TAG).find(['>', '<'])?;
    let is_open = !tag[..end].ends_with('/') && (end == 0 || tag.starts_with([' ', '\n']));
    tag[end..].strip_prefix('>').filter(|_| is_open)
}

/// An element must be closed, or it is the `<password>` of a usage line.
pub(super) fn element_text(content: &str) -> Option<&str> {
    let content = start_of(content, LONGEST_VALUE).trim_start();
    if let Some(data) = content.strip_prefix("<![CDATA[") {
        return Some(until(data, |c, next| {
            c == '<' || c == ']' && next.starts_with("]>")
        }));
    }
    let text = until(content, |c, _| c == '<');
    let after = content[text.len()..].trim_start();
    (after.starts_with("</") || after.starts_with("<\\/")).then(|| text.trim_end())
}

fn signs<'a>(before: &str, word: &str, after: &'a str) -> Option<(Bond, &'a str)> {
    let (closed, quote) = unquoted(after);
    let closed = [":protected]", ":private]", "]"]
        .iter()
        .find_map(|end| closed.strip_prefix(end))
        .unwrap_or(closed);
    let gap = closed.trim_start_matches(BLANKS);
    let spaced = |rest: &'a str| rest.trim_start_matches(BLANKS);
    let is_option = word.starts_with('-');
    if let Some(rest) = gap.strip_prefix("=>") {
        // PHP has the value on the next line.
        return Some((Bond::Stated, rest.trim_start()));
    }
    let sign = [":=", "=", ":", "->"]
        .iter()
        .find_map(|it| gap.strip_prefix(it));
    Some(match (sign, gap.as_bytes().first()?) {
        (Some(rest), _) if rest.starts_with(['=', ':']) => return None,
        (Some(rest), _) if after.starts_with('=') => match before.ends_with(['?', '&']) {
            true => (Bond::Query, rest),
            false => (Bond::Assigned, rest),
        },
        (Some(rest), _) if is_option => (Bond::Option, spaced(rest)),
        (Some(rest), _) => (Bond::Stated, spaced(rest)),
        (None, &next) if is_option && (gap.len() < after.len() || next == b',') => {
            (Bond::Option, spaced(gap.trim_start_matches(',')))
        }
        (None, b',') => {
            let opening = end_of(before, 8).trim_end_matches(['"', '\'', '\\', 'b', 'u', ':']);
            match opening.ends_with('(') || opening.ends_with('{') && quote.is_none() {
                true => (Bond::Paired, spaced(&gap[1..])),
                false if quote.is_some() => (Bond::Loose, gap[1..].trim_start()),
                false => return None,
            }
        }
        (None, b'|') => (Bond::Loose, spaced(&gap[1..])),
        (None, b'(') if gap.len() == after.len() => (Bond::Loose, gap),
        _ if gap.len() == closed.len() => return None,
        (None, b'"' | b'\'') if quote.is_none() => (Bond::Spaced, gap),
        // Nearly every word of ordinary text takes this branch.
        _ => {
            let next = gap.bytes().take(32).take_while(u8::is_ascii_graphic);
            let (length, has_digit) = next.fold((0, false), |(n, has), it| {
                (n + 1, has || it.is_ascii_digit())
            });
            (length >= 8 && has_digit).then_some((Bond::Loose, gap))?
        }
    })
}

/// Skips the types and brackets before a value, such as `Some(`, `[]string{`, `b`, `string(8) ` and
/// `str = `. Also says whether all of them are mere wrappers.
fn unwrapped(text: &str) -> Option<(&str, bool)> {
    let (mut rest, mut only_holds, mut is_open) = (text, true, false);
    while text.len() - rest.len() <= LONGEST_WRAPPER {
        if unquoted(rest).1.is_some() {
            return Some((rest, only_holds));
        }
        let (word, after) = first_name(rest);
        let signs = ["(", "[]", "[", "{", "<<", ") ", "::", " = ", "&", "@"];
        let is_length = word == "len" || word.parse::<u32>().is_ok();
        let sign = signs.iter().find(|sign| after.starts_with(**sign));
        let next = match sign {
            Some(&") ") if !is_length && !is_among(word, HOLDERS) => None,
            Some(&"&" | &"@") if !word.is_empty() => None,
            Some(sign) => Some(&after[sign.len()..]),
            None if is_length => after.strip_prefix('='),
            None => (word.len() == 1 && unquoted(after).1.is_some()).then_some(after),
        };
        let Some(next) = next else {
            return (is_open && only_holds).then_some((rest, false));
        };
        only_holds &= word.is_empty() || is_length || is_among(word, HOLDERS);
        is_open = matches!(sign, Some(&"(" | &"["));
        rest = next;
    }
    None
}

/// Whether these quotes hold a value. Those of `'password=' + x + '&'` hold code, and those of
/// `{"type": …}` a key.
fn is_literal(value: &str, after: Option<&str>) -> bool {
    !value.starts_with([' ', '+', ',', ';', '.', ')', ']', '}', '$', '%'])
        && after.is_some_and(|it| !it.starts_with(|c: char| c.is_alphanumeric() || c == ':'))
}

impl CredentialSearch {
    /// Records the value after a separator as the kind of credential that `name` suggests. Returns how
    /// many bytes it used.
    pub(super) fn joined(&mut self, name: &str, hint: Hint, joint: Joint<'_>) -> usize {
        let length = self.labelled(name, joint, joint.rest, |search| {
            search.direct(name, hint, joint)
        });
        if !matches!(joint.bond, Bond::Element | Bond::Query)
            && let Some((rest, only_holds)) = unwrapped(joint.rest)
            && rest.len() < joint.rest.len()
        {
            self.labelled(name, joint, rest, |search| {
                search.wrapped(name, hint, joint, (rest, only_holds));
            });
        }
        length
    }

    /// A password that is an everyday word is hidden only after its label, so the label must extend
    /// right up to the value.
    fn labelled<T>(
        &mut self,
        name: &str,
        joint: Joint<'_>,
        rest: &str,
        search: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let known = self.found.len();
        let result = search(self);
        for found in self.found[known..].iter_mut().filter(|it| it.label == name) {
            found.label = joint.label(rest);
        }
        result
    }

    fn direct(&mut self, name: &str, hint: Hint, joint: Joint<'_>) -> usize {
        let (bond, (rest, _)) = (joint.bond, unquoted(joint.rest));
        let has_quotes_inside = hint == Hint::Authorization
            && has_parameters(rest.trim_start_matches(is_in_name).trim_start_matches(' '));
        let in_quotes = quoted(joint.rest);
        let value = match (in_quotes, bond, hint) {
            (_, Bond::Element, _) => joint.plain_value(),
            (Some((value, _)), ..) if !has_quotes_inside => value,
            (_, Bond::Query, _) => bare(until(rest, |c, _| matches!(c, '&' | '#' | ' '))),
            (None, Bond::Paired, _) => return 0,
            (.., Hint::Cookies | Hint::Authorization) => header(rest, hint),
            _ if name.starts_with('-') && rest.starts_with('-') => return 0,
            _ => bare(rest),
        };
        let is_enclosed = match in_quotes {
            _ if bond == Bond::Element => true,
            Some((value, after)) => is_literal(value, after),
            // A variable's value ends where the shell says.
            None => {
                (bond == Bond::Assigned || joint.word != name)
                    && names::shouted(name) == name
                    && !value.starts_with(['$', '%'])
                    && !looks::is_code(value)
            }
        };
        let author = match bond {
            Bond::Query if hint == Hint::Maybe => Author::User,
            Bond::Stated if in_quotes.is_none() => Author::Subject,
            Bond::Paired | Bond::Element | Bond::Spaced => Author::Subject,
            _ => self.author,
        };
        match bond {
            Bond::Spaced if is_enclosed && hint == Hint::Password => {
                self.enclosed(name, hint, value, author);
            }
            // What is in these quotes may be anything, with credentials of its own.
            Bond::Loose | Bond::Spaced if in_quotes.is_some() => {
                self.beside(name, hint, value);
                return 0;
            }
            Bond::Loose | Bond::Spaced => self.beside(name, hint, value),
            _ if is_enclosed && bond != Bond::Paired => self.enclosed(name, hint, value, author),
            _ => self.named(name, hint, value, author),
        }
        joint.rest.len() - rest.len() + value.len()
    }

    fn wrapped(&mut self, name: &str, hint: Hint, joint: Joint<'_>, inner: (&str, bool)) {
        let (rest, only_holds) = inner;
        let Some((value, after)) = quoted(rest) else {
            let inside = until(rest, |c, _| matches!(c, '[' | ']' | '(' | ')'));
            let value = match hint {
                Hint::Cookies | Hint::Authorization => header(inside, hint),
                _ => bare(inside),
            };
            return match joint.bond {
                Bond::Loose | Bond::Spaced | Bond::Paired => self.beside(name, hint, value),
                _ => self.named(name, hint, value, Author::Subject),
            };
        };
        // A list under such a name is just as likely to hold errors or scopes.
        let is_list = joint.rest.starts_with(['[', '{']);
        match joint.bond {
            _ if !is_literal(value, after) => {}
            _ if !only_holds => self.beside(name, hint, value),
            Bond::Loose | Bond::Spaced => self.beside(name, hint, value),
            Bond::Paired => self.named(name, hint, value, Author::Subject),
            _ if is_list => self.named(name, hint, value, Author::Subject),
            _ => self.enclosed(name, hint, value, Author::Subject),
        }
    }
}
