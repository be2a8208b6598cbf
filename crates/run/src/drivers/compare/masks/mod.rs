//! Compares two files except where two honest builds, the samples, differ from each other.
//!
//! Files that are the same but for such places line up from start to end. So each pair is walked
//! side by side, with no search for a shortest diff, and the time stays linear.

mod binary;
mod stamps;
mod text;

pub(super) use stamps::spell;

use super::archives::{self, PackedFile};
use crate::drivers::disk::CancelFlag;
use stamps::BuildTimes;
use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// A larger file is not read into memory.
pub(super) const LARGEST: u64 = 512 << 20;
/// How many archives may lie within each other.
const MAX_DEPTH: usize = 4;

type Pair<'a> = [&'a [u8]; 2];

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Likeness {
    /// The same, except for what varies.
    Masked,
    Differs(Place),
    NotComparable,
}

/// Where the first difference is that no mask covers. Lines and bytes count from 0.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    Anywhere,
    Line(usize),
    Byte(usize),
    Entry(String),
}

/// For `files`, the expected one and the actual one, whose bytes differ.
pub(super) fn compare_files(
    files: &[PathBuf; 2],
    samples: &[PathBuf; 2],
    are_links: bool,
    cancel: &CancelFlag,
) -> io::Result<Likeness> {
    let metadata = |path: &Path| {
        if are_links {
            path.symlink_metadata()
        } else {
            path.metadata()
        }
    };
    let is_alike = |path: &PathBuf| {
        metadata(path).is_ok_and(|it| {
            if are_links {
                it.is_symlink()
            } else {
                it.is_file()
            }
        })
    };
    let has_samples = samples.iter().all(is_alike);
    let paths = Vec::from_iter(files.iter().chain(samples.iter().filter(|_| has_samples)));
    let found: Vec<_> = paths
        .iter()
        .map(|path| metadata(path))
        .collect::<io::Result<_>>()?;
    if found.iter().any(|file| file.len() > LARGEST) {
        let is_steady =
            !has_samples || cancel.sha256(&samples[0])? == cancel.sha256(&samples[1])?;
        return Ok(if is_steady {
            Likeness::Differs(Place::Anywhere)
        } else {
            Likeness::NotComparable
        });
    }
    let read = |path: &&PathBuf| {
        if are_links {
            return Ok(path.read_link()?.into_os_string().into_encoded_bytes());
        }
        let mut bytes = Vec::new();
        cancel.open(path)?.take(LARGEST).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let contents: Vec<_> = paths.iter().map(read).collect::<io::Result<_>>()?;
    let times = BuildTimes::new(found.iter().filter_map(|file| file.modified().ok()));
    let samples = has_samples.then(|| [&*contents[2], &*contents[3]]);
    Ok(compare([&contents[0], &contents[1]], samples, &times, 0))
}

/// A file that an edit added has no samples, so only the time of its build is masked.
fn compare(files: Pair, samples: Option<Pair>, times: &BuildTimes, depth: usize) -> Likeness {
    if depth < MAX_DEPTH
        && let Some(likeness) = compare_archives(files, samples, times, depth)
    {
        return likeness;
    }
    match files
        .iter()
        .chain(samples.iter().flatten())
        .any(|bytes| bytes.contains(&0))
    {
        true => binary::compare(files, samples, times),
        false => text::compare(files, samples, times),
    }
}

/// An archive's entries by name. `ar` allows a name twice, so each also has its turn.
fn by_name(entries: &[PackedFile]) -> BTreeMap<(&str, usize), &PackedFile> {
    let mut turns = BTreeMap::<&str, usize>::new();
    let keyed = entries.iter().map(|entry| {
        let turn = turns
            .entry(&entry.name)
            .and_modify(|turn| *turn += 1)
            .or_default();
        ((&*entry.name, *turn), entry)
    });
    keyed.collect()
}

fn have_one_order([first, second]: &[Vec<PackedFile>; 2]) -> bool {
    (first.iter().map(|entry| &entry.name)).eq(second.iter().map(|entry| &entry.name))
}

/// None unless all are archives.
fn compare_archives(
    files: Pair,
    samples: Option<Pair>,
    times: &BuildTimes,
    depth: usize,
) -> Option<Likeness> {
    let unpack =
        |[first, second]: Pair| Some([archives::entries(first)?, archives::entries(second)?]);
    let unpacked = unpack(files)?;
    let unpacked_samples = samples.map_or(Some(Default::default()), unpack)?;
    let [expected, actual] = unpacked.each_ref().map(|entries| by_name(entries));
    let [first, second] = unpacked_samples.each_ref().map(|entries| by_name(entries));
    if !first.keys().eq(second.keys()) {
        return Some(Likeness::NotComparable);
    }
    if !expected.keys().eq(actual.keys())
        || have_one_order(&unpacked_samples) && !have_one_order(&unpacked)
    {
        return Some(Likeness::Differs(Place::Anywhere));
    }
    let times_vary = (first.values().zip(second.values())).any(|(a, b)| a.time != b.time);
    // Samples that are equal excuse no other way of packing the same entries.
    let mut is_explained = samples.is_some_and(|[first, second]| first != second);
    let mut likeness = Likeness::Masked;
    for ((key, old), new) in expected.iter().zip(actual.values()) {
        let differs = || Some(Likeness::Differs(Place::Entry(old.name.clone())));
        // A zip counts in steps of two seconds, so samples can agree by chance.
        let is_time_masked = times_vary || times.is_on_their_day(&old.time);
        if old.header != new.header || old.time != new.time && !is_time_masked {
            return differs();
        }
        is_explained |= old.time != new.time || old.content != new.content;
        if old.content != new.content {
            let samples =
                (first.get(key).zip(second.get(key))).map(|(a, b)| [&*a.content, &*b.content]);
            match compare([&old.content, &new.content], samples, times, depth + 1) {
                Likeness::Differs(_) => return differs(),
                Likeness::NotComparable => likeness = Likeness::NotComparable,
                Likeness::Masked => {}
            }
        }
    }
    Some(if is_explained {
        likeness
    } else {
        Likeness::Differs(Place::Anywhere)
    })
}

/// How many bytes are equal at the start.
fn common_start(first: &[u8], second: &[u8]) -> usize {
    let blocks = (first.chunks_exact(64).zip(second.chunks_exact(64))).take_while(|(a, b)| a == b);
    let skipped = blocks.count() * 64;
    skipped + super::explain::common(&first[skipped..], &second[skipped..])
}

/// Searches of whole files, which are rationed so that many masks cannot take quadratic time.
struct Searches {
    left: usize,
}

impl Searches {
    fn for_size(size: usize) -> Self {
        let left = ((256 << 20) / size.max(4096)).max(32);
        Self { left }
    }

    /// None once the ration is spent.
    fn all_hold(&mut self, files: &[&[u8]], part: &[u8]) -> Option<bool> {
        self.left = self.left.checked_sub(1)?;
        Some((files.iter()).all(|file| memchr::memmem::find(file, part).is_some()))
    }
}

#[cfg(test)]
mod tests;
