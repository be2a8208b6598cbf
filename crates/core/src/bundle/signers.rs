//! Verifies SSH signatures, and reads OpenSSH's allowed-signers files.

use super::allowed_signer;
use super::folder::Flaw;
use super::sign::NAMESPACE;
use crate::suite::user_files::{decode_lines, read_text};
use crate::suite::{Error, Span};
use jiff::{Timestamp, tz::TimeZone};
use ssh_key::public::KeyData;
use ssh_key::{Algorithm, PublicKey, SshSig};
use std::path::Path;

/// The key that made a signature which holds for `message`, the bytes of the file `name`.
pub fn verify(signature: &[u8], name: &str, message: &[u8]) -> Result<KeyData, Flaw> {
    let flaw = |what: &str| Flaw::Signature(what.to_owned());
    let text = decode_lines(signature).map_err(|_| flaw("is not text"))?;
    let signature = SshSig::from_pem(text.trim()).map_err(|_| flaw("is not an SSH signature"))?;
    let key = PublicKey::from(signature.public_key().clone());
    match key.verify(NAMESPACE, message, &signature) {
        Ok(()) => Ok(key.key_data().clone()),
        Err(_) if key.algorithm() != Algorithm::Ed25519 => Err(flaw("is not by an Ed25519 key")),
        Err(_) => Err(flaw(&format!("does not hold for this {name}"))),
    }
}

/// Each key of an allowed-signers file, with its principals or why it may not sign evidence now.
#[derive(Debug)]
pub struct Signers(Vec<(KeyData, Result<String, String>)>);

impl Signers {
    pub fn load(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        let text = read_text(path)
            .map_err(|cause| Error::new(format!("cannot read {name}: {cause}"), None))?;
        if text.contains("PRIVATE KEY-----") {
            return Err(Error::new(
                format!("{name} is a private key, not an allowed-signers file"),
                Some(SHAPE.to_owned()),
            ));
        }
        let (mut keys, now, zone) = (Vec::new(), Timestamp::now(), TimeZone::system());
        for (line, words) in (1..).zip(text.lines().map(str::trim)) {
            if !words.is_empty() && !words.starts_with('#') {
                let span = Span {
                    file: 0,
                    line,
                    column: 1,
                };
                let signer = allowed_signer::read(words, now, &zone);
                let (key, principals) =
                    signer.map_err(|cause| span.problem(cause).help(SHAPE).locate(&name, &text))?;
                keys.push((
                    key,
                    principals.map_err(|why| format!("by {name}:{line}, {why}")),
                ));
            }
        }
        match keys.is_empty() {
            true => Err(Error::new(
                format!("{name} names no signer"),
                Some(SHAPE.to_owned()),
            )),
            false => Ok(Self(keys)),
        }
    }

    /// The error says why the key may not sign, if the file has it at all.
    pub fn principals(&self, key: &KeyData) -> Result<&str, Option<&str>> {
        let lines = || {
            self.0
                .iter()
                .filter(|(listed, _)| listed == key)
                .map(|(_, line)| line)
        };
        let allowed = lines().find_map(|line| line.as_deref().ok());
        allowed.ok_or_else(|| {
            lines()
                .find_map(|line| line.as_ref().err())
                .map(String::as_str)
        })
    }
}

const SHAPE: &str = "each line is a name and a public key: ci@example.com ssh-ed25519 AAAA...";
