//! Reads the archives in which CI systems hand out artifacts.

use super::folder::Flaw;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

#[derive(Clone, Copy)]
pub enum Kind {
    Zip,
    Tar,
    TarGz,
    /// An archive that we do not read.
    Other,
}

/// Anything in an archive but a folder.
pub struct Entry<'a> {
    pub name: String,
    pub size: u64,
    /// None for a link or a special file.
    pub content: Option<&'a mut dyn Read>,
}

type Each<'a> = &'a mut dyn FnMut(Entry<'_>) -> Result<(), Flaw>;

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
            (_, "gz" | "xz" | "zst" | "7z") => Some(Self::Other),
            _ => None,
        }
    }

    pub fn is_read(name: &Path) -> bool {
        !matches!(Self::of(name), None | Some(Self::Other))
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
            each(Entry {
                name: plain(file.name_raw()),
                size: file.size(),
                content: file.is_file().then_some(&mut file),
            })?;
        }
    }
    Ok(())
}

fn read_tar(input: impl Read, each: Each<'_>) -> Result<(), Flaw> {
    // The limits of a bundle are on its files; this one is on padding and headers too.
    let mut archive = tar::Archive::new(input.take(2 * crate::journal::limits::MAX_LANE));
    for file in archive.entries().map_err(damaged)? {
        let mut file = file.map_err(damaged)?;
        let kind = file.header().entry_type();
        if !kind.is_dir() && !kind.is_pax_global_extensions() {
            each(Entry {
                name: plain(&file.path_bytes()),
                size: file.size(),
                content: kind.is_file().then_some(&mut file),
            })?;
        }
    }
    // A tar that was cut between two files lacks its closing blocks. gzip's checksum follows those.
    match io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)? {
        0 => Err(damaged("it ends too early")),
        _ => Ok(()),
    }
}
