//! Values and texts as a failure quotes them: bounded, with nothing invisible, and cut around the
//! place that matters. Credentials are masked before any cut, since half of one cannot be found.

use crate::journal::redact::masked;
use crate::suite::writing::is_unprintable;
use serde_json::Value;
use similar::{Algorithm, DiffTag};

/// How many characters of a value are shown in a failure's first line, and below it.
pub const BRIEF: usize = 70;
pub const FULL: usize = 600;
const DIFF_LINES: usize = 40;
const DIFF_WIDTH: usize = 160;
/// Only so many lines from the first difference are compared, since a diff can take quadratic time.
const DIFFED: usize = 2000;

/// A value as JSON, without its middle if it is long.
pub fn quote(value: &Value, limit: usize) -> String {
    match value {
        Value::String(text) => clip(&Value::from(masked(text)).to_string(), limit),
        _ => clip(&value.to_string(), limit),
    }
}

/// One line with the start and the end of a text.
pub fn clip(text: &str, limit: usize) -> String {
    let text = masked(text);
    if text.chars().nth(limit).is_none() {
        return visible(&text);
    }
    let (head, tail) = (
        after(&text, 0, limit / 2),
        before(&text, text.len(), limit / 2),
    );
    let gap = match limit > BRIEF {
        true => format!(" ... ({} bytes left out) ... ", tail - head),
        false => "...".to_owned(),
    };
    visible(&text[..head]) + &gap + &visible(&text[tail..])
}

/// The offset that is `count` characters after `at`, or the text's end.
fn after(text: &str, at: usize, count: usize) -> usize {
    (text[at..].char_indices().nth(count)).map_or(text.len(), |(offset, _)| at + offset)
}

fn before(text: &str, at: usize, count: usize) -> usize {
    (text[..at].char_indices().rev().take(count).last()).map_or(at, |(offset, _)| offset)
}

fn is_invisible(c: char) -> bool {
    is_unprintable(c)
        || c.is_whitespace() && c != ' '
        || matches!(c, '\u{ad}' | '\u{300}'..='\u{36f}' | '\u{200b}'..='\u{200d}' | '\u{2060}')
}

