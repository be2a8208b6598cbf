//! A lane's scratch folders and ports.

use super::scrub::scrub;
use crate::drivers::Folders;
use crate::journal::redact::Redactor;
use crate::journal::{Fault, Paths};
use crate::suite::source::{Origin, Sources, folder_of, write_tree};
use crate::temp_folder::TempFolder;
use serde_json::Value;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::{fs, io};
use tokio::net::TcpSocket;

pub(super) struct Workspace {
    root: TempFolder,
    paths: Paths,
    pub folders: Folders,
}

/// The folders that outlive the run, as part of its evidence.
pub(super) struct Lasting {
    pub logs: PathBuf,
    pub stored_suite: PathBuf,
    pub run: Option<PathBuf>,
}

impl Workspace {
    pub fn create(
        paths: Paths,
        lasting: Option<Lasting>,
        sources: Option<&Sources>,
    ) -> Result<Self, Fault> {
        let root = TempFolder::create("proofmark-")?;
        let folders = Self::fill(root.path(), paths, lasting, sources);
        let folders =
            folders.map_err(|error| Fault::io("make a work folder in", root.path(), error))?;
        Ok(Self {
            root,
            paths,
            folders,
        })
    }

    /// The folders of an isolated scenario. They lie in the lane's, and so do its logs.
    pub fn part(&self, number: usize, logs: &str, sources: &Sources) -> Result<Folders, Fault> {
        let (root, own) = (
            self.root.path().join(number.to_string()),
            self.folders.clone(),
        );
        let lasting = Lasting {
            logs: own.logs.join(logs),
            stored_suite: own.stored_suite,
            run: own.run,
        };
        let made = fs::create_dir(&root).and_then(|()| fs::create_dir(&lasting.logs));
        made.and_then(|()| Self::fill(&root, self.paths, Some(lasting), Some(sources)))
            .map_err(|error| Fault::io("make a work folder in", &root, error))
    }

    fn fill(
        root: &Path,
        paths: Paths,
        lasting: Option<Lasting>,
        sources: Option<&Sources>,
    ) -> io::Result<Folders> {
        let folder = |name: &str| {
            let path = root.join(name);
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
        let Lasting {
            logs,
            stored_suite,
            run,
        } = match lasting {
            Some(lasting) => lasting,
            None => Lasting {
                logs: folder("logs")?,
                stored_suite: folder("stored")?,
                run: None,
            },
        };
        Ok(Folders {
            root: root.to_owned(),
            work: folder(paths.folder())?,
            home: folder("home")?,
            temp: folder("temp")?,
            private: folder("private")?,
            logs,
            suite,
            stored_suite,
            run,
        })
    }

    /// Removes the folders, or leaves them without secrets and gives the path of `work`. Those
    /// that cannot be cleaned are not kept.
    pub fn close(self, keep: bool, redactor: &Redactor) -> Result<Option<PathBuf>, Fault> {
        let is_clean = || redactor.is_empty() || scrub(self.root.path(), redactor).is_ok();
        if keep && is_clean() {
            self.root.keep();
            return Ok(Some(self.folders.work));
        }
        match self.root.remove() {
            Err(fault) if !is_clean() => Err(Fault::could_not_run(format!(
                "{fault}; it may hold a secret"
            ))),
            // A folder that stays is named when Proofmark ends.
            _ => Ok(None),
        }
    }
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
