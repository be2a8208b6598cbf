//! A mount namespace in which some paths are read-only, and all else is as it was.

use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::libc;
use nix::sys::stat::Mode;
use std::ffi::{CStr, CString};
use std::io;
use std::path::PathBuf;
use std::ptr::null;

pub struct Mounts {
    /// Each path, and whether it is read-only. A later one may lie inside an earlier one.
    paths: Vec<(CString, bool)>,
    /// For anyone but root, the files that map the user to itself in a namespace of its own.
    /// Root would lose its rights over the files of others there.
    maps: Vec<(&'static CStr, String)>,
}

impl Mounts {
    pub fn new<'a>(
        closed: impl IntoIterator<Item = &'a PathBuf>,
        open: impl IntoIterator<Item = &'a PathBuf>,
    ) -> io::Result<Self> {
        let closed = closed.into_iter().map(|path| (path, true));
        let paths = closed.chain(open.into_iter().map(|path| (path, false)));
        let c_string = |path: &PathBuf| CString::new(path.as_os_str().as_encoded_bytes());
        let paths = paths.map(|(path, is_closed)| Ok((c_string(path)?, is_closed)));
        // SAFETY: neither call can fail.
        let (user, group) = unsafe { (libc::geteuid(), libc::getegid()) };
        let maps = [
            (c"/proc/self/setgroups", "deny".to_owned()),
            (c"/proc/self/uid_map", format!("{user} {user} 1")),
            (c"/proc/self/gid_map", format!("{group} {group} 1")),
        ];
        Ok(Self {
            paths: paths.collect::<io::Result<_>>()?,
            maps: maps.into_iter().filter(|_| user != 0).collect(),
        })
    }

    /// For a process that has just been forked.
    pub fn enter(&self, folder: &CStr) -> io::Result<()> {
        let user = match self.maps.is_empty() {
            true => 0,
            false => libc::CLONE_NEWUSER,
        };
        // SAFETY: it takes no pointer.
        Errno::result(unsafe { libc::unshare(libc::CLONE_NEWNS | user) })?;
        for (file, text) in &self.maps {
            let file = open(*file, OFlag::O_WRONLY, Mode::empty())?;
            nix::unistd::write(file, text.as_bytes())?;
        }
        // Or what is mounted here would show outside too.
        mount(c"/", libc::MS_SLAVE)?;
        for (path, is_closed) in &self.paths {
            match mount(path, libc::MS_BIND) {
                Err(Errno::ENOENT) => {}
                mounted => mounted.and_then(|()| set_read_only(path, *is_closed))?,
            }
        }
        // The working directory still refers to the old, writable mount.
        Ok(nix::unistd::chdir(folder)?)
    }
}

fn mount(path: &CStr, flag: libc::c_ulong) -> nix::Result<()> {
    let path = path.as_ptr();
    // SAFETY: the path ends in NUL, and neither kind of mount reads a type or data.
    Errno::result(unsafe { libc::mount(path, path, null(), flag | libc::MS_REC, null()) }).map(drop)
}

/// With all that is mounted below it.
fn set_read_only(path: &CStr, is_closed: bool) -> nix::Result<()> {
    const READ_ONLY: u64 = 1;
    // The kernel's `mount_attr`: what to set, what to clear, and two fields that we do not use.
    let (attributes, flags) = match is_closed {
        true => ([READ_ONLY, 0, 0, 0], libc::AT_RECURSIVE),
        false => ([0, READ_ONLY, 0, 0], 0),
    };
    // SAFETY: the path ends in NUL, and the size is that of the array.
    let done = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            path.as_ptr(),
            flags,
            attributes.as_ptr(),
            size_of_val(&attributes),
        )
    };
    Errno::result(done).map(drop)
}
