//! The tree of a stored run. `files/` holds files as they are. A large run has its journals, logs and
//! evidence in the files `packed/N`: each file's name, size and content in a row, as [`columns`] splits them.
//! A file that git hosts would refuse for its size is cut into `pieces/PATH/N`.

use super::columns;
use crate::bundle::folder::Flaw;
use crate::evidence::{SUITE, SUMMARY};
use crate::git::objects::{NewCommit, Reader, TreeEntry};
use crate::unpack::Unpacker;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

const PLAIN: &str = "files";
const PACKED: &str = "packed";
const PIECES: &str = "pieces";
/// GitHub takes no object of more than 100 MB.
const MAX_OBJECT: u64 = 90 << 20;
const PIECE: u64 = 32 << 20;
/// A smaller run is not packed: it would save little, and `git show` could no longer print its files.
const PACKED_FROM: u64 = 256 << 10;
/// A pack is held in memory. It is closed at this size, and takes no file that is larger.
const PACK: u64 = 16 << 20;
const MAX_PACK: u64 = 3 * PACK;
/// An item can be longer than the value that it stands for, but the parts never grow by more than this.
const GROWTH: u64 = 4;
const MAX_TREE: u64 = 16 << 20;

/// A file to be stored.
pub struct FileToStore {
    /// From the run's folder.
    pub name: String,
    pub path: PathBuf,
    pub size: u64,
}

fn add_plain(
    commit: &mut NewCommit,
    FileToStore { name, path, size }: &FileToStore,
) -> io::Result<()> {
    let mut file = File::open(path)?;
    if *size <= MAX_OBJECT {
        return commit.add(&format!("{PLAIN}/{name}"), *size, file);
    }
    (0..size.div_ceil(PIECE)).try_for_each(|number| {
        let size = PIECE.min(size - number * PIECE);
        commit.add(&format!("{PIECES}/{name}/{number:02}"), size, &mut file)
    })
}

/// False if these bytes gain nothing by it.
fn add_pack(commit: &mut NewCommit, number: usize, whole: &[u8]) -> io::Result<bool> {
    let Some(parts) = columns::split(whole).filter(|parts| parts.len() as u64 <= MAX_OBJECT) else {
        return Ok(false);
    };
    // The store may be the only copy, so check that the pack can be read back.
    if joined(&parts).is_none_or(|joined| joined != whole) {
        return Err(io::Error::other(
            "a fault in Proofmark itself: its files would not unpack",
        ));
    }
    commit.add(&format!("{PACKED}/{number}"), parts.len() as u64, &*parts)?;
    Ok(true)
}

/// Refuses parts that unpack to far less than their size. They could be repeated to waste time within a
/// run's limits.
fn joined(parts: &[u8]) -> Option<Vec<u8>> {
    let whole = columns::join(parts, MAX_PACK as usize)?;
    (parts.len() as u64 <= 2 * GROWTH * (whole.len() as u64 + 8)).then_some(whole)
}

pub fn add(commit: &mut NewCommit, files: &[FileToStore]) -> io::Result<()> {
    // A suite's files are the same from run to run, so git keeps them once.
    let varies = |file: &&FileToStore| {
        file.size <= PACK && file.name != SUMMARY && file.name.split('/').nth(1) != Some(SUITE)
    };
    let is_large = files
        .iter()
        .filter(varies)
        .map(|file| file.size)
        .sum::<u64>()
        >= PACKED_FROM;
    let (packed, plain): (Vec<_>, Vec<_>) = files.iter().partition(|file| is_large && varies(file));
    plain
        .into_iter()
        .try_for_each(|file| add_plain(commit, file))?;
    let (mut whole, mut first, mut number) = (Vec::new(), 0, 0);
    for (index, file) in packed.iter().enumerate() {
        let bytes = std::fs::read(&file.path)?;
        whole.extend(format!("{}\0{}\0", file.name, bytes.len()).bytes());
        whole.extend(bytes);
        if whole.len() as u64 >= PACK || index + 1 == packed.len() {
            match add_pack(commit, number, &std::mem::take(&mut whole))? {
                true => number += 1,
                false => {
                    (packed[first..=index].iter()).try_for_each(|file| add_plain(commit, file))?
                }
            }
            first = index + 1;
        }
    }
    Ok(())
}

