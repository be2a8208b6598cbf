//! Reads a lane's folder as untrusted input: no links, nothing outside it, nothing without a limit.

use super::contradiction::Contradiction;
use crate::journal::json::spell;
use crate::journal::limits::{
    MAX_DOCUMENT, MAX_ENTRIES, MAX_FILE, MAX_FOLDER_DEPTH, MAX_LANE, MAX_NAME, fits_in_memory,
};
use crate::journal::{Edition, FORMAT, sha256_file, sha256_hex};
use crate::suite::user_files::is_litter;
use serde::de::DeserializeOwned;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// How much of a lane stays in memory between hashing and judging, so that it is read only once.
const KEPT: u64 = 16 << 20;

/// Why a bundle cannot be trusted.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Flaw {
    #[error("{0} is a link or a special file; a bundle holds only plain files")]
    NotPlain(String),
    #[error("{0} is larger than {mib} MiB", mib = .1 >> 20)]
    TooLarge(String, u64),
    #[error("{0} is nested more than {MAX_FOLDER_DEPTH} folders deep")]
    TooDeep(String),
    #[error("{0} holds more than {MAX_ENTRIES} files")]
    TooMany(&'static str),
    #[error("it holds a name of more than {MAX_NAME} bytes")]
    LongName,
    #[error("the name of {0} is not UTF-8")]
    NotUtf8(String),
    #[error("cannot read {0}: {1}")]
    Unreadable(String, String),
    #[error("cannot unpack {0}: {1}")]
    Unpacking(String, String),
    #[error("{0} has format {1}, and this Proofmark reads format {FORMAT}{hint}", hint = if *.1 > u64::from(FORMAT) { ": use a newer Proofmark" } else { "" })]
    Format(String, u64),
    #[error(
        "{0} is of edition {1}, and this Proofmark judges editions up to {today}: use a newer Proofmark",
        today = Edition::TODAY
    )]
    Edition(String, Edition),
    #[error("{0} is missing{hint}", hint = if .0.contains("/.") { " (an upload may have left out hidden files)" } else { "" })]
    Missing(String),
    #[error("{0} is not part of the evidence")]
    Extra(String),
    #[error("{0} names a path outside its folder: {1}")]
    Escapes(&'static str, String),
    #[error("{0} has changed: its SHA-256 is not the recorded one")]
    Changed(String),
    #[error("the signature {0}")]
    Signature(String),
    #[error("{0} gives no reason")]
    NoReason(&'static str),
    #[error("{0} is no part of a stored run that this Proofmark knows")]
    UnknownPart(String),
    #[error(transparent)]
    Contradiction(#[from] Contradiction),
}

impl Flaw {
    pub fn unreadable(name: &str, cause: impl ToString) -> Self {
        Self::Unreadable(name.to_owned(), cause.to_string())
    }
}

/// Whether a recorded path stays below the folder that it is relative to.
pub fn is_inside(path: &str) -> bool {
    let has_drive = path.as_bytes().get(1) == Some(&b':');
    !has_drive
        && path
            .split(['/', '\\'])
            .all(|part| !matches!(part, "" | "." | ".."))
}

/// A file's format and edition. They are read first, since a newer file may have any shape.
#[derive(serde::Deserialize)]
pub struct Version {
    format: u64,
    #[serde(default)]
    edition: Edition,
}

impl Version {
    pub fn check(&self, name: &str) -> Result<(), Flaw> {
        if self.format != u64::from(FORMAT) {
            return Err(Flaw::Format(name.to_owned(), self.format));
        }
        match self.edition > Edition::TODAY {
            true => Err(Flaw::Edition(name.to_owned(), self.edition)),
            false => Ok(()),
        }
    }
}

/// Parses one of our JSON files.
pub fn parse<T: DeserializeOwned>(name: &str, bytes: &[u8]) -> Result<T, Flaw> {
    let unreadable = |error| Flaw::unreadable(name, error);
    serde_json::from_slice::<Version>(bytes)
        .map_err(unreadable)?
        .check(name)?;
    if !fits_in_memory(bytes) {
        return Err(Flaw::unreadable(name, "there is not enough memory for it"));
    }
    crate::journal::json::parse_deep(bytes).map_err(unreadable)
}

fn open(path: &Path, name: &str, limit: u64) -> Result<(File, u64), Flaw> {
    let unreadable = |error| Flaw::unreadable(name, error);
    let file = File::open(path).map_err(unreadable)?;
    match file.metadata().map_err(unreadable)?.len() {
        size if size > limit => Err(Flaw::TooLarge(name.to_owned(), limit)),
        size => Ok((file, size)),
    }
}

fn read_all((mut file, size): (File, u64), name: &str) -> Result<Vec<u8>, Flaw> {
    let mut bytes = vec![0; size as usize];
    file.read_exact(&mut bytes)
        .map_err(|error| Flaw::unreadable(name, error))?;
    Ok(bytes)
}

/// Reads a file that is known to be a plain one.
pub fn read_document(dir: &Path, name: &str) -> Result<Vec<u8>, Flaw> {
    read_all(open(&dir.join(name), name, MAX_DOCUMENT)?, name)
}

#[derive(Default)]
struct Stored {
    sha256: Option<String>,
    bytes: Option<Vec<u8>>,
}

/// The plain files below a folder, by `/`-separated path. Only those can be opened.
pub struct Folder {
    dir: PathBuf,
    files: BTreeMap<String, Stored>,
    /// How many files and folders it has.
    pub entries: u64,
    /// The size of the files that have been hashed.
    pub hashed: u64,
}

impl Folder {
    pub fn list(dir: &Path) -> Result<Self, Flaw> {
        let (mut files, mut pending, mut entries) = (BTreeMap::new(), vec![(String::new(), 0)], 0);
        while let Some((prefix, depth)) = pending.pop() {
            let unreadable = |error: io::Error| Flaw::unreadable(&format!("./{prefix}"), error);
            for entry in std::fs::read_dir(dir.join(&prefix)).map_err(unreadable)? {
                let entry = entry.map_err(unreadable)?;
                let own = entry.file_name();
                let name = prefix.clone() + &spell(&own);
                entries += 1;
                match entry.file_type().map_err(unreadable)? {
                    _ if entries > MAX_ENTRIES => return Err(Flaw::TooMany("the lane")),
                    _ if own.to_str().is_none() => return Err(Flaw::NotUtf8(name)),
                    kind if kind.is_file() => drop(files.insert(name, Stored::default())),
                    kind if !kind.is_dir() => return Err(Flaw::NotPlain(name)),
                    _ if depth >= MAX_FOLDER_DEPTH => return Err(Flaw::TooDeep(name)),
                    _ => pending.push((name + "/", depth + 1)),
                }
            }
        }
        Ok(Self {
            dir: dir.to_owned(),
            files,
            entries,
            hashed: 0,
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.contains_key(name)
    }

    /// Every file but litter such as `.DS_Store`, which counts only once it has been hashed by name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let counts = |(name, stored): &(&String, &Stored)| {
            stored.sha256.is_some() || !name.split('/').any(is_litter)
        };
        self.files
            .iter()
            .filter(counts)
            .map(|(name, _)| name.as_str())
    }

    fn stored(&self, name: &str) -> Result<&Stored, Flaw> {
        self.files
            .get(name)
            .ok_or_else(|| Flaw::Missing(name.to_owned()))
    }

    pub fn digest(&mut self, name: &str) -> Result<&str, Flaw> {
        let stored = self
            .files
            .get_mut(name)
            .ok_or_else(|| Flaw::Missing(name.to_owned()))?;
        if stored.sha256.is_none() {
            let path = self.dir.join(name);
            let (file, size) = open(&path, name, MAX_FILE)?;
            self.hashed += size;
            stored.sha256 = Some(match self.hashed {
                ..=KEPT => sha256_hex(stored.bytes.insert(read_all((file, size), name)?)),
                total if total > MAX_LANE => {
                    return Err(Flaw::TooLarge("the lane".to_owned(), MAX_LANE));
                }
                _ => sha256_file(&path).map_err(|error| Flaw::unreadable(name, error))?,
            });
        }
        Ok(stored.sha256.as_deref().unwrap_or_default())
    }

    pub fn bytes(&self, name: &str) -> Result<Cow<'_, [u8]>, Flaw> {
        match &self.stored(name)?.bytes {
            Some(bytes) => Ok(Cow::Borrowed(bytes)),
            None => read_document(&self.dir, name).map(Cow::Owned),
        }
    }

    pub fn reader(&self, name: &str) -> Result<Box<dyn BufRead + '_>, Flaw> {
        Ok(match &self.stored(name)?.bytes {
            Some(bytes) => Box::new(bytes.as_slice()),
            None => Box::new(BufReader::new(
                open(&self.dir.join(name), name, MAX_FILE)?.0,
            )),
        })
    }

    /// Every file, litter included.
    pub fn all_names(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// The last `limit` bytes of a file, and how many come before them.
    pub fn tail(&self, name: &str, limit: u64) -> Result<(Vec<u8>, u64), Flaw> {
        self.stored(name)?;
        let (mut file, size) = open(&self.dir.join(name), name, MAX_FILE)?;
        let skipped = size.saturating_sub(limit);
        io::Seek::seek(&mut file, io::SeekFrom::Start(skipped))
            .map_err(|error| Flaw::unreadable(name, error))?;
        Ok((read_all((file, size - skipped), name)?, skipped))
    }
}
