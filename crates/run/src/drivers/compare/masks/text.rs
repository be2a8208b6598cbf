//! Masks in text. A mask is a date, a number or a word, known by the text before it on its line.

use super::stamps::{self, BuildTimes};
use super::{Likeness, Pair, Place, Searches, common_start};
use crate::drivers::compare::explain::common;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

/// How many bytes before a field tell its place.
const CONTEXT: usize = 24;
const LONGEST_ID: usize = 512;
/// So much may vary in a file of any size. Beyond it, at most half of the file may.
const ALWAYS_MASKABLE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Stamp,
    /// Nine digits or more, such as seconds since 1970.
    LongNumber,
    Number,
    /// Also an id or a path.
    Word,
}

/// A place where two files differ, widened to a whole value.
struct Field<'a> {
    kind: Kind,
    places: [Range<usize>; 2],
    values: Pair<'a>,
    /// What stands before it, back to the start of the line or the previous field.
    before: &'a [u8],
}

impl Field<'_> {
    /// Without digits, which may belong to a field that is equal by chance.
    fn label(&self) -> Vec<u8> {
        (self
            .before
            .iter()
            .copied()
            .filter(|byte| !byte.is_ascii_digit()))
        .collect()
    }
}

struct Mask<'a> {
    before: &'a [u8],
    /// How many more fields it may cover: as many in all as it did in the samples.
    uses_left: usize,
}

#[derive(Default)]
struct Masks<'a> {
    by_label: BTreeMap<(Kind, Vec<u8>), Mask<'a>>,
    /// What the fields held in each sample.
    values: [HashSet<&'a [u8]>; 2],
}

pub fn compare(files: Pair, samples: Option<Pair>, times: &BuildTimes) -> Likeness {
    let Some(mut masks) = samples.map_or(Some(Masks::default()), learn) else {
        return Likeness::NotComparable;
    };
    let differs_at = |at: usize| {
        Likeness::Differs(Place::Line(
            memchr::memchr_iter(b'\n', &files[0][..at]).count(),
        ))
    };
    let mut searches = Searches::for_size(files[0].len());
    let (mut is_sure, mut masked_letters) = (true, 0);
    for field in fields(files) {
        let field = match field {
            Ok(field) => field,
            Err(at) => return differs_at(at),
        };
        masked_letters += letters(field.values[0]);
        if field.kind == Kind::Stamp
            && (field.values.iter()).all(|stamp| times.explain(stamp, samples.is_some()))
        {
            continue;
        }
        let is_steady = |samples| masks.is_steady(&field, files, samples, &mut searches);
        let is_covered = match samples.is_some_and(is_steady) {
            true => Some(false),
            false => masks.cover(&field, files[0], &mut searches),
        };
        if is_covered == Some(false) {
            return differs_at(field.places[0].start);
        }
        is_sure &= is_covered.is_some();
    }
    match is_sure && masked_letters < letters(files[0]) {
        true => Likeness::Masked,
        false => Likeness::NotComparable,
    }
}

fn letters(text: &[u8]) -> usize {
    text.iter().filter(|byte| is_word(byte)).count()
}

/// None if the samples do not line up, or vary all over.
fn learn(samples: Pair<'_>) -> Option<Masks<'_>> {
    let (mut masks, mut varying) = (Masks::default(), 0);
    for field in fields(samples) {
        let field = field.ok()?;
        varying += if field.kind == Kind::Stamp {
            0
        } else {
            field.values[0].len()
        };
        if varying > ALWAYS_MASKABLE.max(samples[0].len() / 2) {
            return None;
        }
        let before = field.before;
        let mask = masks.by_label.entry((field.kind, field.label()));
        mask.or_insert(Mask {
            before,
            uses_left: 0,
        })
        .uses_left += 1;
        for (values, value) in masks.values.iter_mut().zip(field.values) {
            values.insert(value);
        }
    }
    // Words that only changed places mean that the order varies, which no mask describes.
    let moved = masks.values[0].intersection(&masks.values[1]);
    let moved_words = moved.filter(|value| value[..].iter().all(|byte| !byte.is_ascii_digit()));
    (moved_words.count() < 2).then_some(masks)
}

impl Masks<'_> {
    /// Whether both samples hold one of the field's values after the same text. That is the stale
    /// value of something that does not vary, however much it looks like a mask.
    fn is_steady(
        &self,
        field: &Field,
        files: Pair,
        samples: Pair,
        searches: &mut Searches,
    ) -> bool {
        (0..2).any(|side| {
            let (bytes, place) = (files[side], &field.places[side]);
            let from = place.start.saturating_sub(CONTEXT);
            let line =
                memchr::memrchr(b'\n', &bytes[from..place.start]).map_or(from, |at| from + at);
            let part = &bytes[line..bytes.len().min(place.end + 1)];
            if self
                .values
                .iter()
                .any(|values| values.contains(field.values[side]))
            {
                return false;
            }
            let as_first_line = part.strip_prefix(b"\n").unwrap_or(part);
            samples
                .iter()
                .all(|sample| sample.starts_with(as_first_line))
                || place.start > 0 && searches.all_hold(&samples, part) == Some(true)
        })
    }

    /// Whether a mask covers the field. None if that cannot be told.
    fn cover(&mut self, field: &Field, expected: &[u8], searches: &mut Searches) -> Option<bool> {
        // An id may be all digits by chance.
        let as_word = (field.kind != Kind::Stamp).then_some(Kind::Word);
        for kind in [field.kind].into_iter().chain(as_word) {
            if let Some(mask) = self.by_label.get_mut(&(kind, field.label())) {
                let has_use = mask.uses_left > 0 || kind == Kind::Stamp;
                mask.uses_left = mask.uses_left.saturating_sub(1);
                return has_use.then_some(true);
            }
        }
        // An edit may have changed the very text by which a mask is known.
        let alike = self.by_label.range_mut((field.kind, Vec::new())..);
        for (_, mask) in alike.take_while(|((kind, _), _)| *kind == field.kind) {
            if !searches.all_hold(&[expected], mask.before)? && mask.uses_left > 0 {
                mask.uses_left -= 1;
                return Some(true);
            }
        }
        Some(false)
    }
}

