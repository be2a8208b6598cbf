//! Reads a zip. The crate holds the whole index in memory, and passes over whatever that does not
//! name, such as a first zip in the same file. So the index is walked here first.

use super::{ArchivedContent, ArchivedFile, Each, Names, damaged, folder_with_content, plain};
use crate::bundle::folder::Flaw;
use crate::unpack::UnpackBudget;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};

/// Of a zip that is unpacked, and of one that is only listed.
const MAX_INDEX: (u64, u64) = (32 << 20, 256 << 20);
/// The end record with the longest comment, and the zeros with which a writer may fill a last block.
const MAX_TAIL: u64 = 128 << 10;
/// A zip that is written as a stream has a file's sizes after its content.
const MAX_GAP: u64 = 24;
const END: &[u8] = b"PK\x05\x06";

/// A little-endian number.
fn number(bytes: &[u8], at: Range<usize>) -> u64 {
    let bytes = bytes.get(at).unwrap_or_default().iter().rev();
    bytes.fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

fn bytes_at(file: &mut (impl Read + Seek), start: u64, length: u64) -> Result<Vec<u8>, Flaw> {
    let mut bytes = vec![0; length as usize];
    let read = file
        .seek(SeekFrom::Start(start))
        .and_then(|_| file.read_exact(&mut bytes));
    read.map(|()| bytes).map_err(damaged)
}

fn stray_data() -> Flaw {
    damaged("it has data that its index does not name, as two archives in one file do")
}

struct Index {
    place: Range<u64>,
    /// The offset that the zip states. It differs if something stands before the zip.
    stated_start: u64,
}

struct Record {
    name: String,
    size: u64,
    is_link: bool,
}

impl Index {
    fn find(file: &mut (impl Read + Seek)) -> Result<Self, Flaw> {
        let length = file.seek(SeekFrom::End(0)).map_err(damaged)?;
        let start = length.saturating_sub(MAX_TAIL);
        let tail = bytes_at(file, start, length - start)?;
        let at = memchr::memmem::rfind(&tail, END)
            .ok_or_else(|| damaged("it has no index at its end"))?;
        let after = tail.get(at + 22 + number(&tail, at + 20..at + 22) as usize..);
        if after
            .ok_or_else(|| damaged("it ends too early"))?
            .iter()
            .any(|byte| *byte != 0)
        {
            return Err(stray_data());
        }
        let (before, end) = tail.split_at(at);
        // Zip64 has a record of 56 bytes and one of 20 before the usual one.
        let wide = at.checked_sub(76).filter(|wide| {
            before[*wide..].starts_with(b"PK\x06\x06")
                && before[wide + 56..].starts_with(b"PK\x06\x07")
        });
        let (at, size, stated_start) = match wide {
            Some(at) => (
                at,
                number(&before[at..], 40..48),
                number(&before[at..], 48..56),
            ),
            None => (at, number(end, 12..16), number(end, 16..20)),
        };
        let end = start + at as u64;
        let place = end
            .checked_sub(size)
            .ok_or_else(|| damaged("its index is cut short"))?..end;
        Ok(Self {
            place,
            stated_start,
        })
    }

    /// Shows each record, and then checks that the files and the index fill the zip.
    fn walk(
        &self,
        file: &mut BufReader<impl Read + Seek>,
        limit: u64,
        mut each: impl FnMut(Record) -> Result<ControlFlow<()>, Flaw>,
    ) -> Result<(), Flaw> {
        let size = self.place.end - self.place.start;
        if size > limit {
            return Err(Flaw::TooLarge("its index".to_owned(), limit));
        }
        file.seek(SeekFrom::Start(self.place.start))
            .map_err(damaged)?;
        let (mut index, mut files) = (file.by_ref().take(size), Vec::new());
        while index.limit() > 0 {
            let (record, place) =
                record(&mut index).map_err(|_| damaged("its index is damaged"))?;
            if record.name.ends_with('/') && record.size > 0 {
                return Err(folder_with_content());
            }
            if each(record)?.is_break() {
                return Ok(());
            }
            files.push(place);
        }
        files.sort_unstable();
        let follows =
            |start: u64, end: u64| start.checked_sub(end).is_some_and(|gap| gap <= MAX_GAP);
        let mut end = 0;
        for (start, stored_size) in files {
            if !follows(start, end) || self.stated_start != self.place.start {
                return Err(stray_data());
            }
            // A file's own header has 30 fixed bytes, which give the lengths of the two texts after them.
            let header = bytes_at(file, start, 30)?;
            end = (start + 30 + number(&header, 26..28) + number(&header, 28..30))
                .saturating_add(stored_size);
        }
        follows(self.place.start, end)
            .then_some(())
            .ok_or_else(stray_data)
    }
}

/// The next record, with its file's start and stored size. Its 46 fixed bytes give the lengths of
/// the name, the extra fields and the comment.
fn record(index: &mut impl Read) -> io::Result<(Record, (u64, u64))> {
    let mut fixed = [0; 46];
    index.read_exact(&mut fixed)?;
    if !fixed.starts_with(b"PK\x01\x02") {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut texts = [28, 30, 32].map(|at| vec![0; number(&fixed, at..at + 2) as usize]);
    texts
        .iter_mut()
        .try_for_each(|text| index.read_exact(text))?;
    // The extra field 1 has, in order, each number that needs more than 32 bits.
    let mut extra = &texts[1][..];
    while extra.len() >= 4 && number(extra, 0..2) != 1 {
        extra = extra
            .get(4 + number(extra, 2..4) as usize..)
            .unwrap_or_default();
    }
    let mut wide = extra.get(4..).unwrap_or_default().chunks_exact(8);
    let [size, stored_size, start] = [24, 20, 42].map(|at| match number(&fixed, at..at + 4) {
        0xffff_ffff => wide.next().map_or(u64::MAX, |bytes| number(bytes, 0..8)),
        narrow => narrow,
    });
    let is_link = number(&fixed, 40..42) & 0o170_000 == 0o120_000;
    Ok((
        Record {
            name: plain(&texts[0]),
            size,
            is_link,
        },
        (start, stored_size),
    ))
}

pub(super) fn list(mut file: BufReader<impl Read + Seek>, each: Names<'_>) -> Result<(), Flaw> {
    let each = |record: Record| Ok(each(&record.name, !record.is_link));
    Index::find(&mut file)?.walk(&mut file, MAX_INDEX.1, each)
}

pub(super) fn read(mut file: BufReader<impl Read + Seek>, each: Each<'_>) -> Result<(), Flaw> {
    // The index says how much there is, so too much is refused before any of it is unpacked.
    let (index, mut allowance, mut count) = (Index::find(&mut file)?, UnpackBudget::default(), 0);
    index.walk(&mut file, MAX_INDEX.0, |record| {
        count += 1;
        let taken = allowance.take(record.name.trim_end_matches('/'), record.size);
        taken.map(ControlFlow::Continue)
    })?;
    let mut archive = zip::ZipArchive::new(file).map_err(damaged)?;
    // Of two files with one name, the crate shows only the last.
    if archive.len() != count || count > 0 && archive.central_directory_start() != index.place.start
    {
        return Err(damaged(
            "it holds two files of one name, or miscounts its files",
        ));
    }
    for index in 0..archive.len() {
        let mut file = archive.by_index(index).map_err(damaged)?;
        if !file.is_dir() {
            each(ArchivedFile {
                name: plain(file.name_raw()),
                size: file.size(),
                content: match file.is_file() {
                    true => ArchivedContent::Bytes(&mut file),
                    false => ArchivedContent::Special,
                },
            })?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::io::{Cursor, Write};

    fn zipped(names: &[String], is_wide: bool) -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for name in names {
            let options = zip::write::SimpleFileOptions::default().large_file(is_wide);
            zip.start_file(name, options).unwrap();
            zip.write_all(name.as_bytes()).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    fn names(bytes: &[u8]) -> Result<Vec<String>, Flaw> {
        let mut names = Vec::new();
        read(BufReader::new(Cursor::new(bytes)), &mut |file| {
            names.push(file.name);
            Ok(())
        })?;
        Ok(names)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(25), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_zip_is_read_whole_or_refused(
            files in prop::collection::btree_set("[a-z]{1,9}", 1..5),
            is_wide: bool,
            junk in "[a-zPK\x01-\x07]{1,60}",
            (at, byte) in any::<(prop::sample::Index, u8)>(),
        ) {
            let files = Vec::from_iter(files);
            let whole = zipped(&files, is_wide);
            prop_assert_eq!(&names(&whole).unwrap(), &files);
            prop_assert!(names(&whole.repeat(2)).is_err());
            for at in [0, at.index(whole.len() - 22), whole.len()] {
                let grown = [&whole[..at], junk.as_bytes(), &whole[at..]].concat();
                prop_assert!(names(&grown).is_err(), "{at}");
            }
            let mut damaged = whole.clone();
            damaged[at.index(whole.len())] = byte;
            prop_assert!(names(&damaged).ok().is_none_or(|names| names.len() == files.len()));
        }
    }
}
