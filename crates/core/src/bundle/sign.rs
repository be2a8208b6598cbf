//! SSH signatures over `evidence.json`, as `ssh-keygen -Y` makes and verifies them.

use crate::suite::user_files::read_text;
use ssh_key::{HashAlg, LineEnding, PrivateKey};
use std::io;
use std::path::{Path, PathBuf};

/// The `-n` argument of `ssh-keygen -Y verify`.
pub const NAMESPACE: &str = "proofmark";

pub struct Signer(PrivateKey);

#[derive(Debug, thiserror::Error)]
#[error("cannot sign with {}: {cause}", path.display())]
pub struct UnusableKey {
    path: PathBuf,
    cause: BadKey,
}

#[derive(Debug, thiserror::Error)]
enum BadKey {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error(transparent)]
    NotAKey(#[from] ssh_key::Error),
    #[error("it must be an Ed25519 key without a passphrase")]
    CannotSign,
    #[error("it is the public key; give the private one")]
    Public,
}

impl Signer {
    /// Reads a key and proves that it can sign, so that a bad key fails before anything runs.
    pub fn load(path: &Path) -> Result<Self, UnusableKey> {
        let load = || {
            let text = read_text(path)?;
            if ssh_key::PublicKey::from_openssh(text.trim()).is_ok() {
                return Err(BadKey::Public);
            }
            let signer = Self(PrivateKey::from_openssh(text.trim())?);
            signer.sign(b"").map_err(|_| BadKey::CannotSign)?;
            Ok(signer)
        };
        load().map_err(|cause| UnusableKey {
            path: path.to_owned(),
            cause,
        })
    }

    pub fn sign(&self, bytes: &[u8]) -> io::Result<String> {
        let signature = self.0.sign(NAMESPACE, HashAlg::Sha512, bytes);
        signature
            .and_then(|signature| signature.to_pem(LineEnding::LF))
            .map_err(io::Error::other)
    }
}
