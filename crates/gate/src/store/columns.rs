//! Takes what varies out of a text, so that git can store the rest as a small change to an earlier run's.
//!
//! Two runs of a lane differ on nearly every line, by a time, a counter or a random id, and that
//! defeats git's deltas. So `{"ms":14957,"id":"9dfdf8865e44724a"}` is kept in three parts,
//! after a line with the lengths of the first two:
//!
//! - `text` has a mark in the place of each value: `{"ms":␁,"id":"␂"}`.
//! - `columns` has a line for all the marks that follow the same text, with an item for each. The item
//!   of a number is its difference to the one before, or nothing; `/3` pads it with zeros to three
//!   digits. That of a word which came before is the same, for its place among the words. That of a new
//!   word is `=` and its shape, in which a count stands for so many hexadecimal digits: `=16`.
//! - `digits` has those digits, two to a byte. Each count begins a new byte, so that a digest which
//!   two runs share is the same bytes in both.
//!
//! [`join`] is the stored format, and must stay as it is. [`split`] may choose other values.

use regex::bytes::Regex;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::Write;
use std::sync::LazyLock;

const NUMBER: u8 = 1;
const WORD: u8 = 2;
/// How much of the text before a mark picks its column.
const CONTEXT: usize = 12;
/// A text with more columns or words is noise, such as base64, which no earlier run shares.
const MAX_COLUMNS: usize = 400_000;
const MAX_WORDS: usize = 900_000;
/// The first release packed noise too. This many columns under way at once take 200 MiB.
const MAX_OPEN_COLUMNS: usize = 7_000_000;
/// But for the two marks, no word is shorter than `.123Z`.
const SHORTEST_WORD: usize = 5;

/// A number, or else a word: a UUID, a digest, a work folder, a fraction of a second or a mark itself.
static VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let uuid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    let words = r"[0-9a-f]{16,64}|proofmark-[A-Za-z0-9]{6}|\.[0-9]{3,9}Z|[\x01\x02]";
    Regex::new(&format!("(?-u){uuid}|{words}|[0-9]{{1,15}}")).ok()
});

/// `text` ends with a mark. That leaves room in the last byte for the length.
fn context(text: &[u8]) -> [u8; CONTEXT] {
    let (mut context, length) = ([0; CONTEXT], text.len().min(CONTEXT));
    context[CONTEXT - length..].copy_from_slice(&text[text.len() - length..]);
    context[CONTEXT - 1] |= (length as u8) << 2;
    context
}

fn is_digit(byte: &u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'f')
}

/// None if too little of it repeats to be worth the memory.
pub fn split(whole: &[u8]) -> Option<Vec<u8>> {
    let (mut text, mut digits, mut end) = (Vec::new(), Vec::new(), 0);
    let (mut places, mut words) = (HashMap::new(), HashMap::new());
    // Each column's items, and its last value.
    let mut columns: Vec<(Vec<u8>, i64)> = Vec::new();
    for found in VALUE.iter().flat_map(|value| value.find_iter(whole)) {
        let spelt = found.as_bytes();
        let is_number = spelt.len() < 16 && spelt.iter().all(u8::is_ascii_digit);
        text.extend(&whole[end..found.start()]);
        text.push(if is_number { NUMBER } else { WORD });
        end = found.end();
        let place = *places.entry(context(&text)).or_insert(columns.len());
        if place >= MAX_COLUMNS || words.len() > MAX_WORDS {
            return None;
        }
        columns.resize_with(columns.len().max(place + 1), Default::default);
        let (items, last) = &mut columns[place];

        let next = words.len() as i64;
        let value = match is_number {
            true => spelt
                .iter()
                .fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')),
            false => *words.entry(spelt).or_insert(next),
        };
        if !is_number && value == next {
            items.push(b'=');
            for run in spelt.chunk_by(|left, right| is_digit(left) && is_digit(right)) {
                match run.iter().all(is_digit) {
                    true => {
                        items.extend(run.len().to_string().bytes());
                        digits.extend(run);
                        digits.resize(digits.len().next_multiple_of(2), b'0');
                    }
                    false => items.extend(run),
                }
            }
        } else if value != *last {
            items.extend((value - *last).to_string().bytes());
        }
        if is_number && matches!(spelt, [b'0', _, ..]) {
            items.extend(format!("/{}", spelt.len()).bytes());
        }
        items.push(b' ');
        *last = value;
    }
    text.extend(&whole[end..]);
    let columns = Vec::from_iter(columns.into_iter().map(|(items, _)| items)).join(&b'\n');
    let lengths = format!("{} {}\n", text.len(), columns.len()).into_bytes();
    Some([lengths, text, columns, hex::decode(digits).ok()?].concat())
}