pub fn add_bytes(commit: &mut NewCommit, name: &str, bytes: &[u8]) -> io::Result<()> {
    commit.add(&format!("{PLAIN}/{name}"), bytes.len() as u64, bytes)
}

fn unreadable(error: io::Error) -> Flaw {
    Flaw::unreadable("it", error)
}

fn unknown(name: &[u8]) -> Flaw {
    Flaw::UnknownPart(String::from_utf8_lossy(name).into_owned())
}

/// Treats the commit as untrusted, since anyone who can push may have written it.
pub fn unpack(git: &mut Reader, commit: &str, to: &mut Unpacker<'_>) -> Result<(), Flaw> {
    for top in git.tree(commit, MAX_TREE).map_err(unreadable)? {
        match str::from_utf8(&top.name) {
            Ok(part @ (PLAIN | PIECES)) => unpack_folder(git, (&top.object, part), "", to)?,
            Ok(PACKED) => {
                for pack in git.tree(&top.object, MAX_TREE).map_err(unreadable)? {
                    let read = |size, content: &mut dyn Read| unpack_pack(size, content, to);
                    git.read((&pack.object, "blob"), read)
                        .map_err(unreadable)??;
                }
            }
            _ => return Err(unknown(&top.name)),
        }
    }
    Ok(())
}

fn unpack_folder(
    git: &mut Reader,
    (tree, part): (&str, &str),
    prefix: &str,
    to: &mut Unpacker<'_>,
) -> Result<(), Flaw> {
    let entries = git.tree(tree, MAX_TREE).map_err(unreadable)?;
    // They stay in memory while the folders among them are unpacked, so they count from now.
    for entry in entries
        .iter()
        .filter(|entry| entry.mode == TreeEntry::FOLDER)
    {
        // A few trees that name each other can stand for billions of folders.
        to.allowance.take(
            &(prefix.to_owned() + &String::from_utf8_lossy(&entry.name)),
            0,
        )?;
    }
    let (folders, files): (Vec<_>, Vec<_>) = entries
        .into_iter()
        .partition(|entry| entry.mode == TreeEntry::FOLDER);
    for (index, TreeEntry { mode, name, object }) in files.into_iter().enumerate() {
        let path = prefix.to_owned() + &String::from_utf8_lossy(&name);
        if mode != TreeEntry::FILE {
            return Err(Flaw::NotPlain(path));
        }
        let file = |size, content: &mut dyn Read| match (part, index) {
            (PIECES, 0) => to.file(prefix.trim_end_matches('/'), size, content),
            (PIECES, _) => to.append(prefix.trim_end_matches('/'), size, content),
            _ => to.file(&path, size, content),
        };
        git.read((&object, "blob"), file).map_err(unreadable)??;
    }
    folders
        .into_iter()
        .try_for_each(|TreeEntry { name, object, .. }| {
            let prefix = format!("{prefix}{}/", String::from_utf8_lossy(&name));
            unpack_folder(git, (&object, part), &prefix, to)
        })
}

fn unpack_pack(size: u64, content: &mut dyn Read, to: &mut Unpacker<'_>) -> Result<(), Flaw> {
    if size > GROWTH * MAX_PACK {
        return Err(Flaw::TooLarge(PACKED.to_owned(), GROWTH * MAX_PACK));
    }
    to.allowance.take(PACKED, 0)?;
    let mut parts = vec![0; size as usize];
    content.read_exact(&mut parts).map_err(unreadable)?;
    let damaged = || Flaw::Unpacking("its packed files".to_owned(), "they are damaged".to_owned());
    let whole = joined(&parts).ok_or_else(damaged)?;
    let mut rest = whole.as_slice();
    while !rest.is_empty() {
        let (name, mut content) = next_file(&mut rest).ok_or_else(damaged)?;
        to.file(name, content.len() as u64, &mut content)?;
    }
    Ok(())
}

fn next_file<'a>(rest: &mut &'a [u8]) -> Option<(&'a str, &'a [u8])> {
    let mut fields = rest.splitn(3, |byte| *byte == 0);
    let mut text = || str::from_utf8(fields.next()?).ok();
    let (name, size) = (text()?, text()?.parse().ok()?);
    let (content, after) = fields.next()?.split_at_checked(size)?;
    *rest = after;
    Some((name, content))
}
