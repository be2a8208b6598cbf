//! Takes secrets out of a folder that is to stay: out of its files, its names and its links.

use crate::journal::json::spell;
use crate::journal::redact::Redactor;
use crate::suite::user_files::walk_cause;
use crate::temp_folder::unlock;
use std::path::Path;
use std::{fs, io};

/// Searching a larger file could outlast an interrupt's grace. We write none such ourselves.
const LARGEST: u64 = 64 << 20;
const REMOVED: &str = "Proofmark removed this file, since it could not search it for secrets.\n";

pub(super) fn scrub(root: &Path, redactor: &Redactor) -> io::Result<()> {
    let finds = |path: &Path| redactor.finds(path.as_os_str().as_encoded_bytes());
    unlock(root);
    // Listed first, and a folder after what is in it, since names change on the way.
    let entries = walkdir::WalkDir::new(root)
        .min_depth(1)
        .contents_first(true);
    for entry in entries
        .into_iter()
        .collect::<Result<Vec<_>, _>>()
        .map_err(walk_cause)?
    {
        let (path, kind) = (entry.path(), entry.file_type());
        if kind.is_symlink() && finds(&fs::read_link(path)?) {
            fs::remove_file(path).or_else(|_| fs::remove_dir(path))?;
            continue;
        }
        if kind.is_file() {
            scrub_file(path, redactor)?;
        }
        let below = path.strip_prefix(root).unwrap_or(path);
        let cleaned = below
            .iter()
            .map(|name| redactor.text(&spell(name)).into_owned());
        let cleaned: std::path::PathBuf = cleaned.collect();
        if finds(&cleaned) {
            return Err(io::Error::other(
                "a secret with a slash in it is the path of a file",
            ));
        }
        if finds(entry.file_name().as_ref()) {
            let mut renamed = path.with_file_name(cleaned.file_name().unwrap_or_default());
            while fs::symlink_metadata(&renamed).is_ok() {
                renamed.as_mut_os_string().push("_");
            }
            fs::rename(path, renamed)?;
        }
    }
    Ok(())
}

fn scrub_file(path: &Path, redactor: &Redactor) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    let clean = match (metadata.len() <= LARGEST).then(|| fs::read(path)) {
        Some(Ok(bytes)) if !redactor.finds(&bytes) => return Ok(()),
        Some(Ok(bytes)) => redactor.bytes(&bytes).into_owned(),
        _ => REMOVED.into(),
    };
    // A new file, since the old one may be a hard link to something of the user's.
    fs::remove_file(path)?;
    fs::write(path, clean)?;
    fs::set_permissions(path, metadata.permissions())
}
