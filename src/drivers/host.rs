//! What every driver of a lane shares: its surroundings, its processes and its HTTP client.

use super::disk::Disk;
use super::process::{Finished, Launch, Process, Processes};
use super::surroundings::{Folders, Records, Sink, Surroundings};
use super::temp_folder::TempFolder;
use crate::journal::redact::Redactor;
use crate::journal::{Event, Fault, StoredFile, sha256_hex};
use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

pub struct Host {
    surroundings: Surroundings,
    pub processes: Processes,
    pub disk: Disk,
    http: OnceCell<reqwest::Client>,
    temp_folders: RefCell<Vec<TempFolder>>,
}

impl std::ops::Deref for Host {
    type Target = Surroundings;

    fn deref(&self) -> &Surroundings {
        &self.surroundings
    }
}

impl Host {
    pub fn new(
        folders: Folders,
        sink: Sink,
        records: Rc<Records>,
        redactor: Rc<RefCell<Redactor>>,
    ) -> Self {
        Self {
            surroundings: Surroundings::new(folders, sink, records, redactor),
            processes: Processes::default(),
            disk: Disk::default(),
            http: OnceCell::new(),
            temp_folders: RefCell::default(),
        }
    }

    pub async fn spawn(&self, launch: Launch) -> Result<Process, Fault> {
        self.processes.spawn(self, launch).await
    }

    pub async fn output(&self, launch: Launch, limit: Duration) -> Result<Finished, Fault> {
        self.processes.output(self, launch, limit).await
    }

    /// A folder outside the lane's own, which is never kept.
    pub fn temp_folder(&self, prefix: &str) -> Result<PathBuf, Fault> {
        let folder = TempFolder::create(prefix)?;
        let path = folder.path().to_owned();
        self.temp_folders.borrow_mut().push(folder);
        Ok(path)
    }

    /// Kills every process and ends all work on files. Only then can nothing write to a folder again.
    pub async fn close(&self) -> Result<(), Fault> {
        let (killed, settled) = tokio::join!(self.processes.kill_all(), self.disk.settle());
        let removed = self
            .temp_folders
            .take()
            .iter()
            .try_for_each(TempFolder::remove);
        // Without secrets, a folder that stays is only worth a warning.
        killed
            .and(settled)
            .and(if self.redactor.borrow().is_empty() {
                Ok(())
            } else {
                removed
            })
    }

    /// Keeps a file that a step depends on with the stored suite, and journals its digest.
    pub fn store_with_suite(&self, name: &str, text: &str) -> Result<(), Fault> {
        let text = self.redactor.borrow().text(text).into_owned();
        let sha256 = sha256_hex(&text);
        // Witnesses share the lane's folder, and each may use another file of one name.
        let folder = format!("{}{}", StoredFile::FOLDER, &sha256[..12]);
        let dir = self.folders.stored_suite.join(&folder);
        let written =
            std::fs::create_dir_all(&dir).and_then(|()| std::fs::write(dir.join(name), text));
        written.map_err(|error| Fault::io("write to", &dir, error))?;
        let path = format!("{folder}/{name}");
        self.sink.record(Event::Stored(StoredFile { path, sha256 }));
        Ok(())
    }

    /// A client whose requests go to this Unix socket, or else the lane's own.
    pub fn http_over(&self, unix: Option<&str>) -> Result<reqwest::Client, Fault> {
        unix.map_or_else(
            || self.http().cloned(),
            |path| super::http::client(Some(self.path(path))),
        )
    }

    /// The lane's HTTP client. It follows no redirect and uses no proxy for loopback.
    pub fn http(&self) -> Result<&reqwest::Client, Fault> {
        match self.http.get() {
            Some(client) => Ok(client),
            None => super::http::client(None).map(|client| self.http.get_or_init(|| client)),
        }
    }
}

/// Proofmark's own cache, kept between runs: `PROOFMARK_CACHE`, else below the user's cache folder.
pub fn cache_dir() -> PathBuf {
    let var = |name| {
        std::env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let dir = var("PROOFMARK_CACHE").unwrap_or_else(|| {
        let base = var("XDG_CACHE_HOME").or_else(|| var("LOCALAPPDATA"));
        let base = base.or_else(|| std::env::home_dir().map(|home| home.join(".cache")));
        base.unwrap_or_else(std::env::temp_dir).join("proofmark")
    });
    std::path::absolute(&dir).unwrap_or(dir)
}

/// `bytes` random bytes in hexadecimal.
pub fn random_hex(bytes: usize) -> Result<String, Fault> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random)
        .map_err(|error| Fault::could_not_run(format!("no random numbers: {error}")))?;
    Ok(hex::encode(random))
}

/// A time as milliseconds since 1970.
pub fn unix_ms(time: std::time::SystemTime) -> u64 {
    let since = time
        .duration_since(std::time::UNIX_EPOCH)
        .unwrap_or_default();
    since.as_millis() as u64
}
