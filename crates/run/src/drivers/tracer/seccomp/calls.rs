//! The system calls that are traced, and where each has its arguments.

use nix::libc::{self, c_long};

/// The positions of a path's arguments.
#[derive(Clone, Copy)]
pub struct PathArgument {
    /// The descriptor of the folder that it is relative to. None for the working directory.
    pub folder: Option<usize>,
    pub path: usize,
}

#[derive(Clone, Copy)]
pub enum Flags {
    Fixed(i32),
    Argument(usize),
    /// The argument points to a structure that starts with them.
    Behind(usize),
}

#[derive(Clone, Copy)]
pub enum Call {
    Open(PathArgument, Flags),
    Look(PathArgument, Flags),
    /// Changes the size or the times of a file that exists.
    Touch(PathArgument, Flags),
    Make(PathArgument),
    Link(PathArgument, PathArgument, Flags),
    Rename(PathArgument, PathArgument, Flags),
    Remove(PathArgument, Flags),
    /// Its words are the argument after the path.
    Execute(PathArgument, Flags),
    /// Reads the entries of the folder that is open as its first argument.
    List,
    /// After it, a path may mean another file to the caller than to us.
    ChangeView,
    /// Sets the handler of SIGCHLD.
    HandleChildSignal,
}

/// The kernel's `AUDIT_ARCH` value of this processor. None if there is no table for it.
pub const ARCHITECTURE: Option<u32> = match () {
    () if cfg!(target_pointer_width = "32") || cfg!(target_endian = "big") => None,
    () if cfg!(target_arch = "x86_64") => Some(0xc000_003e),
    () if cfg!(target_arch = "aarch64") => Some(0xc000_00b7),
    () => None,
};

/// The 32-bit calls that touch no path and are frequent or cannot fail: `exit`, `read`, `write`, both
/// returns from a signal, `futex` and `exit_group`. Any other shows that such a program runs.
pub const HARMLESS_32_BIT: [u32; 7] = {
    let exit_group = if cfg!(target_arch = "x86_64") {
        252
    } else {
        248
    };
    [1, 3, 4, 119, 173, 240, exit_group]
};

const fn plain(path: usize) -> PathArgument {
    PathArgument { folder: None, path }
}

const fn at(folder: usize) -> PathArgument {
    PathArgument {
        folder: Some(folder),
        path: folder + 1,
    }
}

const NONE: Flags = Flags::Fixed(0);
const NO_FOLLOW: Flags = Flags::Fixed(libc::AT_SYMLINK_NOFOLLOW);

pub fn all() -> impl Iterator<Item = (c_long, Call)> {
    use Call::*;
    use Flags::*;
    let calls = [
        (libc::SYS_openat, Open(at(0), Argument(2))),
        (libc::SYS_openat2, Open(at(0), Behind(2))),
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        (libc::SYS_newfstatat, Look(at(0), Argument(3))),
        (libc::SYS_statx, Look(at(0), Argument(2))),
        (libc::SYS_faccessat, Look(at(0), NONE)),
        (libc::SYS_faccessat2, Look(at(0), Argument(3))),
        (libc::SYS_readlinkat, Look(at(0), NO_FOLLOW)),
        (libc::SYS_chdir, Look(plain(0), NONE)),
        (libc::SYS_getdents64, List),
        (libc::SYS_execve, Execute(plain(0), NONE)),
        (libc::SYS_execveat, Execute(at(0), Argument(4))),
        (libc::SYS_truncate, Touch(plain(0), NONE)),
        (libc::SYS_utimensat, Touch(at(0), Argument(3))),
        (libc::SYS_mkdirat, Make(at(0))),
        (libc::SYS_mknodat, Make(at(0))),
        (libc::SYS_symlinkat, Make(at(1))),
        (libc::SYS_linkat, Link(at(0), at(2), Argument(4))),
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        (libc::SYS_renameat, Rename(at(0), at(2), NONE)),
        (libc::SYS_renameat2, Rename(at(0), at(2), Argument(4))),
        (libc::SYS_unlinkat, Remove(at(0), Argument(2))),
        (libc::SYS_rt_sigaction, HandleChildSignal),
        (libc::SYS_chroot, ChangeView),
        (libc::SYS_pivot_root, ChangeView),
        (libc::SYS_mount, ChangeView),
        (libc::SYS_move_mount, ChangeView),
        (libc::SYS_setns, ChangeView),
        (libc::SYS_open_by_handle_at, ChangeView),
    ];
    #[cfg(target_arch = "x86_64")]
    let older = [
        (libc::SYS_open, Open(plain(0), Argument(1))),
        (
            libc::SYS_creat,
            Open(plain(0), Fixed(libc::O_CREAT | libc::O_WRONLY)),
        ),
        (libc::SYS_stat, Look(plain(0), NONE)),
        (libc::SYS_lstat, Look(plain(0), NO_FOLLOW)),
        (libc::SYS_access, Look(plain(0), NONE)),
        (libc::SYS_readlink, Look(plain(0), NO_FOLLOW)),
        (libc::SYS_getdents, List),
        (libc::SYS_utime, Touch(plain(0), NONE)),
        (libc::SYS_utimes, Touch(plain(0), NONE)),
        (libc::SYS_futimesat, Touch(at(0), NONE)),
        (libc::SYS_mkdir, Make(plain(0))),
        (libc::SYS_mknod, Make(plain(0))),
        (libc::SYS_symlink, Make(plain(1))),
        (libc::SYS_link, Link(plain(0), plain(1), NONE)),
        (libc::SYS_rename, Rename(plain(0), plain(1), NONE)),
        (libc::SYS_unlink, Remove(plain(0), NONE)),
        (libc::SYS_rmdir, Remove(plain(0), Fixed(libc::AT_REMOVEDIR))),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let older = [];
    calls.into_iter().chain(older)
}
