//! Reads zip and jar, tar, gzip and `ar` libraries, and names the entries in which two differ.

use super::masks::{LARGEST, spell};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read};

const NAMED: usize = 8;

pub(super) struct PackedFile {
    pub name: String,
    pub content: Vec<u8>,
    /// Its type, its mode, and where it leads if it is a link.
    pub header: String,
    /// Starts with the day, as in `2027-01-02`.
    pub time: String,
}

/// None unless both are archives that can be read to their ends.
pub(super) fn difference(expected: &[u8], actual: &[u8]) -> Option<String> {
    let (expected, actual) = (entries(expected)?, entries(actual)?);
    let by_name =
        |entries| BTreeMap::from_iter(<[PackedFile]>::iter(entries).map(|e| (&e.name, e)));
    let (old, new) = (by_name(&expected), by_name(&actual));
    let names = BTreeSet::from_iter(old.keys().chain(new.keys()));
    let change = |name: &&String| match (old.get(name), new.get(name)) {
        (None, _) => Some((0, "is there, and should not be")),
        (_, None) => Some((0, "is missing")),
        (Some(old), Some(new)) if old.content != new.content => Some((0, "has other bytes")),
        (Some(old), Some(new)) => (old.time != new.time).then_some((1, "has another time")),
    };
    let mut changes = Vec::from_iter(names.iter().filter_map(|name| Some((change(name)?, name))));
    changes.sort_by_key(|((rank, _), _)| *rank);
    if changes.is_empty() {
        return Some("has the same entries, in another order or with other headers".to_owned());
    }
    let named = (changes.iter().take(NAMED)).map(|((_, how), name)| format!("\n  {name} {how}"));
    let more = (changes.len() > NAMED).then(|| format!("\n  and {} more", changes.len() - NAMED));
    let listed = String::from_iter(named.chain(more));
    Some(format!("differs in these entries:{listed}"))
}

/// None unless it is an archive that can be read to its end, within the limit.
pub(super) fn entries(bytes: &[u8]) -> Option<Vec<PackedFile>> {
    let entries = match bytes {
        [b'P', b'K', ..] => of_zip(bytes),
        [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..] => of_ar(bytes),
        [0x1f, 0x8b, ..] => of_gzip(bytes),
        _ => of_tar(bytes),
    };
    entries.filter(|entries| !entries.is_empty())
}

/// Reads an entry, and takes its size from `room`.
fn unpack(entry: impl Read, room: &mut u64) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    let size = entry.take(*room + 1).read_to_end(&mut content).ok()?;
    *room = room.checked_sub(size as u64)?;
    Some(content)
}

/// An entry with an unknown method of compression is taken as it is stored.
fn of_zip(bytes: &[u8]) -> Option<Vec<PackedFile>> {
    let (mut archive, mut room) = (zip::ZipArchive::new(Cursor::new(bytes)).ok()?, LARGEST);
    let count = archive.len();
    let entry = |index| {
        let unpacked = archive
            .by_index(index)
            .ok()
            .map(|file| unpack(file, &mut room));
        let file = archive.by_index_raw(index).ok()?;
        Some(PackedFile {
            name: String::from_utf8_lossy(file.name_raw()).into_owned(),
            header: format!("{:?}", file.unix_mode()),
            time: file
                .last_modified()
                .map(|time| time.to_string())
                .unwrap_or_default(),
            content: unpacked.unwrap_or_else(|| unpack(file, &mut room))?,
        })
    };
    (0..count).map(entry).collect()
}

/// The entries of a tar within, or else one for the content. The last one has gzip's own time.
fn of_gzip(bytes: &[u8]) -> Option<Vec<PackedFile>> {
    let (mut input, mut room) = (flate2::read::MultiGzDecoder::new(bytes), LARGEST);
    let time = spell(input.header()?.mtime().into());
    let content = unpack(&mut input, &mut room)?;
    let (mut entries, name, content) = match of_tar(&content).filter(|tar| !tar.is_empty()) {
        Some(entries) => (entries, "the gzip header", Vec::new()),
        None => (Vec::new(), "the compressed file", content),
    };
    entries.push(PackedFile {
        name: name.to_owned(),
        header: String::new(),
        time,
        content,
    });
    Some(entries)
}

