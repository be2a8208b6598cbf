//! Names the entries in which two archives differ: zip and jar, tar, tar.gz, and `ar` libraries.

use crate::journal::sha256_stream;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Cursor, Read};

const NAMED: usize = 8;
/// How much of a compressed tar is unpacked.
const UNPACKED: u64 = 512 << 20;

struct PackedFile {
    name: String,
    content: String,
    time: String,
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

fn entries(bytes: &[u8]) -> Option<Vec<PackedFile>> {
    let entries = match bytes {
        [b'P', b'K', ..] => of_zip(bytes),
        [b'!', b'<', b'a', b'r', b'c', b'h', b'>', ..] => of_ar(bytes),
        [0x1f, 0x8b, ..] => of_tar(flate2::read::GzDecoder::new(bytes).take(UNPACKED)),
        _ => of_tar(bytes),
    };
    entries.filter(|entries| !entries.is_empty())
}

/// By the checksums in its index, so that no method of compression need be known.
fn of_zip(bytes: &[u8]) -> Option<Vec<PackedFile>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).ok()?;
    let count = archive.len();
    let entry = |index| {
        let file = archive.by_index_raw(index).ok()?;
        Some(PackedFile {
            name: String::from_utf8_lossy(file.name_raw()).into_owned(),
            content: format!("{} {}", file.crc32(), file.size()),
            time: format!("{:?}", file.last_modified()),
        })
    };
    (0..count).map(entry).collect()
}

fn of_tar(input: impl Read) -> Option<Vec<PackedFile>> {
    let mut archive = tar::Archive::new(input);
    let entries = archive.entries().ok()?.map(|file| {
        let file = file.ok()?;
        Some(PackedFile {
            name: String::from_utf8_lossy(&file.path_bytes()).into_owned(),
            time: file.header().mtime().ok()?.to_string(),
            content: sha256_stream(file).ok()?,
        })
    });
    entries.collect()
}

fn of_ar(bytes: &[u8]) -> Option<Vec<PackedFile>> {
    let (mut archive, mut entries) = (ar::Archive::new(bytes), Vec::new());
    while let Some(file) = archive.next_entry() {
        let file = file.ok()?;
        entries.push(PackedFile {
            name: String::from_utf8_lossy(file.header().identifier()).into_owned(),
            time: file.header().mtime().to_string(),
            content: sha256_stream(file).ok()?,
        });
    }
    Some(entries)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::io::Write;

    /// The same files as a zip, a tar, a tar.gz and an `ar` library.
    fn packed(files: &[(&str, &str)]) -> [Vec<u8>; 4] {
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