fn visible(text: &str) -> String {
    let spelled = text.chars().map(|c| match c {
        '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if is_invisible(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    });
    spelled.collect()
}

/// At most `width` characters of the line that has the offset `at`, with `...` where it is cut.
fn window(text: &str, at: usize, width: usize, spell: impl Fn(&str) -> String) -> String {
    let first = text[..at].rfind('\n').map_or(0, |end| end + 1);
    let last = text[at..].find('\n').map_or(text.len(), |end| at + end + 1);
    let start = match after(text, first, width * 2 / 3) >= at {
        true => first,
        false => before(text, at, width / 3),
    };
    let end = after(text, start, width).min(last);
    let dots = |is_cut| if is_cut { "..." } else { "" };
    let part = visible(&spell(&text[start..end]));
    format!("{}{part}{}", dots(start > first), dots(end < last))
}

/// The part of a masked text around an offset, in quotes.
pub fn around(text: &str, at: usize, width: usize) -> String {
    match at == text.len() && (text.is_empty() || text.ends_with('\n')) {
        true => "the end of the text".to_owned(),
        false => window(text, at, width, |part| Value::from(part).to_string()),
    }
}

/// An offset as a line and a column, or as a character of a text that has one line.
pub fn position(text: &str, at: usize) -> String {
    let (line, start) = text[..at]
        .split('\n')
        .enumerate()
        .last()
        .unwrap_or_default();
    let column = start.chars().count() + 1;
    match line > 0 || has_lines(text) {
        true => format!("line {}, column {column}", line + 1),
        false => format!("character {column}"),
    }
}

pub fn has_lines(text: &str) -> bool {
    text.trim_end_matches('\n').contains('\n')
}

/// The offset of the first character that differs.
pub fn first_difference(one: &str, other: &str) -> usize {
    let equal = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b);
    one.floor_char_boundary(equal.count())
}

/// Where two masked texts part, and what each has there.
pub fn parting(expected: &str, found: &str) -> String {
    if expected == found {
        return "inside a credential".to_owned();
    }
    let at = first_difference(expected, found);
    let [wanted, there] = [expected, found].map(|text| around(text, at, BRIEF));
    format!(
        "at {}: found {there}, expected {wanted}",
        position(found, at)
    )
}

/// Names the first characters that differ, if they could look alike.
pub fn lookalikes(expected: &str, found: &str) -> Option<String> {
    let at = first_difference(expected, found);
    let pair = [expected, found].map(|text| text[at..].chars().next());
    let is_blank = |c: Option<char>| c.is_none_or(|c| c == ' ' || is_invisible(c));
    let is_unclear = pair.into_iter().all(is_blank) || pair.iter().flatten().any(|c| !c.is_ascii());
    let [wanted, there] = pair.map(|c| match c {
        None => "the end of the text".to_owned(),
        Some('\n') => "the line's end".to_owned(),
        Some(' ') => "a space".to_owned(),
        Some(c) => format!("U+{:04X}", u32::from(c)),
    });
    (is_unclear && expected != found)
        .then(|| format!("where they first differ, {wanted} was expected and {there} was found"))
}

/// The lines in which two masked texts differ, each cut around its own difference.
pub fn diff(expected_name: &str, expected: &str, found: &str) -> String {
    let at = first_difference(expected, found);
    let equal = expected[..at].matches('\n').count();
    let [old, new] = [expected, found].map(|text| {
        Vec::from_iter(
            text.split_inclusive('\n')
                .skip(equal.saturating_sub(2))
                .take(DIFFED),
        )
    });
    let mut groups = similar::group_diff_ops(
        similar::capture_diff_slices(Algorithm::Myers, &old, &new),
        2,
    );
    // The last one may come of the cut alone.
    if groups.len() > 1 && old.len().max(new.len()) == DIFFED {
        groups.pop();
    }
    let mut rows: Vec<(&str, &str, Option<&str>)> = Vec::new();
    for group in groups {
        rows.extend((!rows.is_empty()).then_some(("...", "", None)));
        for (tag, removed, added) in group.iter().map(|change| change.as_tag_tuple()) {
            let (removed, added) = (&old[removed], &new[added]);
            let sides: &[_] = match tag {
                DiffTag::Equal => &[(" ", removed, &[][..])],
                _ => &[("-", removed, added), ("+", added, removed)],
            };
            for (sign, lines, others) in sides {
                let shown = lines.iter().enumerate().take(DIFF_LINES / 2);
                rows.extend(shown.map(|(nth, line)| (*sign, *line, others.get(nth).copied())));
                rows.extend((lines.len() > DIFF_LINES / 2).then_some(("...", "", None)));
            }
        }
    }
    let mut text = format!("--- {expected_name}, near line {}\n+++ this run", equal + 1);
    for (sign, line, other) in rows.iter().take(DIFF_LINES + 5) {
        let lacks_end = !line.ends_with('\n') && other.is_some_and(|other| other.ends_with('\n'));
        let line = line.trim_end_matches('\n');
        let at = other.map_or(0, |other| first_difference(line, other));
        text += &format!("\n{sign}{}", window(line, at, DIFF_WIDTH, str::to_owned));
        text.extend(lacks_end.then_some("  (no line end)"));
    }
    text + if rows.len() > DIFF_LINES + 5 {
        "\n..."
    } else {
        ""
    }
}

/// Where the text comes nearest to having `sought`: the place at which the longest start or end of
/// that stops matching. None if it is too short to mean anything.
pub fn nearest(text: &str, sought: &str) -> Option<usize> {
    let cuts = Vec::from_iter(
        sought
            .char_indices()
            .map(|(at, _)| at)
            .chain([sought.len()]),
    );
    let start = &sought[..cuts[cuts.partition_point(|&cut| text.contains(&sought[..cut])) - 1]];
    let end = &sought[cuts[cuts.partition_point(|&cut| !text.contains(&sought[cut..]))]..];
    let (part, skip) = if start.len() >= end.len() {
        (start, start.len())
    } else {
        (end, 0)
    };
    let is_telling = part.trim().len() >= (sought.len() / 3).clamp(3, 12);
    text.rfind(part).filter(|_| is_telling).map(|at| at + skip)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const TEXT: &str = "[ab\n\r é🔥\u{a0}\u{1b}]{0,300}";

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            cases: 200,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_difference_is_shown_wherever_it_is(start in TEXT, end in TEXT, pad in 0..400_usize) {
            let [expected, found] = ["X", "Y"].map(|mark| format!("{start}{}{mark}{end}", "-".repeat(pad)));
            let (line, lines) = (parting(&expected, &found), diff("it", &expected, &found));
            for words in [&line, &lines] {
                prop_assert!(words.contains('X') && words.contains('Y'), "{words}");
                prop_assert!(!words.replace('\n', "").contains(is_invisible), "{words}");
            }
            prop_assert!(!line.contains('\n') && line.chars().count() < 14 * BRIEF);
        }

        #[test]
        fn any_two_texts_can_be_compared(one in TEXT, other in TEXT, limit in 0..80_usize) {
            prop_assert!(diff("it", &one, &other).lines().count() <= DIFF_LINES + 8);
            prop_assert_eq!(parting(&one, &other).starts_with("at "), one != other);
            prop_assert!(!clip(&one, limit).contains(is_invisible));
            prop_assert!(nearest(&one, &other).is_none_or(|at| one.is_char_boundary(at)));
            prop_assert!(lookalikes(&one, &one).is_none());
        }
    }
}
