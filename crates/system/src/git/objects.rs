//! Writes and reads git's objects byte for byte: no index, work tree or filter has a part in it.

use super::run::{NoAnswer, command, text};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

/// `fast-import` needs a ref to commit to. It is reset at the end, and so never written.
const SCRATCH: &str = "refs/proofmark/scratch";
/// Smaller commits become loose objects, since many packs slow a repository down.
const KEPT_AS_A_PACK: u64 = 16 << 20;

/// A commit without parents, whose hash depends on its files, message and time alone.
pub struct NewCommit(BufWriter<File>);

impl NewCommit {
    pub fn begin(message: &str, unix_time: u64) -> io::Result<Self> {
        let mut stream = BufWriter::new(tempfile::tempfile()?);
        writeln!(stream, "feature done\ncommit {SCRATCH}\nmark :1")?;
        writeln!(
            stream,
            "committer Proofmark <proofmark@invalid> {unix_time} +0000"
        )?;
        writeln!(stream, "data {}\n{message}", message.len())?;
        Ok(Self(stream))
    }

    pub fn add(&mut self, path: &str, size: u64, content: impl Read) -> io::Result<()> {
        let quoted = String::from_iter(path.bytes().map(|byte| format!("\\{byte:03o}")));
        writeln!(self.0, "M 100644 inline \"{quoted}\"\ndata {size}")?;
        match io::copy(&mut content.take(size), &mut self.0)? == size {
            true => writeln!(self.0),
            false => Err(io::ErrorKind::UnexpectedEof.into()),
        }
    }

    /// Gives its hash. No ref leads to it yet.
    pub fn write(mut self) -> Result<String, NoAnswer> {
        writeln!(self.0, "\nget-mark :1\nreset {SCRATCH}\ndone")?;
        let mut stream = self.0.into_inner().map_err(io::Error::from)?;
        let mut args = vec!["-c", "core.ignoreCase=false"];
        // Or git would compress it again to make loose objects, and a third time to push those.
        if stream.stream_position()? > KEPT_AS_A_PACK {
            args.extend(["-c", "fastimport.unpackLimit=0"]);
        }
        args.extend(["fast-import", "--quiet"]);
        stream.rewind()?;
        text(command(Path::new("."), &args).stdin_file(stream))
    }
}

pub struct TreeEntry {
    pub mode: String,
    pub name: Vec<u8>,
    pub object: String,
}

impl TreeEntry {
    pub const FOLDER: &str = "40000";
    pub const FILE: &str = "100644";
}

/// One `git cat-file` for any number of objects. After an error it can read no more.
pub struct Reader {
    git: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Drop for Reader {
    fn drop(&mut self) {
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}

impl Reader {
    pub fn start() -> io::Result<Self> {
        let mut git = Command::new("git")
            .args(["--no-replace-objects", "cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let pipes = git.stdin.take().zip(git.stdout.take());
        let (requests, replies) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self {
            git,
            requests,
            replies: BufReader::new(replies),
        })
    }

    /// Hands the object's size and content to `take`, which must read all of it or fail.
    pub fn read<T, E>(
        &mut self,
        (object, kind): (&str, &str),
        take: impl FnOnce(u64, &mut dyn Read) -> Result<T, E>,
    ) -> io::Result<Result<T, E>> {
        self.requests.write_all(format!("{object}\n").as_bytes())?;
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        let size = match Vec::from_iter(header.split_whitespace())[..] {
            [_, found, size] if found == kind => size.parse().ok(),
            _ => None,
        };
        let size = size.ok_or_else(|| io::Error::other(format!("git has no {kind} {object}")))?;
        let taken = take(size, &mut (&mut self.replies).take(size));
        if taken.is_ok() {
            self.replies.read_exact(&mut [0])?;
        }
        Ok(taken)
    }

    /// The entries of a tree, or of a commit's, if they take at most `limit` bytes.
    pub fn tree(&mut self, object: &str, limit: u64) -> io::Result<Vec<TreeEntry>> {
        let mut bytes = Vec::new();
        self.read(
            (&format!("{object}^{{tree}}"), "tree"),
            |size, content| match size <= limit {
                true => content.read_to_end(&mut bytes),
                false => Err(io::ErrorKind::FileTooLarge.into()),
            },
        )??;
        // An entry is its mode, a space, its name, a zero and its object's hash in binary.
        let (mut rest, mut entries) = (bytes.as_slice(), Vec::new());
        while !rest.is_empty() {
            let entry = || {
                let (head, tail) = rest.split_at(memchr::memchr(0, rest)?);
                let (mode, name) = head.split_at(memchr::memchr(b' ', head)?);
                let (hash, rest) = tail[1..].split_at_checked(object.len() / 2)?;
                let entry = TreeEntry {
                    mode: String::from_utf8_lossy(mode).into_owned(),
                    name: name[1..].to_vec(),
                    object: hex::encode(hash),
                };
                Some((entry, rest))
            };
            let (entry, after) = entry().ok_or(io::ErrorKind::InvalidData)?;
            entries.push(entry);
            rest = after;
        }
        Ok(entries)
    }
}
