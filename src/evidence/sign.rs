//! SSH signatures over `evidence.json`, as `ssh-keygen -Y` makes and verifies them.

use ssh_key::{HashAlg, LineEnding, PrivateKey};
use std::io;
use std::path::Path;

/// The `-n` argument of `ssh-keygen -Y verify`.
pub const NAMESPACE: &str = "proofmark";

pub struct Signer(PrivateKey);

impl Signer {
    /// Reads a key and proves that it can sign, so that a bad key fails before anything runs.
    pub fn load(path: &Path) -> Result<Self, String> {
        let unusable =
            |cause: &dyn std::fmt::Display| format!("cannot sign with {}: {cause}", path.display());
        let bytes = crate::suite::user_files::read_file(path).map_err(|error| unusable(&error))?;
        let text = crate::suite::user_files::decode_lines(&bytes).map_err(|cause| unusable(&cause))?;
        let signer = Self(PrivateKey::from_openssh(text.trim()).map_err(|error| unusable(&error))?);
        signer
            .sign(b"")
            .map_err(|_| unusable(&"it must be an Ed25519 key without a passphrase"))?;
        Ok(signer)
    }

    pub fn sign(&self, bytes: &[u8]) -> io::Result<String> {
        let signature = self.0.sign(NAMESPACE, HashAlg::Sha512, bytes);
        signature
            .and_then(|signature| signature.to_pem(LineEnding::LF))
            .map_err(io::Error::other)
    }
}
