//! Files and folders as people and their tools save them.

use super::real_paths::resolved;
use std::io::{self, Write};
use std::path::Path;

const MAX_FILE: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub enum NotText {
    #[error("it is not valid UTF-16")]
    Utf16,
    #[error("line {0} is not UTF-8; save the file as UTF-8")]
    Utf8(usize),
    #[error("line {0} holds a NUL character, so this is no text file")]
    Nul(usize),
}

/// Text as editors and PowerShell save it: UTF-8 or UTF-16, with or without a BOM. It is for files
/// that users write; a subject's bytes are never guessed at.
pub fn decode(bytes: &[u8]) -> Result<String, NotText> {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, rest) = bytes.as_chunks();
        let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
        String::from_utf16(&units)
            .ok()
            .filter(|_| rest.is_empty())
            .ok_or(NotText::Utf16)
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes),
        _ => match std::str::from_utf8(bytes) {
            Ok(text) => Ok(text.trim_start_matches('\u{feff}').to_owned()),
            Err(error) => {
                let line = bytes[..error.valid_up_to()]
                    .split(|&byte| byte == b'\n')
                    .count();
                Err(NotText::Utf8(line))
            }
        },
    }
}

/// [`decode`], with every line ending made a line feed.
pub fn decode_lines(bytes: &[u8]) -> Result<String, NotText> {
    let text = decode(bytes)?.replace("\r\n", "\n").replace('\r', "\n");
    match text.lines().position(|line| line.contains('\0')) {
        Some(line) => Err(NotText::Nul(line + 1)),
        None => Ok(text),
    }
}

/// Reads a file that a user names, refusing what is too large or would block.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    match std::fs::metadata(path)? {
        metadata if !metadata.is_file() => Err(io::Error::other("it is not a file")),
        metadata if metadata.len() > MAX_FILE => Err(io::Error::other(format!(
            "it is larger than {} MiB",
            MAX_FILE >> 20
        ))),
        _ => std::fs::read(path),
    }
}

/// [`read_file`], then [`decode_lines`].
pub fn read_text(path: &Path) -> io::Result<String> {
    decode_lines(&read_file(path)?).map_err(io::Error::other)
}

/// Why a walk failed. The walker's own message names the path and leaves out the cause.
pub fn walk_cause(error: walkdir::Error) -> io::Error {
    let message = error.to_string();
    let cause = error.into_io_error();
    cause.unwrap_or_else(|| io::Error::other(message))
}

/// Files that operating systems drop into folders.
pub fn is_litter(name: &str) -> bool {
    matches!(name, ".DS_Store" | "Thumbs.db" | "desktop.ini" | "__MACOSX") || name.starts_with("._")
}

/// What is left out of a folder that a suite names: litter, and what tools keep there.
pub fn is_generated(name: &str) -> bool {
    is_litter(name)
        || matches!(
            name,
            ".git" | "node_modules" | "__pycache__" | "proofmark-runs"
        )
}

/// Replaces a file's text in one step, and keeps its mode, its line endings and its byte order mark.
pub fn save_like(path: &Path, text: &str) -> io::Result<()> {
    let old = read_file(path)?;
    let text = match decode(&old).map_err(io::Error::other)?.contains("\r\n") {
        true => text.replace('\n', "\r\n"),
        false => text.to_owned(),
    };
    let marked = || format!("\u{feff}{text}");
    let bytes: Vec<u8> = match old[..] {
        [0xFF, 0xFE, ..] => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xFE, 0xFF, ..] => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
        [0xEF, 0xBB, 0xBF, ..] => marked().into(),
        _ => text.into(),
    };
    save(path, &bytes)
}

/// Writes a file of the user's whole, or leaves it as it was. A link to it and its mode stay.
pub fn save(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = std::fs::metadata(path).ok();
    // These stand for a stream that is open already, even if that goes to a file.
    let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    let is_stream = is_stream.iter().any(|place| path.starts_with(place));
    if let Some(old) = &old {
        // A rename would not ask whether the file may be written.
        let mut file = std::fs::File::options().append(true).open(path)?;
        if is_stream || !old.is_file() {
            return file.write_all(bytes);
        }
    }
    let path = resolved(&std::path::absolute(path)?);
    let path = path.ok_or_else(|| io::Error::other("its links form a circle"))?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |at| std::fs::File::create_new(at))?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    // On the file itself, since the draft's errors would name the draft.
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(&path).map(drop)?)
}
