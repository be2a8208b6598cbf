//! Files and folders as people and their tools save them.

use super::real_paths::resolved;
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use tempfile::TempPath;

const MAX_FILE: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub enum NotText {
    #[error("it is not valid UTF-16")]
    Utf16,
    #[error("line {0} is not UTF-8; save the file as UTF-8")]
    Utf8(usize),
    #[error(
        "line {0} holds a NUL character, so this is no text file, or UTF-16 without a byte order mark; save it as UTF-8"
    )]
    Nul(usize),
}

/// UTF-8, unless a byte order mark says that it is UTF-16.
fn decode(bytes: &[u8]) -> Result<String, NotText> {
    match UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) if encoding != UTF_8 => Err(NotText::Utf16),
        _ => {
            let valid = &bytes[..encoding_rs::Encoding::utf8_valid_up_to(bytes)];
            let line = |end| valid[..end].split(|&byte| byte == b'\n').count();
            let nul = valid.iter().position(|&byte| byte == 0);
            Err(nul.map_or(NotText::Utf8(line(valid.len())), |at| {
                NotText::Nul(line(at))
            }))
        }
    }
}

/// Each text that the bytes could be, for the search for secrets. A file that is only copied is
/// stored with the suite even if it is UTF-16 without a byte order mark.
pub fn possible_texts(bytes: &[u8]) -> impl Iterator<Item = String> {
    // UTF-16 has a NUL in each ASCII character.
    let encodings = [UTF_8, UTF_16LE, UTF_16BE].into_iter();
    let encodings = encodings.filter(|encoding| *encoding == UTF_8 || bytes.contains(&0));
    let texts = encodings.map(|encoding| encoding.decode(bytes));
    texts.filter_map(|(text, _, is_malformed)| (!is_malformed).then(|| text.into_owned()))
}

/// The text of a file that a user wrote, with every line ending made a line feed.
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
    // These stand for a stream that is open already, even if that goes to a file.
    let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    let is_stream = is_stream.iter().any(|place| path.starts_with(place));
    if let Ok(old) = std::fs::metadata(path) {
        // A rename would not ask whether the file may be written.
        let mut file = File::options().append(true).open(path)?;
        if is_stream || !old.is_file() {
            return file.write_all(bytes);
        }
    }
    let path = resolved(&std::path::absolute(path)?);
    let path = path.ok_or_else(|| io::Error::other("its links form a circle"))?;
    std::fs::create_dir_all(path.parent().unwrap_or(&path))?;
    replace(&path, bytes, true)
}

/// A reader sees the whole new file or none of it. With `sync`, so it is after a power cut.
pub fn replace(path: &Path, bytes: &[u8], sync: bool) -> io::Result<()> {
    let (mut file, draft) = draft_for(path)?;
    file.write_all(bytes)?;
    if sync {
        file.sync_all()?;
    }
    drop(file);
    Ok(draft.persist(path)?)
}

/// An empty file beside `path`, with its mode if it exists. It is removed unless it is persisted.
/// Its name is hidden and ends as an editor's backup does, so that watchers pass over it.
pub fn draft_for(path: &Path) -> io::Result<(File, TempPath)> {
    let (mut builder, folder) = (tempfile::Builder::new(), path.parent().unwrap_or(path));
    let draft = (builder.suffix("~")).make_in(folder, |at| File::create_new(at))?;
    if let Ok(old) = std::fs::metadata(path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(draft.into_parts())
}
