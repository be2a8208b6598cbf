//! Reads and signs the exceptions that excuse a flaky lane's failure.

use crate::bundle::folder::{self, Flaw};
use crate::bundle::sign::Signer;
use crate::bundle::signers;
use crate::evidence::{EXCEPTION, EXCEPTION_SIGNATURE, Exception};
use ssh_key::public::KeyData;
use std::io;
use std::path::Path;

/// An exception's file and its signature, by name.
pub type SignedFiles = [(&'static str, Vec<u8>); 2];

pub struct Signed {
    pub files: SignedFiles,
    pub exception: Exception,
    pub key: KeyData,
}

impl Signed {
    pub(super) fn read(dir: &Path) -> Result<Self, Flaw> {
        let signature = dir.join(EXCEPTION_SIGNATURE).symlink_metadata();
        if !signature.is_ok_and(|signature| signature.is_file()) {
            return Err(Flaw::Missing(EXCEPTION_SIGNATURE.to_owned()));
        }
        let bytes = folder::read_document(dir, EXCEPTION)?;
        let signature = folder::read_document(dir, EXCEPTION_SIGNATURE)?;
        let key = signers::verify(&signature, EXCEPTION, &bytes)?;
        let exception: Exception = folder::parse(EXCEPTION, &bytes)?;
        match exception.reason.trim().is_empty() {
            true => Err(Flaw::NoReason(EXCEPTION)),
            false => Ok(Self {
                files: [(EXCEPTION, bytes), (EXCEPTION_SIGNATURE, signature)],
                exception,
                key,
            }),
        }
    }
}

pub fn sign(exception: &Exception, signer: &Signer) -> io::Result<SignedFiles> {
    let text = serde_json::to_string_pretty(exception)? + "\n";
    let signature = signer.sign(text.as_bytes())?;
    Ok([
        (EXCEPTION, text.into()),
        (EXCEPTION_SIGNATURE, signature.into()),
    ])
}
