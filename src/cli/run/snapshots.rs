//! Writes what a run with `--update-snapshots` took.

use crate::cli::{Error, output};
use crate::engine::{FinishedLane, Job};
use crate::suite::source::Origin;
use crate::suite::user_files::{decode_lines, read_file};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Gives the files that have changed. If two steps disagree on one, none is written.
pub fn write(jobs: &[Job], lanes: &[FinishedLane]) -> Result<Vec<PathBuf>, Error> {
    let mut texts = BTreeMap::new();
    for (job, lane) in jobs.iter().zip(lanes) {
        let Origin::Disk(dir) = &job.suite.sources.origin else {
            continue;
        };
        for (file, text) in &lane.snapshots {
            if texts
                .insert(dir.join(file), text)
                .is_some_and(|other| other != text)
            {
                return Err(Error::Failed(format!(
                    "two steps or lanes give the snapshot {file} different texts; mask what varies, or give each its own file"
                )));
            }
        }
    }
    let stored = |file: &PathBuf| decode_lines(&read_file(file).ok()?).ok();
    texts.retain(|file, text| stored(file).as_ref() != Some(text));
    texts
        .iter()
        .try_for_each(|(file, text)| output::write(Some(file), text.as_bytes()))?;
    Ok(texts.into_keys().collect())
}
