//! The memory and the descriptors of a thread that waits in a traced call.

use crate::drivers::tracer::record::text_of;
use nix::errno::Errno;
use nix::libc;
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// Of a command line.
const MAX_WORDS: usize = 64;
const MAX_COMMAND_BYTES: usize = 2048;
/// Most paths fit in it, and it divides every page size, so a read never runs into an absent page.
const CHUNK: u64 = 256;

/// A thread's id.
#[derive(Clone, Copy)]
pub struct Caller(pub u32);

fn span(address: u64, length: usize) -> libc::iovec {
    libc::iovec {
        iov_base: address as _,
        iov_len: length,
    }
}

impl Caller {
    fn read(self, address: u64, into: &mut [u8]) -> io::Result<()> {
        let ours = span(into.as_mut_ptr() as _, into.len());
        let theirs = span(address, into.len());
        // SAFETY: the kernel writes at most the length of `into`.
        let read = unsafe { libc::process_vm_readv(self.0 as _, &ours, 1, &theirs, 1, 0) };
        match Errno::result(read)? as usize == into.len() {
            true => Ok(()),
            false => Err(Errno::EFAULT.into()),
        }
    }

    pub fn number(self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes)?;
        Ok(u64::from_ne_bytes(bytes))
    }

    pub fn set_number(self, address: u64, number: u64) -> io::Result<()> {
        let ours = span(&raw const number as _, size_of_val(&number));
        let theirs = span(address, size_of_val(&number));
        // SAFETY: of our memory, the kernel only reads `number`.
        let written = unsafe { libc::process_vm_writev(self.0 as _, &ours, 1, &theirs, 1, 0) };
        Ok(Errno::result(written).map(drop)?)
    }

    /// The bytes up to a NUL. None if there are `limit` or more.
    pub fn string(self, mut address: u64, limit: usize) -> io::Result<Option<Vec<u8>>> {
        let (mut bytes, mut buffer) = (Vec::new(), [0; CHUNK as usize]);
        while bytes.len() < limit {
            let chunk = &mut buffer[(address % CHUNK) as usize..];
            self.read(address, chunk)?;
            if let Ok(end) = std::ffi::CStr::from_bytes_until_nul(chunk) {
                bytes.extend_from_slice(end.to_bytes());
                break;
            }
            bytes.extend_from_slice(chunk);
            address = address.wrapping_add(chunk.len() as u64);
        }
        Ok((bytes.len() < limit).then_some(bytes))
    }

    /// The start of an `argv`. Whole words only: a secret that was cut in two would escape redaction.
    pub fn command(self, argv: u64) -> io::Result<Vec<String>> {
        let (mut words, mut room) = (Vec::new(), MAX_COMMAND_BYTES);
        for entry in (argv..u64::MAX).step_by(8).take_while(|_| argv != 0) {
            let address = self.number(entry)?;
            if address == 0 {
                break;
            }
            let word = self.string(address, room)?;
            let Some(word) = word.filter(|_| words.len() < MAX_WORDS) else {
                words.push("…".to_owned());
                break;
            };
            room -= word.len();
            words.push(text_of(&word));
        }
        Ok(words)
    }

    /// The path of a descriptor or of the working directory, or the last path of what has been
    /// removed. None if it has no path, as a pipe, or is not open.
    pub fn path_of(self, descriptor: i32) -> io::Result<Option<PathBuf>> {
        let link = match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.0),
            _ => format!("/proc/{}/fd/{descriptor}", self.0),
        };
        let path = match std::fs::read_link(&link) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other?,
        };
        let is_removed = |_: &_| std::fs::metadata(&link).is_ok_and(|facts| facts.nlink() == 0);
        let former = path.as_os_str().as_bytes().strip_suffix(b" (deleted)");
        let former = former.filter(is_removed).map(OsStr::from_bytes);
        Ok(Some(former.map(PathBuf::from).unwrap_or(path)).filter(|path| path.is_absolute()))
    }

    /// The ids of its process and of that one's parent.
    pub fn process_and_parent(self) -> io::Result<(u32, u32)> {
        let status = std::fs::read(format!("/proc/{}/status", self.0))?;
        let status = String::from_utf8_lossy(&status);
        let field = |name| {
            let value = status.lines().find_map(|line| line.strip_prefix(name))?;
            value.trim().parse().ok()
        };
        (field("Tgid:").zip(field("PPid:"))).ok_or(io::ErrorKind::InvalidData.into())
    }
}
