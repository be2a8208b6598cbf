//! Reads the archives in which CI systems hand out artifacts.

use super::folder::Flaw;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

/// More than any tar adds to fill its last record.
const MAX_PADDING: u64 = 4 << 20;

#[derive(Clone, Copy)]
pub enum Kind {
    Zip,
    Tar,
    TarGz,
    /// An archive that we do not read.
    Other,
}

/// Anything in an archive but a folder.
pub struct ArchivedFile<'a> {
    pub name: String,
    pub size: u64,
    /// None for a link or a special file.
    pub content: Option<&'a mut dyn Read>,
}

type Each<'a> = &'a mut dyn FnMut(ArchivedFile<'_>) -> Result<(), Flaw>;

fn damaged(cause: impl ToString) -> Flaw {
    Flaw::unreadable("the archive", cause)
}

/// `tar -C runs .` begins each name with `./`, and PowerShell writes backslashes.
fn plain(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name).replace('\\', "/");
    name.trim_start_matches("./").to_owned()
}

impl Kind {
    pub fn of(name: &Path) -> Option<Self> {
        let name = name.to_string_lossy().to_lowercase();
        match name.rsplit_once('.')? {
            (_, "zip") => Some(Self::Zip),
            (_, "tar") => Some(Self::Tar),
            (_, "tgz") => Some(Self::TarGz),
            (stem, "gz") if stem.ends_with(".tar") => Some(Self::TarGz),
            (_, "gz" | "bz2" | "tbz2" | "xz" | "txz" | "zst" | "tzst" | "7z" | "rar") => {
                Some(Self::Other)
            }
            _ => None,
        }
    }

    pub fn is_read(name: &Path) -> bool {
        !matches!(Self::of(name), None | Some(Self::Other))
    }

    /// The same for names alone, which a zip gives even if it is encrypted.
    pub fn list(self, path: &Path, mut each: impl FnMut(&str, bool)) -> Result<(), Flaw> {
        let Self::Zip = self else {
            return self.read(path, &mut |entry| {
                each(&entry.name, entry.content.is_some());
                Ok(())
            });
        };
        let file = BufReader::new(File::open(path).map_err(damaged)?);
        let mut archive = zip::ZipArchive::new(file).map_err(damaged)?;
        for index in 0..archive.len() {
            let file = archive.by_index_raw(index).map_err(damaged)?;
            each(&plain(file.name_raw()), !file.is_symlink());
        }
        Ok(())
    }

    pub fn read(self, path: &Path, each: Each<'_>) -> Result<(), Flaw> {
        let file = BufReader::new(File::open(path).map_err(damaged)?);
        match self {
            Self::Zip => read_zip(file, each),
            Self::Tar => read_tar(file, each),
            Self::TarGz => read_tar(flate2::bufread::MultiGzDecoder::new(file), each),
            Self::Other => Err(damaged("only zip, tar and tar.gz are read")),
        }
    }
}

fn read_zip(file: BufReader<File>, each: Each<'_>) -> Result<(), Flaw> {
    let mut archive = zip::ZipArchive::new(file).map_err(damaged)?;
    for index in 0..archive.len() {
        let mut file = archive.by_index(index).map_err(damaged)?;
        if !file.is_dir() {
            each(ArchivedFile {
                name: plain(file.name_raw()),
                size: file.size(),
                content: file.is_file().then_some(&mut file),
            })?;
        }
    }
    // Of two files with one name, the crate shows only the last.
    let (shown, index) = (archive.len(), archive.central_directory_start());
    match count_in_index(archive.into_inner(), index).map_err(damaged)? == shown {
        true => Ok(()),
        false => Err(damaged("it holds two files of one name")),
    }
}

/// Each record of a zip's index has 46 fixed bytes, which give the lengths of the three texts after them.
fn count_in_index(mut file: BufReader<File>, start: u64) -> io::Result<usize> {
    file.seek(SeekFrom::Start(start))?;
    let (mut record, mut count) = ([0; 46], 0);
    while file.read_exact(&mut record).is_ok() && record.starts_with(b"PK\x01\x02") {
        let lengths =
            [28, 30, 32].map(|at| i64::from(u16::from_le_bytes([record[at], record[at + 1]])));
        file.seek_relative(lengths.iter().sum())?;
        count += 1;
    }
    Ok(count)
}

fn read_tar(input: impl Read, each: Each<'_>) -> Result<(), Flaw> {
    // The limits of a bundle are on its files; this one is on padding and headers too.
    let mut archive = tar::Archive::new(input.take(2 * crate::journal::limits::MAX_LANE));
    for file in archive.entries().map_err(damaged)? {
        let mut file = file.map_err(damaged)?;
        let kind = file.header().entry_type();
        if !kind.is_dir() && !kind.is_pax_global_extensions() {
            each(ArchivedFile {
                name: plain(&file.path_bytes()),
                size: file.size(),
                content: kind.is_file().then_some(&mut file),
            })?;
        }
    }
    // A tar that was cut between two files lacks its closing blocks. gzip's checksum follows those.
    let mut rest = Vec::new();
    archive
        .into_inner()
        .take(MAX_PADDING)
        .read_to_end(&mut rest)
        .map_err(damaged)?;
    match rest.len() as u64 {
        0 => Err(damaged("it ends too early")),
        ..MAX_PADDING if rest.iter().all(|byte| *byte == 0) => Ok(()),
        _ => Err(damaged(
            "it goes on after its end, as two archives in one file do",
        )),
    }
}
