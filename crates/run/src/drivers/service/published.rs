//! A file in which a service publishes its port or its process id.

use crate::drivers::Host;
use crate::journal::json::stringify;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

#[derive(Debug, thiserror::Error)]
pub(super) enum Unpublished {
    #[error("{0} does not exist")]
    NoFile(String),
    #[error("{0} is stale: it was there before the start and has not changed")]
    Stale(String),
    #[error("{0} is not whole JSON: {1}")]
    NotJson(String, serde_json::Error),
}

type FileState = (Option<SystemTime>, Vec<u8>);

pub(super) struct PublishedFile<'a> {
    pub name: &'a str,
    /// The dotted key, if the file is JSON. Otherwise its first line is read.
    pub field: Option<&'a str>,
    path: PathBuf,
    /// As it was before the start. Until it changes, it is an earlier run's.
    stale: Option<FileState>,
}

fn state(path: &Path) -> Option<FileState> {
    let file = (path.metadata().ok()).filter(|file| file.is_file() && file.len() < 1 << 20)?;
    Some((file.modified().ok(), std::fs::read(path).ok()?))
}

impl<'a> PublishedFile<'a> {
    /// Comes before the start. If we start nothing, then what is there already counts.
    pub fn new(host: &Host, name: &'a str, field: Option<&'a str>, is_ours: bool) -> Self {
        let path = host.path(name);
        let stale = state(&path).filter(|_| is_ours);
        Self {
            name,
            field,
            path,
            stale,
        }
    }

    /// Empty if the file lacks that line or field.
    pub fn read(&self) -> Result<String, Unpublished> {
        let name = self.name.to_owned();
        let (text, field) = match (state(&self.path), self.field) {
            (None, _) => return Err(Unpublished::NoFile(name)),
            (now, _) if now == self.stale => return Err(Unpublished::Stale(name)),
            (Some((_, bytes)), field) => (encoding_rs::UTF_8.decode(&bytes).0.into_owned(), field),
        };
        let Some(field) = field else {
            return Ok(text.lines().next().unwrap_or_default().trim().to_owned());
        };
        let json: Value =
            serde_json::from_str(&text).map_err(|it| Unpublished::NotJson(name, it))?;
        let value = field
            .split('.')
            .try_fold(&json, |value, key| value.get(key));
        Ok(value.map(stringify).unwrap_or_default().into_owned())
    }
}
