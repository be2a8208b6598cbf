//! What only bundles of edition 1 need.

use crate::journal::Difference;
use crate::journal::replies::MaybeRedacted;
use crate::journal::replies::file::Found;
use crate::journal::sha256_hex;
use crate::suite::actions::files::CONTENTS;
use crate::suite::plan::Fields;
use crate::suite::rules::{self, Rule};

/// Its files have no failure codes, and need not name their edition.
pub fn allows(difference: &Difference<'_>) -> bool {
    let path = &difference.path;
    match difference.left {
        None => {
            path.ends_with("].code")
                && (path.starts_with("failures[") || path.starts_with("witnesses["))
        }
        Some(stored) => path == "edition" && *stored == 1,
    }
}

/// It stored each byte of a subject's name that is not UTF-8 as U+FFFD, so such a name cannot be
/// compared with a path as we spell it today.
pub fn garbled(name: &str, path: &str) -> bool {
    name.contains(char::REPLACEMENT_CHARACTER) && path.contains("\\x")
}

/// The later rules that a reply of its `file` driver breaks. `read` is what the suite reads of it.
pub fn file_objections(found: &Found, read: &Fields) -> impl Iterator<Item = (Rule, &'static str)> {
    let guessed = (read.includes("text") || read.includes("json")) && is_guessed_utf16(found);
    let guessed = guessed.then_some((
        rules::GUESSED_ENCODING,
        "its bytes were read as UTF-16, though it has no byte order mark",
    ));
    let has_digest = found.sha256.is_some() || found.contents_sha256.is_some();
    let folder = (found.exists && read.includes(CONTENTS) && !has_digest).then_some((
        rules::FOLDER_CONTENTS,
        "the result is compared, but says nothing of what is in the folder",
    ));
    guessed.into_iter().chain(folder)
}

/// Whether the file's bytes are its text in UTF-16, with no byte order mark.
fn is_guessed_utf16(found: &Found) -> bool {
    let (Some(text), Some(MaybeRedacted::Plain(size)), Some(sha256)) =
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
