//! Writes untrusted files into a folder of our own, within the limits of a bundle.

use crate::bundle::folder::{Flaw, is_inside};
use crate::journal::limits::{
    MAX_ENTRIES, MAX_FILE, MAX_FOLDER_DEPTH, MAX_LANE, MAX_NAME, MAX_NAMES,
};
use crate::temp_folder::unless_abandoned;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;

/// How much has been unpacked of one stored run, or of one archive and those inside it.
#[derive(Default)]
pub struct UnpackBudget {
    entries: u64,
    bytes: u64,
    names: u64,
}

impl UnpackBudget {
    /// Counts a file or folder against the limits.
    pub fn take(&mut self, name: &str, size: u64) -> Result<(), Flaw> {
        self.entries += 1;
        self.bytes = self.bytes.saturating_add(size);
        self.names += name.len() as u64;
        match () {
            () if name.len() > MAX_NAME => Err(Flaw::LongName),
            () if self.names > MAX_NAMES => Err(Flaw::TooLarge(
                "the list of its names".to_owned(),
                MAX_NAMES,
            )),
            () if self.entries > MAX_ENTRIES => Err(Flaw::TooMany("it")),
            () if size > MAX_FILE => Err(Flaw::TooLarge(name.to_owned(), MAX_FILE)),
            () if self.bytes > MAX_LANE => Err(Flaw::TooLarge("all of it".to_owned(), MAX_LANE)),
            () if name.matches('/').count() > MAX_FOLDER_DEPTH => {
                Err(Flaw::TooDeep(name.to_owned()))
            }
            () => Ok(()),
        }
    }
}

/// It makes plain files and folders only, so no path can lead through a link.
pub struct Unpacker<'a> {
    root: PathBuf,
    folders: HashSet<String>,
    pub allowance: &'a mut UnpackBudget,
}

impl<'a> Unpacker<'a> {
    /// `root` is an empty folder.
    pub fn new(root: PathBuf, allowance: &'a mut UnpackBudget) -> Self {
        Self {
            root,
            folders: HashSet::new(),
            allowance,
        }
    }

    pub fn file(&mut self, name: &str, size: u64, content: &mut dyn Read) -> Result<(), Flaw> {
        self.allowance.take(name, size)?;
        if !is_inside(name) {
            return Err(Flaw::Escapes("it", name.to_owned()));
        }
        let unable = unable(name);
        for (end, _) in name.match_indices('/') {
            let folder = &name[..end];
            // A search passes over such a folder, and `store get` must not plant a repository.
            if folder
                .rsplit('/')
                .next()
                .is_some_and(|own| own.eq_ignore_ascii_case(".git"))
            {
                return io::copy(&mut content.take(size), &mut io::sink())
                    .map(drop)
                    .map_err(unable);
            }
            if self.folders.insert(folder.to_owned()) {
                self.allowance.take(folder, 0)?;
                unless_abandoned(|| fs::create_dir_all(self.root.join(folder))).map_err(unable)?;
            }
        }
        // A second file of one name would hide the first.
        let file = unless_abandoned(|| File::create_new(self.root.join(name))).map_err(unable)?;
        copy(content, size, file).map_err(unable)
    }

    /// Makes a copy of a file that [`Self::file`] has made. It counts against the limits as any other.
    pub fn duplicate(&mut self, name: &str, original: &str) -> Result<(), Flaw> {
        let path = self.root.join(original);
        if !is_inside(original) || !path.is_file() {
            return Err(Flaw::NotPlain(name.to_owned()));
        }
        let mut file = File::open(path).map_err(unable(name))?;
        let size = file.metadata().map_err(unable(name))?.len();
        self.file(name, size, &mut file)
    }

    /// Adds to the end of a file that [`Self::file`] has made.
    pub fn append(&mut self, name: &str, size: u64, content: &mut dyn Read) -> Result<(), Flaw> {
        self.allowance.take(name, size)?;
        let file = File::options()
            .append(true)
            .open(self.root.join(name))
            .map_err(unable(name))?;
        if file.metadata().map_err(unable(name))?.len() + size > MAX_FILE {
            return Err(Flaw::TooLarge(name.to_owned(), MAX_FILE));
        }
        copy(content, size, file).map_err(unable(name))
    }
}

fn unable(name: &str) -> impl Fn(io::Error) -> Flaw + Copy {
    move |error| Flaw::Unpacking(name.to_owned(), error.to_string())
}

/// Reads one byte past the stated size. That exposes a wrong size, and makes an archive verify its
/// checksum.
fn copy(content: &mut dyn Read, size: u64, mut file: File) -> io::Result<()> {
    match io::copy(&mut content.take(size + 1), &mut file)? == size {
        true => Ok(()),
        false => Err(io::Error::other("it does not have its stated size")),
    }
}
