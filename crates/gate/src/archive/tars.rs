//! Reads a tar as a stream, to its very end.

use super::{ArchivedContent, ArchivedFile, Each, Names, damaged, folder_with_content, plain};
use crate::bundle::folder::Flaw;
use crate::journal::limits::MAX_LANE;
use crate::unpack::UnpackBudget;
use std::cell::Cell;
use std::io::{self, Read};
use std::ops::ControlFlow;

/// The limits of a bundle are on its files; this one is on padding and headers too.
const MAX_TAR: u64 = 2 * MAX_LANE;
/// The long name and the pax records of one file, which the crate holds in memory; and those of all.
const MAX_HEADERS: (u64, u64) = (1 << 20, 512 << 20);
/// More than any tar adds to fill its last record.
const MAX_PADDING: u64 = 4 << 20;

/// Counts what is read, and refuses to go past a mark.
#[derive(Default)]
struct Meter {
    read: Cell<u64>,
    mark: Cell<u64>,
}

impl Meter {
    fn allow(&self, more: u64) {
        self.mark.set(self.read.get().saturating_add(more));
    }
}

struct Metered<'a, R>(R, &'a Meter);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(input, Meter { read, mark }) = self;
        if read.get() > mark.get() {
            let most = MAX_HEADERS.0 >> 20;
            return Err(io::Error::other(format!(
                "the name and headers of one file take more than {most} MiB"
            )));
        }
        let count = input.read(buffer)?;
        read.update(|read| read + count as u64);
        Ok(count)
    }
}

/// `each` gets the folders too, with names that end in `/`.
fn walk(
    input: impl Read,
    mut each: impl FnMut(ArchivedFile<'_>) -> Result<ControlFlow<()>, Flaw>,
) -> Result<(), Flaw> {
    let (meter, mut contents) = (Meter::default(), 0);
    let mut archive = tar::Archive::new(Metered(input, &meter));
    meter.allow(MAX_HEADERS.0);
    for file in archive.entries().map_err(damaged)? {
        let mut file = file.map_err(damaged)?;
        let (kind, size, mut name) = (
            file.header().entry_type(),
            file.size(),
            plain(&file.path_bytes()),
        );
        if meter.read.get().saturating_sub(contents) > MAX_HEADERS.1 {
            return Err(Flaw::TooLarge(
                "the list of its headers".to_owned(),
                MAX_HEADERS.1,
            ));
        }
        if !kind.is_pax_global_extensions() {
            meter.allow(size.saturating_add(MAX_HEADERS.0));
            name.extend((kind.is_dir() && !name.ends_with('/')).then_some('/'));
            let content = match file.link_name_bytes().map(|target| plain(&target)) {
                _ if kind.is_file() || kind.is_dir() => ArchivedContent::Bytes(&mut file),
                Some(target) if kind.is_hard_link() && size == 0 => ArchivedContent::SameAs(target),
                _ => ArchivedContent::Special,
            };
            if each(ArchivedFile {
                name,
                size,
                content,
            })?
            .is_break()
            {
                return Ok(());
            }
            contents = contents.saturating_add(size);
        }
        if contents > MAX_TAR {
            return Err(Flaw::TooLarge("all of it".to_owned(), MAX_TAR));
        }
        io::copy(&mut file, &mut io::sink()).map_err(damaged)?;
        meter.allow(MAX_HEADERS.0);
    }
    // A tar that was cut between two files lacks its closing blocks. gzip's checksum follows those.
    let mut rest = Vec::new();
    let read = archive
        .into_inner()
        .0
        .take(MAX_PADDING)
        .read_to_end(&mut rest);
    match read.map_err(damaged)? as u64 {
        0 => Err(damaged("it ends too early")),
        ..MAX_PADDING if rest.iter().all(|byte| *byte == 0) => Ok(()),
        _ => Err(damaged(
            "it goes on after its end, as two archives in one file do",
        )),
    }
}

pub(super) fn list(input: impl Read, each: Names<'_>) -> Result<(), Flaw> {
    walk(input, |file| {
        match file.name.ends_with('/') && file.size > 0 {
            true => Err(folder_with_content()),
            false => Ok(each(
                &file.name,
                !matches!(file.content, ArchivedContent::Special),
            )),
        }
    })
}

pub(super) fn read(input: impl Read, each: Each<'_>) -> Result<(), Flaw> {
    let mut folders = UnpackBudget::default();
    walk(input, |file| {
        match (file.name.strip_suffix('/'), file.size) {
            (Some(name), 0) if matches!(file.content, ArchivedContent::Bytes(_)) => {
                folders.take(name, 0)
            }
            (Some(_), 1..) => Err(folder_with_content()),
            _ => each(file),
        }
        .map(ControlFlow::Continue)
    })
}
