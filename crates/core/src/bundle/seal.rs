//! Seals a lane: hashes its files, makes them durable, and only then lets `evidence.json` appear.

use super::folder::{Flaw, Folder, is_inside};
use super::sign::Signer;
use crate::evidence::{EVIDENCE, Evidence, SIGNATURE};
use crate::journal::limits::{MAX_DOCUMENT, Overflow, Room, within};
use crate::journal::redact::Redactor;
use crate::journal::{Begin, Fault};
use crate::suite::user_files::replace;
use std::fs::File;
use std::io;
use std::path::Path;

/// More than any signature takes.
const SIGNATURE_SIZE: u64 = 4096;

/// What kind of run this is, if it is one that checks less than its whole suite.
pub fn earns_no_evidence(begin: &Begin) -> Option<&'static str> {
    match begin.options.updates_snapshots {
        true => Some("a run that updates its snapshots"),
        false => (!begin.only.is_empty()).then_some("a run that --only narrows"),
    }
}

fn pretty(value: &impl serde::Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(value)?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// A reader sees the whole file or none of it.
pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Fault> {
    let write = || -> Result<(), Unsealable> {
        let bytes = pretty(value)?;
        within("it", bytes.len() as u64, MAX_DOCUMENT)?;
        Ok(replace(path, &bytes, false)?)
    };
    write().map_err(|error| Fault::io("write", path, error))
}

pub fn seal(
    dir: &Path,
    mut evidence: Evidence,
    redactor: &Redactor,
    signer: Option<&Signer>,
) -> Result<(), Fault> {
    let mut seal = || -> Result<(), Unsealable> {
        // The audit's own reader, so that whatever it would refuse is refused now.
        let mut folder = Folder::list(dir)?;
        for name in Vec::from_iter(folder.names().map(str::to_owned)) {
            if !is_inside(&name) {
                return Err(Flaw::Escapes(EVIDENCE, name).into());
            }
            let sha256 = folder.digest(&name)?.to_owned();
            if !redactor.is_empty() && redactor.finds_in(folder.reader(&name)?)? {
                return Err(Unsealable::Secret(name));
            }
            File::options()
                .append(true)
                .open(dir.join(&name))?
                .sync_all()?;
            evidence.files.insert(name, sha256);
        }
        let bytes = pretty(&evidence)?;
        within(EVIDENCE, bytes.len() as u64, MAX_DOCUMENT)?;
        // This file and the signature count too.
        Room::default().take(
            folder.entries + 2,
            folder.hashed + bytes.len() as u64 + SIGNATURE_SIZE,
        )?;
        if redactor.finds_in(&bytes[..])? {
            return Err(Unsealable::Secret(EVIDENCE.to_owned()));
        }
        if let Some(signer) = signer {
            replace(&dir.join(SIGNATURE), signer.sign(&bytes)?.as_bytes(), true)?;
        }
        Ok(replace(&dir.join(EVIDENCE), &bytes, true)?)
    };
    seal().map_err(|error| Fault::io("seal", dir, error))
}

#[derive(Debug, thiserror::Error)]
enum Unsealable {
    #[error("{0} still holds a secret, or a secret is also an ordinary word there")]
    Secret(String),
    #[error(transparent)]
    Flawed(#[from] Flaw),
    #[error(transparent)]
    Full(#[from] Overflow),
    #[error(transparent)]
    Io(#[from] io::Error),
}
