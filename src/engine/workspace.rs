//! A lane's scratch folders and ports.

use crate::drivers::Folders;
use crate::journal::Fault;
use crate::journal::redact::Redactor;
use crate::suite::source::{Origin, Sources, folder_of, write_tree};
use crate::suite::user_files::walk_cause;
use serde_json::Value;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::{fs, io};
use tokio::net::TcpSocket;

/// We write nothing larger than this ourselves.
const LARGEST_SCRUBBED: u64 = 64 << 20;

/// How awkward the path of `work` is.
#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub enum Paths {
    #[default]
    Spaces,
    /// Spaces, accents and Chinese characters
    Unicode,
    /// Spaces and characters that mean something to a shell
    Symbols,
}

pub(super) struct Workspace {
    root: tempfile::TempDir,
    pub folders: Folders,
}

/// The folders that outlive the run, as part of its evidence.
pub(super) struct Lasting {
    pub logs: PathBuf,
    pub stored_suite: PathBuf,
}

impl Workspace {
    pub fn create(
        paths: Paths,
        lasting: Option<Lasting>,
        sources: Option<&Sources>,
    ) -> Result<Self, Fault> {
        let temp = std::env::temp_dir();
        Self::create_in(&temp, paths, lasting, sources)
            .map_err(|error| Fault::io("make a work folder in", &temp, error))
    }

    fn create_in(
        temp: &Path,
        paths: Paths,
        lasting: Option<Lasting>,
        sources: Option<&Sources>,
    ) -> io::Result<Self> {
        // Programs report their working directory with links resolved, and suites compare the two.
        let temp = if cfg!(windows) {
            std::path::absolute(temp)?
        } else {
            temp.canonicalize()?
        };
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let root = builder.prefix("proofmark-").tempdir_in(temp)?;
        let folder = |name: &str| {
            let path = root.path().join(name);
            fs::create_dir(&path).map(|()| path)
        };
        let suite = match sources.map(|sources| (&sources.origin, sources)) {
            Some((Origin::Disk(dir), _)) => dir.clone(),
            Some((Origin::Memory(..), sources)) => {
                let (copy, (files, main)) = (folder("suite")?, sources.tree());
                write_tree(&files, &copy)?;
                copy.join(folder_of(&main))
            }
            None => std::env::current_dir()?,
        };
        let work = match paths {
            Paths::Spaces => "work folder",
            Paths::Unicode => "work földer 工作",
            Paths::Symbols => "work (a&b) $x %y% 'z' #1+[2]",
        };
        let Lasting { logs, stored_suite } = match lasting {
            Some(lasting) => lasting,
            None => Lasting {
                logs: folder("logs")?,
                stored_suite: folder("stored")?,
            },
        };
        let folders = Folders {
            work: folder(work)?,
            home: folder("home")?,
            temp: folder("temp")?,
            private: folder("private")?,
            logs,
            suite,
            stored_suite,
        };
        Ok(Self { root, folders })
    }

    /// Leaves the folders in place, without secrets, and gives the path of `work`.
    pub fn keep(self, redactor: &Redactor) -> Option<PathBuf> {
        // If they cannot be cleaned, they are removed.
        if !redactor.is_empty() {
            scrub(self.root.path(), redactor).ok()?;
        }
        let _ = self.root.keep();
        Some(self.folders.work)
    }
}

pub(super) fn scrub(root: &Path, redactor: &Redactor) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(root) {
        let entry = entry.map_err(walk_cause)?;
        let path = entry.path();
        if entry.file_type().is_file() && fs::metadata(path)?.len() <= LARGEST_SCRUBBED {
            let bytes = fs::read(path)?;
            if redactor.finds(&bytes) {
                // A new file, since the old one may be a hard link to something of the user's.
                fs::remove_file(path)?;
                fs::write(path, redactor.bytes(&bytes))?;
            }
        }
    }
    Ok(())
}

/// Free ports, each held until the step that first uses it, so that nobody else is given it.
#[derive(Default)]
pub(super) struct Ports(RefCell<Vec<(String, TcpSocket)>>);

impl Ports {
    /// Gives `ports` as expressions read it.
    pub fn reserve(&self, names: &BTreeSet<String>) -> Result<Value, Fault> {
        let reserve = |name: &String| {
            let socket = TcpSocket::new_v4()?;
            socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
            let port = socket.local_addr()?.port();
            self.0.borrow_mut().push((port.to_string(), socket));
            Ok((name.clone(), Value::from(port)))
        };
        let ports: io::Result<Value> = names.iter().map(reserve).collect();
        ports.map_err(|error| Fault::could_not_run(format!("no free port on loopback: {error}")))
    }

    pub fn release_for(&self, request: &Value) {
        let mut held = self.0.borrow_mut();
        if !held.is_empty() {
            let text = request.to_string();
            held.retain(|(port, _)| !text.contains(port));
        }
    }
}
