//! Reads the archives in which CI systems hand out artifacts.

mod kinds;
mod tars;
mod zips;

pub use kinds::{ArchiveKind, is_a_package, is_a_program};

use crate::bundle::folder::Flaw;
use std::fs::File;
use std::io::{BufReader, Read};
use std::ops::ControlFlow;
use std::path::Path;

/// Anything in an archive but a folder.
pub struct ArchivedFile<'a> {
    pub name: String,
    pub size: u64,
    pub content: ArchivedContent<'a>,
}

pub enum ArchivedContent<'a> {
    Bytes(&'a mut dyn Read),
    /// A tar's hard link to the earlier file of this name.
    SameAs(String),
    /// A symbolic link or a special file.
    Special,
}

type Each<'a> = &'a mut dyn FnMut(ArchivedFile<'_>) -> Result<(), Flaw>;

/// A callback for each name, and whether it belongs to a plain file.
type Names<'a> = &'a mut dyn FnMut(&str, bool) -> ControlFlow<()>;

fn damaged(cause: impl ToString) -> Flaw {
    Flaw::unreadable("the archive", cause)
}

/// `tar -C runs .` begins each name with `./`, and PowerShell writes backslashes.
fn plain(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name).replace('\\', "/");
    name.trim_start_matches("./").to_owned()
}

impl ArchiveKind {
    /// Lists the names without unpacking, so a bundle's limits do not apply. It works for an encrypted
    /// zip too.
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

    /// Whether one of its readable files starts with the magic bytes of an archive.
    pub fn holds_an_archive(self, path: &Path) -> bool {
        let mut is_found = false;
        let _ = self.read(path, &mut |file| {
            if let ArchivedContent::Bytes(bytes) = file.content {
                let name = Path::new(&file.name);
                is_found = !is_a_package(name) && Self::of(name, bytes).is_some();
            }
            match is_found {
                true => Err(damaged("the rest is not needed")),
                false => Ok(()),
            }
        });
        is_found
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
