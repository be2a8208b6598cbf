//! Landlock can only allow, so it closes a path by allowing all that lies beside the way to it.
//! Nothing new can then be made in the folders on that way.

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, RulesetAttr, RulesetCreatedAttr, path_beneath_rules,
};
use nix::errno::Errno;
use std::collections::BTreeSet;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

/// The first that can forbid truncation. Before the second, no file could change its folder.
const NEEDED: ABI = ABI::V3;

pub struct Ruleset(OwnedFd);

impl Ruleset {
    pub fn new(closed: &[&PathBuf], open: &[&PathBuf]) -> io::Result<Self> {
        let way: BTreeSet<&Path> = closed.iter().flat_map(|path| path.ancestors()).collect();
        let above: BTreeSet<&Path> =
            (closed.iter().flat_map(|path| path.ancestors().skip(1))).collect();
        let entries = above.iter().flat_map(std::fs::read_dir).flatten().flatten();
        // A rule for a link would be one for what it leads to.
        let beside = entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()))
            .map(|entry| entry.path())
            .filter(|path| !way.contains(&**path));
        let allowed = beside.chain(open.iter().map(|folder| (*folder).clone()));
        let writing = AccessFs::from_write(NEEDED);
        let ruleset = landlock::Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(writing)
            .and_then(landlock::Ruleset::create)
            .and_then(|ruleset| ruleset.add_rules(path_beneath_rules(allowed, writing)));
        let ruleset: Option<OwnedFd> = ruleset.map_err(io::Error::other)?.into();
        ruleset.map(Self).ok_or(io::ErrorKind::Unsupported.into())
    }

    /// For a process that has just been forked.
    pub fn enter(&self) -> io::Result<()> {
        nix::sys::prctl::set_no_new_privs()?;
        let call = nix::libc::SYS_landlock_restrict_self;
        // SAFETY: it takes no pointer.
        Ok(Errno::result(unsafe { nix::libc::syscall(call, self.0.as_raw_fd(), 0) }).map(drop)?)
    }
}
