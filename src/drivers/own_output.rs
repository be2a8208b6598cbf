//! Where this process's own output goes.

use std::fs::Metadata;

/// Tells the files that Proofmark's own output is sent to, as by `proofmark run > run.log`.
#[cfg(unix)]
pub(super) fn own_output() -> impl Fn(&Metadata) -> bool {
    use std::io;
    use std::os::fd::AsFd;
    use std::os::unix::fs::MetadataExt;
    let id = |file: &Metadata| (file.dev(), file.ino());
    let ids = [io::stdout().as_fd(), io::stderr().as_fd()].map(|stream| {
        let file = std::fs::File::from(stream.try_clone_to_owned().ok()?);
        Some(id(&file.metadata().ok()?))
    });
    move |file| ids.contains(&Some(id(file)))
}

/// There, a folder's listing keeps the old size and time of a file for as long as it is open.
#[cfg(windows)]
pub(super) fn own_output() -> impl Fn(&Metadata) -> bool {
    |_| false
}
