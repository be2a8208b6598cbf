//! Seals a lane: hashes its files, makes them durable, and only then lets `evidence.json` appear.

use super::sign::Signer;
use super::{EVALUATION, EVIDENCE, Evaluation, Evidence, SIGNATURE};
use crate::journal::redact::Redactor;
use crate::journal::{Fault, sha256_file};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

fn pretty(value: &impl serde::Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// A reader sees the whole file or none of it.
pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Fault> {
    pretty(value)
        .and_then(|bytes| replace(path, &bytes, false))
        .map_err(|error| Fault::io("write", path, error))
}

impl Evaluation {
    pub fn write(&self, dir: &Path) -> Result<(), Fault> {
        write_json(&dir.join(EVALUATION), self)
    }
}

fn replace(path: &Path, bytes: &[u8], sync: bool) -> io::Result<()> {
    let partial = path.with_added_extension("partial");
    let write = || {
        let mut file = File::create(&partial)?;
        file.write_all(bytes)?;
        if sync { file.sync_all() } else { Ok(()) }
    };
    write()
        .and_then(|()| fs::rename(&partial, path))
        .inspect_err(|_| drop(fs::remove_file(&partial)))
}

pub fn seal(
    dir: &Path,
    mut evidence: Evidence,
    redactor: &Redactor,
    signer: Option<&Signer>,
) -> Result<(), Fault> {
    let mut seal = || {
        for entry in walkdir::WalkDir::new(dir) {
            let entry = entry.map_err(crate::suite::user_files::walk_cause)?;
            let path = entry.path();
            let name = path
                .strip_prefix(dir)
                .unwrap_or(path)
                .to_string_lossy()
                .replace('\\', "/");
            if entry.file_type().is_file() {
                if !redactor.is_empty() {
                    refuse_secret(redactor, &name, &fs::read(path)?)?;
                }
                File::options().append(true).open(path)?.sync_all()?;
                evidence.files.insert(name, sha256_file(path)?);
            }
        }
        let bytes = pretty(&evidence)?;
        refuse_secret(redactor, EVIDENCE, &bytes)?;
        if let Some(signer) = signer {
            replace(&dir.join(SIGNATURE), signer.sign(&bytes)?.as_bytes(), true)?;
        }
        replace(&dir.join(EVIDENCE), &bytes, true)
    };
    seal().map_err(|error| Fault::io("seal", dir, error))
}

fn refuse_secret(redactor: &Redactor, name: &str, bytes: &[u8]) -> io::Result<()> {
    match redactor.finds(bytes) {
        true => Err(io::Error::other(format!(
            "{name} still holds a secret, or a secret is also an ordinary word there"
        ))),
        false => Ok(()),
    }
}
