//! How `file` and `tree` are judged.

use super::judging::{Effects, Judging, Lint, Seen};
use crate::journal::json::stringify;
use crate::journal::replies::Figure;
use crate::journal::replies::file::{Found, Tree};
use crate::journal::{Anomaly, sha256_hex};
use crate::judge::causes::Departure;
use crate::judge::domains::Domains;
use crate::suite::actions::files::{CONTENTS, FileAction, TreeAction};
use crate::suite::rules;
use serde_json::Value;

impl Judging for TreeAction {
    const LINTS: &'static [Lint] = &[];

    fn result(seen: Seen<'_>, _: Tree, _: &Domains) -> Result<Value, Departure> {
        Ok(seen.as_stored())
    }

    fn listing(result: &Value) -> Option<&Value> {
        result.get("files")
    }
}

impl Judging for FileAction {
    const LINTS: &'static [Lint] = &[];

    fn result(seen: Seen<'_>, reply: Found, _: &Domains) -> Result<Value, Departure> {
        Ok(seen.with_json(reply.text.as_deref()))
    }

    /// Today's driver gives neither of these replies. They are in journals of the first edition.
    fn remember(seen: Seen<'_>, reply: &Found, effects: &mut Effects<'_>) -> Result<(), Departure> {
        let read = &seen.step.read;
        let mut object = |rule, detail: &str| {
            effects
                .anomalies
                .push(Anomaly::new(rule, detail).at(&stringify(seen.request)));
        };
        if (read.includes("text") || read.includes("json")) && is_guessed(reply) {
            object(
                rules::GUESSED_ENCODING,
                "its bytes were read as UTF-16, though it has no byte order mark",
            );
        }
        if reply.exists
            && read.includes(CONTENTS)
            && reply.sha256.is_none()
            && reply.contents_sha256.is_none()
        {
            object(
                rules::FOLDER_CONTENTS,
                "the result is compared, but says nothing of what is in the folder",
            );
        }
        Ok(())
    }
}

/// Whether the file's bytes are its text in UTF-16, with no byte order mark.
fn is_guessed(found: &Found) -> bool {
    let (Some(text), Some(Figure::Plain(size)), Some(sha256)) =
        (&found.text, &found.size, &found.sha256)
    else {
        return false;
    };
    let digest = |unit: fn(u16) -> [u8; 2]| {
        sha256_hex(text.encode_utf16().flat_map(unit).collect::<Vec<_>>())
    };
    *size != text.len() as u64
        && *size == 2 * text.encode_utf16().count() as u64
        && [u16::to_le_bytes, u16::to_be_bytes]
            .into_iter()
            .any(|unit| digest(unit) == *sha256)
}
