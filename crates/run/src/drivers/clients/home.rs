//! A client's private home. It lies in the system's temporary folder, away from the user's projects,
//! and is always removed, because its configuration holds the server's headers.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::drivers::disk::make_parent;
use crate::drivers::{Host, file_error as error};
use crate::journal::Fault;
use crate::temp_folder::remove_tree;

/// Each variable by which a program finds the user's files, and its folder within the home.
const FOLDERS: [(&str, &str); 12] = [
    ("HOME", ""),
    ("USERPROFILE", ""),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
    ("APPDATA", "AppData/Roaming"),
    ("LOCALAPPDATA", "AppData/Local"),
    ("TMPDIR", "tmp"),
    ("TEMP", "tmp"),
    ("TMP", "tmp"),
    ("PWD", PROJECT),
];
const PROJECT: &str = "project";

pub struct Home(PathBuf);

/// Frees the space early. The host removes it again once nothing runs, and reports a failure.
impl Drop for Home {
    fn drop(&mut self) {
        let _ = remove_tree(&self.0);
    }
}

impl Home {
    pub fn create(host: &Host) -> Result<Self, Fault> {
        let home = Self(host.temp_folder("proofmark-client-")?);
        // Clients look for instructions and settings in every folder up to a repository's root, so
        // the working folder is an empty repository.
        let repository = ["project/.git/objects", "project/.git/refs"];
        for folder in FOLDERS.map(|(_, folder)| folder).iter().chain(&repository) {
            let path = home.path(folder);
            fs::create_dir_all(&path).map_err(error::io("create", &path))?;
        }
        home.write("project/.git/HEAD", "ref: refs/heads/main\n")?;
        Ok(home)
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.join(relative).components().collect()
    }

    pub fn text(&self, relative: &str) -> String {
        self.path(relative).to_string_lossy().into_owned()
    }

    /// Where the client starts.
    pub fn project(&self) -> PathBuf {
        self.path(PROJECT)
    }

    pub fn env(&self) -> BTreeMap<String, String> {
        (FOLDERS.map(|(name, folder)| (name.to_owned(), self.text(folder)))).into()
    }

    pub fn write(&self, relative: &str, text: &str) -> Result<(), Fault> {
        let path = self.path(relative);
        let written = make_parent(&path).and_then(|()| fs::write(&path, text));
        written.map_err(error::io("write", &path))
    }
}