/// Spells a new word from its shape, at the end of `whole`.
fn spell(shape: &str, digits: &mut &[u8], whole: &mut Vec<u8>) -> Option<()> {
    /// Twice that of the longest word.
    const LONGEST: usize = 128;
    let start = whole.len();
    for run in shape
        .as_bytes()
        .chunk_by(|left, right| left.is_ascii_digit() && right.is_ascii_digit())
    {
        if run.iter().all(u8::is_ascii_digit) {
            let count: usize = str::from_utf8(run).ok()?.parse::<u8>().ok()?.into();
            whole.extend(&hex::encode(digits.split_off(..count.div_ceil(2))?).as_bytes()[..count]);
        } else {
            whole.extend(run.iter().take(LONGEST + 1));
        }
        if whole.len() - start > LONGEST {
            return None;
        }
    }
    Some(())
}

/// A column of which some items are left. Noise has millions, so it is kept small.
#[repr(Rust, packed(4))]
#[derive(Clone, Copy)]
struct OpenColumn {
    /// Where its next item is.
    next: u32,
    last: i64,
}

/// None if the parts are damaged, or would make more than `limit` bytes.
pub fn join(parts: &[u8], limit: usize) -> Option<Vec<u8>> {
    let (lengths, parts) = parts.split_at(memchr::memchr(b'\n', parts)? + 1);
    let lengths = str::from_utf8(lengths).ok()?.trim_end().split_once(' ')?;
    let (text, parts) = parts.split_at_checked(lengths.0.parse().ok()?)?;
    let (lines, mut digits) = parts.split_at_checked(lengths.1.parse().ok()?)?;
    let lines = str::from_utf8(lines).ok().filter(|_| text.len() <= limit)?;
    let mut starts =
        std::iter::once(0).chain(memchr::memchr_iter(b'\n', lines.as_bytes()).map(|at| at + 1));
    let (mut whole, mut end) = (Vec::new(), 0);
    // Each word by its start and end in `whole`.
    let (mut open, mut words) = (HashMap::<_, OpenColumn>::new(), Vec::<[u32; 2]>::new());
    for at in memchr::memchr2_iter(NUMBER, WORD, text) {
        whole.extend(&text[end..at]);
        end = at + 1;
        let column = open.entry(context(&text[..end]));
        let (next, last) = match &column {
            Entry::Occupied(column) => (column.get().next as usize, column.get().last),
            Entry::Vacant(_) => (starts.next()?, 0),
        };
        let item = lines.get(next..)?.split_once(' ');
        let (item, rest) = item.filter(|(item, _)| !item.contains('\n'))?;
        let (change, width) = item.split_once('/').unwrap_or((item, "0"));
        let value = || {
            last.checked_add(if change.is_empty() {
                0
            } else {
                change.parse().ok()?
            })
        };
        let last = match (text[at], change.strip_prefix('=')) {
            (NUMBER, _) => {
                let (value, width) = (value()?, usize::from(width.parse::<u8>().ok()?));
                write!(whole, "{value:0width$}").ok()?;
                value
            }
            (_, Some(shape)) => {
                let start = whole.len().try_into().ok()?;
                spell(shape, &mut digits, &mut whole)?;
                words.push([start, whole.len().try_into().ok()?]);
                words.len() as i64 - 1
            }
            (_, None) => {
                let [start, end] = *words.get(usize::try_from(value()?).ok()?)?;
                whole.extend_from_within(start as usize..end as usize);
                value()?
            }
        };
        let next = (lines.len() - rest.len()).try_into().ok()?;
        match (rest.bytes().next(), column) {
            (None | Some(b'\n'), Entry::Occupied(column)) => drop(column.remove()),
            (None | Some(b'\n'), Entry::Vacant(_)) => {}
            (_, column) => drop(column.insert_entry(OpenColumn { next, last })),
        }
        if whole.len() > limit
            || open.len() > MAX_OPEN_COLUMNS
            || words.len() > whole.len() / SHORTEST_WORD + 2
        {
            return None;
        }
    }
    whole.extend(&text[end..]);
    (whole.len() <= limit).then_some(whole)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    fn seeded() -> Config {
        Config {
            rng_seed: RngSeed::Fixed(20),
            failure_persistence: None,
            ..Config::default()
        }
    }

    fn texts() -> impl Strategy<Value = Vec<u8>> {
        let piece = prop_oneof![
            "[0-9]{1,22}",
            "0{1,3}[0-9]?",
            "[0-9a-f]{14,70}",
            "[01]{8}(-[0a]{4}){3}-0{12}",
            "proofmark-[A-Za-z0-9]{6}",
            r"\.[0-9]{2,10}Z",
            "[ =/\n\u{0}\u{1}\u{2}é-]",
            Just("\"ms\":".to_owned()),
        ];
        let piece = prop_oneof![9 => piece.prop_map(String::into_bytes), 1 => any::<[u8; 2]>().prop_map(Vec::from)];
        prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat().repeat(2))
    }

    #[test]
    fn the_stored_form_stays_readable() {
        let parts = [
            &b"49 22\nthe time is \x01 \x02, the time is \x01 \x02, the time is \x01 \x02"[..],
            b"7/2 -2 /3 \n=4-.1Z  =2 ",
            &[0xab, 0xcd, 0x50, 0xef],
        ]
        .concat();
        let whole = b"the time is 07 abcd-.5Z, the time is 5 abcd-.5Z, the time is 005 ef";
        assert_eq!(join(&parts, whole.len()).unwrap(), whole);
        assert_eq!(join(&parts, whole.len() - 1), None);
    }

    #[test]
    fn two_runs_that_differ_in_their_values_have_one_text() {
        let line = |ms, id| format!(r#"{{"ms":{ms},"id":"{id}"}}"#).into_bytes();
        let (first, second) = (line(9, "9dfdf8865e44724a"), line(14957, "0123456789012345"));
        let text = |whole| {
            split(whole)
                .unwrap()
                .split(|byte| b"\n}".contains(byte))
                .nth(1)
                .unwrap()
                .to_vec()
        };
        assert_eq!(
            [text(&first), text(&second)],
            [b"{\"ms\":\x01,\"id\":\"\x02\""; 2]
        );
    }

    #[test]
    fn noise_is_not_split() {
        let letters =
            |number: usize| (0..11).map(move |place| b'g' + (number >> (2 * place) & 3) as u8);
        let noise =
            |count| Vec::from_iter((0..count).flat_map(|number| letters(number).chain([b'7'])));
        assert!(split(&noise(1000)).is_some());
        assert_eq!(split(&noise(MAX_COLUMNS + 1)), None);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_bytes_come_back(whole in texts()) {
            prop_assert_eq!(join(&split(&whole).unwrap(), whole.len()), Some(whole));
        }

        #[test]
        fn damaged_parts_stay_within_the_limit(whole in texts(), at: prop::sample::Index, junk in "[-=/ \n0-9]{1,20}") {
            let mut parts = split(&whole).unwrap();
            let at = at.index(parts.len());
            parts.splice(at..parts.len().min(at + junk.len()), junk.bytes());
            prop_assert!(join(&parts, 500).is_none_or(|joined| joined.len() <= 500));
        }
    }
}
