//! What a call is about to do. We never see its result, so that is told from the files as they are.

use super::caller::Caller;
use super::calls::{Call, Flags, PathArgument};
use super::lookup::{Kind, Outside, Target, resolve};
use crate::drivers::tracer::record::Access;
use nix::libc;
use nix::unistd::{AccessFlags, access};
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Effects {
    /// Only those below the folder.
    pub accesses: Vec<(Access, PathBuf)>,
    pub renamed: Option<(PathBuf, PathBuf)>,
    /// The program that replaces the caller's, and its command line.
    pub executed: Option<(PathBuf, Vec<String>)>,
}

pub struct Inspection<'a> {
    pub folder: &'a Path,
    pub outside: &'a mut Outside,
    pub caller: Caller,
    pub arguments: [u64; 6],
    pub effects: Effects,
}

fn has(flags: i32, wanted: i32) -> bool {
    flags & wanted == wanted
}

impl Inspection<'_> {
    pub fn inspect(mut self, call: Call) -> io::Result<Effects> {
        match call {
            Call::Open(path, flags) => self.open(path, self.flags(flags)?)?,
            Call::Look(path, flags) | Call::Touch(path, flags) => {
                let follow = !has(self.flags(flags)?, libc::AT_SYMLINK_NOFOLLOW);
                let access = match call {
                    Call::Look(..) => Access::Found,
                    _ => Access::Written,
                };
                if let Some(target) = self.inside(path, follow)? {
                    self.note_if_exists(access, &target);
                }
            }
            Call::Make(path) => self.make(path)?,
            Call::Link(from, to, flags) => {
                let follow = has(self.flags(flags)?, libc::AT_SYMLINK_FOLLOW);
                let source = self.inside(from, follow)?;
                if source.is_none_or(|source| self.note_if_exists(Access::Read, &source)) {
                    self.make(to)?;
                }
            }
            Call::Rename(from, to, flags) => self.rename(from, to, self.flags(flags)?)?,
            Call::Remove(path, flags) => self.remove(path, self.flags(flags)?)?,
            Call::Execute(path, flags) => self.execute(path, self.flags(flags)?)?,
            Call::List => {
                if let Some(folder) = self.caller.path_of(self.arguments[0] as i32)? {
                    self.note(Access::Listed, &folder);
                }
            }
            Call::ChangeView | Call::HandleChildSignal => {}
        }
        // Each of these can put a link where there was none.
        if matches!(call, Call::Make(_) | Call::Link(..) | Call::Rename(..)) {
            self.outside.forget();
        }
        Ok(self.effects)
    }

    fn flags(&self, flags: Flags) -> io::Result<i32> {
        Ok(match flags {
            Flags::Fixed(flags) => flags,
            Flags::Argument(position) => self.arguments[position] as i32,
            Flags::Behind(position) => self.caller.number(self.arguments[position])? as i32,
        })
    }

    fn note(&mut self, access: Access, path: &Path) {
        if path.starts_with(self.folder) {
            self.effects.accesses.push((access, path.to_owned()));
        }
    }

    /// Notes it as missing otherwise. Gives whether it exists.
    fn note_if_exists(&mut self, access: Access, target: &Target) -> bool {
        match target.exists() {
            true => self.note(access, &target.path),
            false => self.note(Access::Missing, &target.path),
        }
        target.exists()
    }

    /// The folder that a path starts from, and the path.
    fn spelling(&self, argument: PathArgument) -> io::Result<Option<(PathBuf, PathBuf)>> {
        let address = self.arguments[argument.path];
        let Some(bytes) = self.caller.string(address, libc::PATH_MAX as usize)? else {
            return Ok(None);
        };
        let path = PathBuf::from(OsStr::from_bytes(&bytes));
        if path.is_absolute() {
            return Ok(Some(("/".into(), path)));
        }
        let descriptor = (argument.folder).map_or(libc::AT_FDCWD, |at| self.arguments[at] as i32);
        Ok(self.caller.path_of(descriptor)?.map(|start| (start, path)))
    }

    fn follow(&mut self, start: PathBuf, path: &Path, follow: bool) -> io::Result<Option<Target>> {
        // The folder's own path has no links, so there is no need to walk it.
        let (start, path) = match path.strip_prefix(self.folder) {
            Ok(below) => (self.folder.to_owned(), below),
            Err(_) => (start, path),
        };
        let mut links = Vec::new();
        let target = resolve(self.caller, start, path, follow, &mut links);
        links.iter().for_each(|link| self.note(Access::Read, link));
        target
    }

    /// Where a path leads. None if it is empty, and perhaps if it leads outside the folder.
    fn inside(&mut self, argument: PathArgument, follow: bool) -> io::Result<Option<Target>> {
        let Some((start, path)) = self.spelling(argument)? else {
            return Ok(None);
        };
        if path.as_os_str().is_empty() || self.outside.holds(&start.join(&path)) {
            return Ok(None);
        }
        self.follow(start, &path, follow)
    }

    fn anywhere(&mut self, argument: PathArgument, follow: bool) -> io::Result<Option<Target>> {
        match self.spelling(argument)? {
            Some((start, path)) if !path.as_os_str().is_empty() => {
                self.follow(start, &path, follow)
            }
            _ => Ok(None),
        }
    }

    fn open(&mut self, path: PathArgument, flags: i32) -> io::Result<()> {
        let must_be_new = has(flags, libc::O_CREAT | libc::O_EXCL);
        let follow = !must_be_new && !has(flags, libc::O_NOFOLLOW);
        let Some(target) = self.inside(path, follow)? else {
            return Ok(());
        };
        if target.kind == Kind::Absent && has(flags, libc::O_CREAT) {
            self.note(Access::Written, &target.path);
            return Ok(());
        }
        let gives_no_content = must_be_new || flags & (libc::O_PATH | libc::O_DIRECTORY) != 0;
        if target.kind != Kind::File || gives_no_content {
            self.note_if_exists(Access::Found, &target);
            return Ok(());
        }
        let (mode, empties) = (flags & libc::O_ACCMODE, has(flags, libc::O_TRUNC));
        if mode != libc::O_WRONLY && !empties {
            self.note(Access::Read, &target.path);
        }
        if mode != libc::O_RDONLY || empties {
            self.note(Access::Written, &target.path);
        }
        Ok(())
    }

    fn make(&mut self, path: PathArgument) -> io::Result<()> {
        match self.inside(path, false)? {
            Some(target) if target.kind == Kind::Absent => self.note(Access::Written, &target.path),
            Some(target) => drop(self.note_if_exists(Access::Found, &target)),
            None => {}
        }
        Ok(())
    }

    fn remove(&mut self, path: PathArgument, flags: i32) -> io::Result<()> {
        let Some(target) = self.inside(path, false)? else {
            return Ok(());
        };
        let is_full = || (target.path.read_dir()).is_ok_and(|mut all| all.next().is_some());
        let access = match (target.kind == Kind::Folder, has(flags, libc::AT_REMOVEDIR)) {
            (false, false) => Access::Removed,
            (true, true) if !is_full() => Access::Removed,
            _ => Access::Found,
        };
        self.note_if_exists(access, &target);
        Ok(())
    }

    fn rename(&mut self, from: PathArgument, to: PathArgument, flags: i32) -> io::Result<()> {
        let (Some(from), Some(to)) = (self.anywhere(from, false)?, self.anywhere(to, false)?)
        else {
            return Ok(());
        };
        let exchanges = has(flags, libc::RENAME_EXCHANGE as i32);
        let is_possible = match to.kind {
            Kind::Unreachable => false,
            Kind::Absent => !exchanges,
            _ if has(flags, libc::RENAME_NOREPLACE as i32) => false,
            _ => exchanges || (to.kind == Kind::Folder) == (from.kind == Kind::Folder),
        };
        if !from.exists() || !is_possible || from.path == to.path {
            self.note_if_exists(Access::Found, &from);
            self.note_if_exists(Access::Found, &to);
            return Ok(());
        }
        match exchanges {
            true => self.note(Access::Written, &from.path),
            false => self.note(Access::Removed, &from.path),
        }
        self.note(Access::Written, &to.path);
        self.effects.renamed = Some((from.path, to.path));
        Ok(())
    }

    fn execute(&mut self, path: PathArgument, flags: i32) -> io::Result<()> {
        let target = match self.spelling(path)? {
            // As `fexecve` names the file that is open as the descriptor.
            Some((file, rest)) if rest.as_os_str().is_empty() => {
                self.follow("/".into(), &file, true)?
            }
            Some((start, rest)) => {
                self.follow(start, &rest, !has(flags, libc::AT_SYMLINK_NOFOLLOW))?
            }
            None => None,
        };
        let Some(target) = target else {
            return Ok(());
        };
        if target.kind != Kind::File || access(&target.path, AccessFlags::X_OK).is_err() {
            self.note_if_exists(Access::Found, &target);
            return Ok(());
        }
        self.note(Access::Executed, &target.path);
        // The kernel opens a script's interpreter with no call of the process.
        if let Some(interpreter) = interpreter_of(&target.path)
            && let Some(start) = self.caller.path_of(libc::AT_FDCWD)?
            && let Some(interpreter) = self.follow(start, &interpreter, true)?
        {
            self.note_if_exists(Access::Executed, &interpreter);
        }
        // In `tool <in >out` the shell opens both files, but it is the tool that uses them.
        for (descriptor, access) in [(0, Access::Read), (1, Access::Written)] {
            if let Some(file) = self.caller.path_of(descriptor)?.filter(|it| it.is_file()) {
                self.note(access, &file);
            }
        }
        let command = self.caller.command(self.arguments[path.path + 1])?;
        self.effects.executed = Some((target.path, command));
        Ok(())
    }
}

/// The program that a file's `#!` line names.
fn interpreter_of(script: &Path) -> Option<PathBuf> {
    let (mut options, mut start) = (std::fs::File::options(), [0; 256]);
    let options = options.read(true).custom_flags(libc::O_NONBLOCK);
    let length = options.open(script).ok()?.read(&mut start).ok()?;
    let line = start.get(..length)?.strip_prefix(b"#!")?;
    let line = line.split(|byte| b"\n\0".contains(byte)).next()?;
    let mut words = line.split(|byte| b" \t".contains(byte));
    Some(OsStr::from_bytes(words.find(|word| !word.is_empty())?).into())
}
