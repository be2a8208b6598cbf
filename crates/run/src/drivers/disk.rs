//! Work on files, off the lane's thread, so that a step's `timeout` and an interrupt can stop it.

use crate::journal::replies::Done;
use crate::journal::{Fault, sha256_stream};
use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tokio::sync::Mutex;

/// How long abandoned work gets to notice. It takes longer only if a disk does not answer.
const STOP_WAIT: Duration = Duration::from_secs(2);

/// A lane does one piece of work at a time, so a `file` step never sees half of a `write`.
#[derive(Default)]
pub struct Disk(Arc<Mutex<()>>);

/// Set when the step that asked for the work has ended.
#[derive(Clone, Default)]
pub struct CancelFlag(Arc<AtomicBool>);

struct CancelOnDrop(CancelFlag);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.0.store(true, Ordering::Relaxed);
    }
}

impl Disk {
    /// Dropping the future makes the work's next [`CancelFlag::check`] fail.
    pub async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&CancelFlag) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Fault> {
        let (turn, cancel) = (self.0.clone().lock_owned().await, CancelFlag::default());
        let _cancel_on_drop = CancelOnDrop(cancel.clone());
        let done = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work(&cancel)
        });
        done.await.map_err(Fault::could_not_run)?
    }

    /// The same for a step whose reply is empty.
    pub async fn change(
        &self,
        work: impl FnOnce(&CancelFlag) -> Result<(), Fault> + Send + 'static,
    ) -> Result<Done, Fault> {
        self.work(work).await.map(|()| Done {})
    }

    /// Waits until no abandoned work can write any more.
    pub async fn settle(&self) -> Result<(), Fault> {
        let settled = tokio::time::timeout(STOP_WAIT, self.0.lock()).await;
        settled.map(drop).map_err(|_| {
            Fault::could_not_run("a file action is stuck on a disk that does not answer")
        })
    }
}

impl CancelFlag {
    pub fn check(&self) -> io::Result<()> {
        match self.0.load(Ordering::Relaxed) {
            true => Err(io::Error::other("the step has ended")),
            false => Ok(()),
        }
    }

    /// A file whose reads end when the step does.
    pub fn open(&self, path: &Path) -> io::Result<impl Read> {
        Ok(CancellableFile(
            without_blocking().read(true).open(path)?,
            self,
        ))
    }

    pub fn sha256(&self, path: &Path) -> io::Result<String> {
        sha256_stream(self.open(path)?)
    }
}

/// Opening a named pipe would otherwise wait for its other end, and nothing could stop that.
pub fn without_blocking() -> OpenOptions {
    #[cfg_attr(windows, expect(unused_mut))]
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, nix::libc::O_NONBLOCK);
    options
}

/// None if there is no such file or folder.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result.as_ref().map_err(io::Error::kind) {
        Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        _ => result.map(Some),
    }
}

pub fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)
}

/// Removes anything but a folder. On Windows a link to a folder is removed as a folder.
pub fn unlink(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path).or_else(|error| std::fs::remove_dir(path).map_err(|_| error))
}

struct CancellableFile<'a>(File, &'a CancelFlag);

impl Read for CancellableFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check()?;
        self.0.read(buffer)
    }
}
