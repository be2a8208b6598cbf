//! Where a lane or a run was found.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// A folder or file that was found.
#[derive(Debug, Clone)]
pub struct Location {
    /// As the user knows it, which may lead through an archive or a ref.
    pub shown: PathBuf,
    /// Where it can be read.
    pub real: PathBuf,
    pub is_stored: bool,
}

impl Location {
    pub fn given(path: &Path) -> Self {
        Self {
            shown: path.to_owned(),
            real: path.to_owned(),
            is_stored: false,
        }
    }

    pub fn join(&self, name: &OsStr) -> Self {
        Self {
            shown: self.shown.join(name),
            real: self.real.join(name),
            ..*self
        }
    }
}