/// The fields in which two texts differ. An error is the offset at which they stop lining up.
fn fields<'a>(files: Pair<'a>) -> impl Iterator<Item = Result<Field<'a>, usize>> {
    let mut next = Some([0, 0]);
    std::iter::from_fn(move || {
        let from = next.take()?;
        let equal = common_start(&files[0][from[0]..], &files[1][from[1]..]);
        let at = from.map(|from| from + equal);
        if at == files.map(<[u8]>::len) {
            return None;
        }
        let stamp = stamps::around(files, at, equal);
        let is_stamp = stamp.is_some();
        let widen = || {
            [uuids, decimals, words]
                .iter()
                .find_map(|kind| kind(files, at, equal))
        };
        let Some(places) = stamp.or_else(widen) else {
            return Some(Err(at[0]));
        };
        next = Some([places[0].end, places[1].end]);
        let values = [0, 1].map(|side| &files[side][places[side].clone()]);
        let kind = match values.iter().all(|value| is_number(value)) {
            _ if is_stamp => Kind::Stamp,
            true if values[0]
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count()
                >= 9 =>
            {
                Kind::LongNumber
            }
            true => Kind::Number,
            false => Kind::Word,
        };
        let start = places[0].start;
        let before = &files[0][start.saturating_sub(CONTEXT).max(from[0])..start];
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..];
        Some(Ok(Field {
            kind,
            places,
            values,
            before,
        }))
    })
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

fn is_number(text: &[u8]) -> bool {
    text.iter()
        .all(|byte| byte.is_ascii_digit() || *byte == b'.')
}

/// The UUID that each file has at its offset. Its parts alone would be numbers now and then.
fn uuids(files: Pair, at: [usize; 2], back: usize) -> Option<[Range<usize>; 2]> {
    let fits = |(index, byte): (usize, &u8)| match index {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    let is_uuid = |text: &[u8]| text.iter().enumerate().all(fits);
    (0..=back.min(35))
        .map(|lead| at.map(|at| at - lead..at - lead + 36))
        .find(|places| {
            (0..2).all(|side| files[side].get(places[side].clone()).is_some_and(is_uuid))
        })
}

/// The number with a fraction that each file has at its offset. A version such as 1.2.345 is none.
fn decimals(files: Pair, at: [usize; 2], back: usize) -> Option<[Range<usize>; 2]> {
    let belongs = |byte: &&u8| is_number(&[**byte]);
    let lead = files[0][..at[0]]
        .iter()
        .rev()
        .take(back)
        .take_while(belongs)
        .count();
    let find = |side: usize| {
        let rest = &files[side][at[side] - lead..];
        let run = &rest[..rest.iter().take(LONGEST_ID).take_while(belongs).count()];
        let number = run.strip_suffix(b".").unwrap_or(run);
        let dots = memchr::memchr_iter(b'.', number).count();
        (dots <= 1 && number.first()?.is_ascii_digit() && number.len() >= lead)
            .then_some((number, dots))
    };
    let [(first, first_dots), (second, second_dots)] = [find(0)?, find(1)?];
    let place = |side: usize, number: &[u8]| at[side] - lead..at[side] - lead + number.len();
    let places = [place(0, first), place(1, second)];
    // Letters that follow are a unit if they agree, and otherwise the rest of an id.
    let unit = |side: usize| {
        files[side][places[side].end..]
            .iter()
            .take(8)
            .take_while(|byte| is_word(byte))
    };
    (first_dots + second_dots > 0 && first != second && unit(0).eq(unit(1))).then_some(places)
}

/// The word that each file has at its offset, or the whole id or path if words do not line up.
fn words(files: Pair, at: [usize; 2], back: usize) -> Option<[Range<usize>; 2]> {
    let shared = files[0][..at[0]].iter().rev().take(back);
    let lead = shared.take_while(|byte| is_word(byte)).count();
    let run = |side: usize, marks: &[u8]| {
        let rest = &files[side][at[side]..];
        let belongs = |byte: &&u8| is_word(byte) || marks.contains(byte);
        &rest[..rest.iter().take(LONGEST_ID).take_while(belongs).count()]
    };
    let (words, ids) = (
        [0, 1].map(|side| run(side, b"")),
        [0, 1].map(|side| run(side, b"+/_-.")),
    );
    let marks = |side: usize| ids[side].iter().filter(|byte| !is_word(byte));
    let changed = ids[0].iter().zip(ids[1]).filter(|(a, b)| a != b).count();
    let is_base64 = ids[0].len() == ids[1].len()
        && ids[0].iter().any(u8::is_ascii_uppercase)
        && changed * 4 >= ids[0].len() * 3;
    let lengths = if marks(0).eq(marks(1)) && !is_base64 {
        words.map(<[u8]>::len)
    } else {
        // The end of a path is compared, from the first folder that both have.
        let tail = &ids[0][ids[0].len() - common(ids[0].iter().rev(), ids[1].iter().rev())..];
        let kept = tail.iter().skip_while(|byte| **byte != b'/').count();
        ids.map(|id| id.len() - kept)
    };
    let is_value = lengths != [0, 0] && lengths.iter().all(|length| lead + length > 0);
    is_value.then(|| [0, 1].map(|side| at[side] - lead..at[side] + lengths[side]))
}
