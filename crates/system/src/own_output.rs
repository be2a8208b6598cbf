//! Where this process's own output goes.

use same_file::Handle;
use std::path::Path;

/// Whether Proofmark's own output is sent to this file, as by `proofmark run > run.log`.
pub fn is_own_output(path: &Path) -> bool {
    let mut streams = [Handle::stdout(), Handle::stderr()].into_iter().flatten();
    // Opening a named pipe would wait for its other end.
    path.symlink_metadata().is_ok_and(|file| file.is_file())
        && Handle::from_path(path).is_ok_and(|file| streams.any(|stream| stream == file))
}
