//! Verifies SSH signatures, and reads OpenSSH's allowed-signers files.

use super::folder::Flaw;
use super::sign::NAMESPACE;
use crate::suite::user_files::{decode_lines, read_text};
use crate::suite::{Error, Span};
use ssh_key::public::KeyData;
use ssh_key::{Algorithm, PublicKey, SshSig};
use std::path::Path;
use std::time::SystemTime;
use wildmatch::WildMatch;

/// The key that made a signature which holds for `message`.
pub(super) fn verify(signature: &[u8], message: &[u8]) -> Result<KeyData, Flaw> {
    let flaw = |what: &str| Flaw::Signature(what.to_owned());
    let text = decode_lines(signature).map_err(|_| flaw("is not text"))?;
    let signature = SshSig::from_pem(text.trim()).map_err(|_| flaw("is not an SSH signature"))?;
    let key = PublicKey::from(signature.public_key().clone());
    match key.verify(NAMESPACE, message, &signature) {
        Ok(()) => Ok(key.key_data().clone()),
        Err(_) if key.algorithm() != Algorithm::Ed25519 => Err(flaw("is not by an Ed25519 key")),
        Err(_) => Err(flaw("does not hold for this evidence.json")),
    }
}

/// The keys that may sign evidence now, each with its principals.
#[derive(Debug)]
pub struct Signers(Vec<(KeyData, String)>);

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
        let (mut keys, mut lines) = (Vec::new(), 0);
        for (line, words) in (1..).zip(text.lines().map(str::trim)) {
            if !words.is_empty() && !words.starts_with('#') {
                let span = Span {
                    file: 0,
                    line,
                    column: 1,
                };
                let signer = read_line(words, SystemTime::now());
                keys.extend(
                    signer.map_err(|cause| span.problem(cause).help(SHAPE).locate(&name, &text))?,
                );
                lines += 1;
            }
        }
        match lines {
            0 => Err(Error::new(
                format!("{name} names no signer"),
                Some(SHAPE.to_owned()),
            )),
            _ => Ok(Self(keys)),
        }
    }

    pub fn principals(&self, key: &KeyData) -> Option<&str> {
        self.0
            .iter()
            .find(|(allowed, _)| allowed == key)
            .map(|(_, principals)| principals.as_str())
    }
}

const SHAPE: &str = "each line is a name and a public key: ci@example.com ssh-ed25519 AAAA...";

/// Splits at separators that are not between double quotes.
fn split(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let mut is_quoted = false;
    let splits = move |c| {
        is_quoted ^= c == '"';
        !is_quoted && is_separator(c)
    };
    text.split(splits).filter(|part| !part.is_empty()).collect()
}

#[derive(Debug, PartialEq, thiserror::Error)]
enum BadLine {
    #[error("the signer's name must come before the key")]
    NoName,
    #[error("this line has no SSH public key")]
    NoKey,
    #[error("unknown option `{0}`")]
    Option(String),
    #[error("`{0}` is not a time such as 20270131 or 202701311200Z")]
    Time(String),
}

/// None for a line that is valid, but does not let its key sign evidence at `now`.
fn read_line(line: &str, now: SystemTime) -> Result<Option<(KeyData, String)>, BadLine> {
    let words = split(line, char::is_whitespace);
    let key_at = |index: usize| {
        let key = PublicKey::from_openssh(&words.get(index..index + 2)?.join(" ")).ok()?;
        Some(key.key_data().clone())
    };
    let (key, options) = match (key_at(1), key_at(2)) {
        (Some(key), _) => (key, ""),
        (None, Some(key)) => (key, words[1]),
        _ if key_at(0).is_some() => {
            return Err(BadLine::NoName);
        }
        _ => return Err(BadLine::NoKey),
    };
    let mut applies = true;
    for option in split(options, |c| c == ',') {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = value.trim_matches('"');
        applies &= match name.to_lowercase().as_str() {
            // Such a key vouches for certificates, which evidence is never signed with.
            "cert-authority" => false,
            "namespaces" => {
                let matches = |pattern: &str| WildMatch::new(pattern).matches(NAMESPACE);
                let denied = value
                    .split(',')
                    .filter_map(|pattern| pattern.strip_prefix('!'))
                    .any(matches);
                !denied && value.split(',').any(matches)
            }
            "valid-after" => now >= time(value)?,
            "valid-before" => now <= time(value)?,
            _ => return Err(BadLine::Option(name.to_owned())),
        };
    }
    Ok(applies.then(|| (key, words[0].trim_matches('"').to_owned())))
}

/// `YYYYMMDD[HHMM[SS]][Z]`, always in UTC, so that an audit gives one answer everywhere.
fn time(text: &str) -> Result<SystemTime, BadLine> {
    let digits = text.trim_end_matches(['Z', 'z']);
    let is_time =
        [8, 12, 14].contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
    let parsed = is_time.then(|| format!("{digits:0<14}")).and_then(|d| {
        let text = format!(
            "{}-{}-{}T{}:{}:{}Z",
            &d[..4],
            &d[4..6],
            &d[6..8],
            &d[8..10],
            &d[10..12],
            &d[12..]
        );
        humantime::parse_rfc3339(&text).ok()
    });
    parsed.ok_or_else(|| BadLine::Time(text.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const KEY: &str =
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f";

    #[test]
    fn options_decide_whether_a_key_may_sign() {
        let now = time("20270615").unwrap();
        for (options, allowed) in [
            ("", true),
            (r#"namespaces="git,proof*""#, true),
            (r#"namespaces="git""#, false),
            (r#"namespaces="*,!proofmark""#, false),
            (
                r#"valid-after="20270101",valid-before="202706151200Z""#,
                true,
            ),
            (r#"valid-before="20270614235959""#, false),
            (r#"Valid-After="20270616""#, false),
            ("cert-authority", false),
        ] {
            let signer = read_line(
                &format!("\"release key\" {options} {KEY} it's a comment"),
                now,
            )
            .unwrap();
            assert_eq!(
                signer.map(|(_, name)| name).as_deref(),
                allowed.then_some("release key"),
                "{options}"
            );
        }
        for options in ["restrict", "valid-before=soon", "valid-before=20271301"] {
            assert!(
                read_line(&format!("ci {options} {KEY}"), now).is_err(),
                "{options}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_line_without_a_key_is_an_error(line in r#"[a-zé0-9 ",=!-]{0,60}"#) {
            prop_assert!(read_line(&line, SystemTime::UNIX_EPOCH).is_err());
        }

        #[test]
        fn an_expired_key_stays_expired_whatever_surrounds_it(name in "[a-zé@*,]{1,9}", comment in r#"[a-z ",=]{0,20}"#) {
            let line = format!("{name} valid-before=\"20200101\" {KEY} {comment}");
            prop_assert_eq!(read_line(&line, time("20270615").unwrap()), Ok(None));
        }
    }
}
