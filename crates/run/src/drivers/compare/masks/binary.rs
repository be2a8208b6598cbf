//! Masks in binaries. Offsets within one depend on every length, so what varies has a fixed size.

use super::stamps::{self, BuildTimes};
use super::{Likeness, Pair, Place, Searches, common_start};
use std::ops::Range;

/// More places than this, or a longer one, mean that the file varies all over.
const MAX_MASKS: usize = 1024;
const LONGEST_MASK: usize = 1024;
/// Differences with fewer equal bytes between them are one value.
const GAP: usize = 4;
/// How many bytes on each side of a mask find it again in a file that has shifted.
const ANCHOR: usize = 12;

struct Difference {
    place: Range<usize>,
    is_stamp: bool,
}

/// A build id, a checksum or a time in binary, by its place in the first sample.
struct Mask<'a> {
    place: Range<usize>,
    before: &'a [u8],
    after: &'a [u8],
    /// Where it was met in the files. It covers one place only.
    used_at: Option<usize>,
}

pub fn compare(files: Pair, samples: Option<Pair>, times: &BuildTimes) -> Likeness {
    let [first, second] = samples.unwrap_or_default();
    let varying = Vec::from_iter(differences([first, second]).take(MAX_MASKS + 1));
    let (stamps, others): (Vec<_>, Vec<_>) = varying.iter().partition(|it| it.is_stamp);
    let lengths = || others.iter().map(|it| it.place.len());
    if first.len() != second.len()
        || varying.len() > MAX_MASKS
        || lengths().any(|length| length > LONGEST_MASK)
        || lengths().sum::<usize>() * 2 > first.len()
    {
        return Likeness::NotComparable;
    }
    if files[0].len() != files[1].len() {
        return Likeness::Differs(Place::Anywhere);
    }
    let mut masks = Vec::from_iter(others.iter().map(|it| Mask::new(first, &it.place)));
    let mut searches = Searches::for_size(first.len());
    let (mut unmasked, mut has_build_time) = (Vec::new(), false);
    for (count, Difference { place, is_stamp }) in differences(files).enumerate() {
        let values = files.map(|file| &file[place.clone()]);
        let mut varies = |value: &&[u8]| {
            let alike = || (stamps.iter()).filter(|it| it.place.len() == value.len());
            let was_seen = alike().any(|it| {
                [first, second]
                    .iter()
                    .any(|sample| sample[it.place.clone()] == **value)
            });
            was_seen
                || alike().next().is_some()
                    && searches.all_hold(&[first, second], value) != Some(true)
        };
        // `__DATE__` is a string of its own, and goes with a `__TIME__` that varies.
        let is_build_date = !stamps.is_empty() && values.into_iter().all(stamps::is_c_date);
        if is_stamp
            && (is_build_date
                || values.iter().all(|it| times.explain(it, samples.is_some()))
                || values.iter().all(&mut varies))
        {
            has_build_time = true;
        } else if !(masks.iter_mut()).any(|mask| mask.cover(&place, files[0], first.len())) {
            unmasked.push(place);
        }
        if count > 4 * MAX_MASKS || unmasked.len() > MAX_MASKS {
            return Likeness::Differs(
                unmasked
                    .first()
                    .map_or(Place::Anywhere, |place| Place::Byte(place.start)),
            );
        }
    }
    let Some(place) = unmasked.first() else {
        return Likeness::Masked;
    };
    // Without samples, or when an edit changed both sides of a mask, a build id cannot be found.
    masks.retain(|mask| mask.used_at.is_none() && mask.is_lost(files[0], &mut searches));
    let mut room = Vec::from_iter(masks.iter().map(|mask| mask.place.len()));
    if has_build_time && samples.is_none() {
        room.push(LONGEST_MASK);
    }
    let fits = |place: &Range<usize>| room.iter().any(|length| place.len() <= *length);
    match unmasked.len() <= room.len() && unmasked.iter().all(fits) {
        true => Likeness::NotComparable,
        false => Likeness::Differs(Place::Byte(place.start)),
    }
}

impl<'a> Mask<'a> {
    /// Wider than what was seen to vary: the ends of an id may be equal by chance, and the high
    /// bytes of a time, or the first digits of a number, change later.
    fn new(sample: &'a [u8], seen: &Range<usize>) -> Self {
        let digits_before = sample[..seen.end]
            .iter()
            .rev()
            .take(20)
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let slack = if seen.len() < 8 { 3 } else { 2 };
        let start = seen
            .start
            .saturating_sub(slack)
            .min(seen.end - digits_before);
        let end = sample.len().min(seen.end + slack);
        Self {
            place: start..end,
            before: &sample[start.saturating_sub(ANCHOR)..start],
            after: &sample[end..sample.len().min(end + ANCHOR)],
            used_at: None,
        }
    }

    /// Whether the mask lies over `place` in `file`. If so, it is fixed there.
    fn cover(&mut self, place: &Range<usize>, file: &[u8], sample_size: usize) -> bool {
        let length = self.place.len();
        let is_at = |start: &usize| {
            let (head, tail) = (
                &file[..*start],
                file.get(start + length..).unwrap_or_default(),
            );
            let sides = [
                (self.before, head.ends_with(self.before)),
                (self.after, tail.starts_with(self.after)),
            ];
            // A header keeps its distance from the start, and a trailer from the end.
            let is_unmoved =
                *start == self.place.start || tail.len() == sample_size - self.place.end;
            sides
                .iter()
                .any(|(anchor, is_there)| *is_there && (is_unmoved || is_telling(anchor)))
        };
        let mut starts = place.end.saturating_sub(length)..=place.start;
        let found = match self.used_at {
            Some(start) => starts.contains(&start).then_some(start),
            None => starts.find(is_at),
        };
        self.used_at = self.used_at.or(found);
        found.is_some()
    }

    fn is_lost(&self, file: &[u8], searches: &mut Searches) -> bool {
        let mut anchors = [self.before, self.after]
            .into_iter()
            .filter(|anchor| is_telling(anchor));
        !anchors.any(|anchor| searches.all_hold(&[file], anchor) == Some(true))
    }
}

/// Padding is found everywhere.
fn is_telling(anchor: &[u8]) -> bool {
    anchor.windows(2).filter(|pair| pair[0] != pair[1]).count() >= 3
}

/// Where two files differ, as far as the shorter one goes.
fn differences(files: Pair<'_>) -> impl Iterator<Item = Difference> {
    let size = files[0].len().min(files[1].len());
    let mut next = 0;
    std::iter::from_fn(move || {
        let equal = common_start(&files[0][next..size], &files[1][next..size]);
        let start = Some(next + equal).filter(|start| *start < size)?;
        let stamp =
            stamps::around(files, [start; 2], equal).filter(|[first, second]| first == second);
        let is_stamp = stamp.is_some();
        let place = stamp.map_or_else(
            || start..end_of_difference(files, start, size),
            |[place, _]| place,
        );
        next = place.end;
        Some(Difference { place, is_stamp })
    })
}

fn end_of_difference(files: Pair, start: usize, size: usize) -> usize {
    let mut end = start + 1;
    while let Some(at) = (end..size.min(end + GAP)).find(|&at| files[0][at] != files[1][at]) {
        end = at + 1;
    }
    end
}
