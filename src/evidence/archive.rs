//! Reads the archives in which CI systems hand out artifacts.

mod tars;
mod zips;

use super::folder::Flaw;
use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::ControlFlow;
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
pub struct ArchivedFile<'a> {
    pub name: String,
    pub size: u64,
    /// None for a link or a special file.
    pub content: Option<&'a mut dyn Read>,
}

type Each<'a> = &'a mut dyn FnMut(ArchivedFile<'_>) -> Result<(), Flaw>;

/// Is given each name, and whether that is a plain file's.
type Names<'a> = &'a mut dyn FnMut(&str, bool) -> ControlFlow<()>;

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

    /// Whether it is a program with an archive behind it, as a release may be and an artifact is not.
    pub fn is_a_program(path: &Path) -> bool {
        let mut start = [0; 4];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        read.is_ok() && matches!(&start, [b'#', b'!', ..] | [b'M', b'Z', ..] | b"\x7fELF")
    }

    /// Gives names alone, which a zip does even if it is encrypted. It need not keep a bundle's limits.
    pub fn list(self, path: &Path, each: Names<'_>) -> Result<(), Flaw> {
        match self {
            Self::Zip => zips::list(open(path)?, each),
            _ => tars::list(self.tar(path)?, each),
        }
    }

    pub fn read(self, path: &Path, each: Each<'_>) -> Result<(), Flaw> {
        match self {
            Self::Zip => zips::read(open(path)?, each),
            _ => tars::read(self.tar(path)?, each),
        }
    }

    fn tar(self, path: &Path) -> Result<Box<dyn Read>, Flaw> {
        match self {
            Self::Tar => Ok(Box::new(open(path)?)),
            Self::TarGz => Ok(Box::new(flate2::bufread::MultiGzDecoder::new(open(path)?))),
            _ => Err(damaged("only zip, tar and tar.gz are read")),
        }
    }
}

fn open(path: &Path) -> Result<BufReader<File>, Flaw> {
    File::open(path).map(BufReader::new).map_err(damaged)
}

/// Nothing would unpack those bytes, so they could hide a run.
fn folder_with_content() -> Flaw {
    damaged("one of its folders has the content of a file")
}
