//! Where this process's own output goes.

use same_file::Handle;
use std::path::Path;

/// The files that Proofmark's own output is sent to, as by `proofmark run > run.log`.
pub struct OutputFiles(Vec<Handle>);

impl OutputFiles {
    /// A terminal or a pipe is none.
    pub fn find() -> Self {
        let streams = [Handle::stdout(), Handle::stderr()].into_iter().flatten();
        let is_file = |stream: &Handle| stream.as_file().metadata().is_ok_and(|it| it.is_file());
        Self(streams.filter(is_file).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, path: &Path) -> bool {
        // Opening a named pipe would wait for its other end.
        !self.is_empty()
            && path.symlink_metadata().is_ok_and(|file| file.is_file())
            && Handle::from_path(path).is_ok_and(|file| self.0.contains(&file))
    }
}