fn of_tar(bytes: &[u8]) -> Option<Vec<PackedFile>> {
    let (mut archive, mut room) = (tar::Archive::new(bytes), LARGEST);
    let entries = archive.entries().ok()?.map(|file| {
        let file = file.ok()?;
        let (kind, mode) = (file.header().entry_type(), file.header().mode().ok());
        Some(PackedFile {
            name: String::from_utf8_lossy(&file.path_bytes()).into_owned(),
            header: format!("{kind:?} {mode:?} {:?}", file.link_name_bytes()),
            time: spell(file.header().mtime().ok()?),
            content: unpack(file, &mut room)?,
        })
    });
    entries.collect()
}

fn of_ar(bytes: &[u8]) -> Option<Vec<PackedFile>> {
    let (mut archive, mut entries, mut room) = (ar::Archive::new(bytes), Vec::new(), LARGEST);
    while let Some(file) = archive.next_entry() {
        let file = file.ok()?;
        entries.push(PackedFile {
            name: String::from_utf8_lossy(file.header().identifier()).into_owned(),
            header: file.header().mode().to_string(),
            time: spell(file.header().mtime()),
            content: unpack(file, &mut room)?,
        });
    }
    Some(entries)
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::io::Write;

    /// The same files as a zip, a tar, a tar.gz and an `ar` library.
    pub fn packed(files: &[(&str, &str)]) -> [Vec<u8>; 4] {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let (mut tar, mut ar) = (tar::Builder::new(Vec::new()), ar::Builder::new(Vec::new()));
        for (name, text) in files {
            let (bytes, size) = (text.as_bytes(), text.len() as u64);
            zip.start_file(*name, zip::write::SimpleFileOptions::default())
                .unwrap();
            zip.write_all(bytes).unwrap();
            let mut header = tar::Header::new_gnu();
            header.set_size(size);
            header.set_mtime(0);
            tar.append_data(&mut header, name, bytes).unwrap();
            ar.append(&ar::Header::new((*name).into(), size), bytes)
                .unwrap();
        }
        let tar = tar.into_inner().unwrap();
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&tar).unwrap();
        let zip = zip.finish().unwrap().into_inner();
        [zip, tar, gzip.finish().unwrap(), ar.into_inner().unwrap()]
    }

    #[test]
    fn each_kind_of_archive_names_the_entries_that_differ() {
        let old = packed(&[
            ("same.o", "1"),
            ("edited-with-a-long-name.o", "1"),
            ("lost.o", "1"),
        ]);
        let new = packed(&[
            ("same.o", "1"),
            ("edited-with-a-long-name.o", "2"),
            ("stale.o", "1"),
        ]);
        for (old, new) in old.iter().zip(&new) {
            assert_eq!(
                difference(old, new).unwrap(),
                "differs in these entries:\n  edited-with-a-long-name.o has other bytes\n  \
                 lost.o is missing\n  stale.o is there, and should not be"
            );
        }
        assert_eq!(difference(b"plain text", b"other text"), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), cases: 2000, ..Default::default() })]

        #[test]
        fn a_damaged_archive_is_explained_or_left_to_the_bytes(
            kind in 0..4_usize,
            damage in prop::collection::vec((0..200_usize, prop::sample::select(b"\0 /#19\xff".to_vec())), 1..4),
        ) {
            let whole = &packed(&[("a.o", "1"), ("a-rather-long-name.o", "22")])[kind];
            let mut damaged = whole.clone();
            for (at, byte) in damage {
                damaged[at % whole.len()] = byte;
            }
            let said = difference(whole, &damaged);
            prop_assert!(said.is_none_or(|said| said.contains("entries")));
        }
    }
}
