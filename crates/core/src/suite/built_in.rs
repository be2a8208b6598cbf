//! The files that the binary carries. It hands them over as it starts, so that an edit to a suite
//! compiles nothing else again.

use super::source::{BUILT_IN, Origin};
use super::{Span, Suite};
use include_dir::{Dir, File};
use std::sync::OnceLock;

/// Each folder by its path in the repository.
pub type Folders = &'static [(&'static str, Dir<'static>)];

static FOLDERS: OnceLock<Folders> = OnceLock::new();

pub fn supply(folders: Folders) {
    FOLDERS.get_or_init(|| folders);
}

pub(super) fn folders() -> Folders {
    FOLDERS.get().copied().unwrap_or_default()
}

fn folder(name: &str) -> Option<&'static Dir<'static>> {
    let mut folders = folders().iter();
    folders.find(|(own, _)| *own == name).map(|(_, dir)| dir)
}

pub(super) fn read(folder_name: &str, path: &str) -> Option<&'static [u8]> {
    folder(folder_name)?.get_file(path).map(File::contents)
}

/// The YAML files directly in a folder, without their ending.
pub(super) fn names(folder_name: &str) -> impl Iterator<Item = &'static str> + use<> {
    let files = folder(folder_name).into_iter().flat_map(Dir::files);
    files.filter_map(|file| file.path().to_str()?.strip_suffix(".yaml"))
}

impl Suite {
    /// Whether the span is in a built-in file, whose text the user has not written. A lane's stored
    /// copy of one is known by its text.
    pub fn is_built_in(&self, span: Span) -> bool {
        self.texts
            .get(span.file as usize)
            .is_some_and(|(path, text)| {
                path.starts_with(BUILT_IN)
                    || matches!(self.sources.origin, Origin::Memory(..))
                        && read("suites", path) == Some(text.as_bytes())
            })
    }
}
