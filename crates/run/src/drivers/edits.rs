//! The `edit`, `move`, `remove` and `touch` actions.

use super::disk::{CancelFlag, make_parent, unlink, without_blocking};
use super::files::{SaveOptions, save, target};
use super::host::unix_ms;
use super::walk::walk;
use super::{Drivers, Host, Perform, Terms, file_error as error};
use crate::journal::Fault;
use crate::journal::replies::Done;
use crate::suite::actions::edits::{
    Edit, EditAction, Move, MoveAction, Remove, RemoveAction, Touch, TouchAction,
};
use crate::suite::actions::files::LinkHandling;
use crate::suite::user_files::read_file;
use crate::suite::values::ShortOr;
use crate::temp_folder::remove_tree;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, fs, io};

impl Perform for EditAction {
    async fn perform(drivers: &Drivers, request: Edit, _: Terms<'_>) -> Result<Done, Fault> {
        let path = target(&drivers.host, &request.path, request.atomic)?;
        let work = move |cancel: &CancelFlag| edit(&path, &request, cancel);
        drivers.host.disk.change(work).await
    }
}

/// On bytes, so that all else in the file stays as it is, whatever its encoding.
fn edit(path: &Path, request: &Edit, cancel: &CancelFlag) -> Result<(), Fault> {
    let (old, text) = (
        read_file(path).map_err(failed("edit", path))?,
        &*request.replace,
    );
    if text.is_empty() {
        return Err(Fault::invalid("`replace` is empty"));
    }
    let places = Vec::from_iter(memchr::memmem::find_iter(&old, text));
    let (found, wanted) = (places.len(), request.count.map_or(1, usize::from));
    if found != wanted {
        let has_crlf = memchr::memmem::find(&old, b"\r\n").is_some();
        let hint = match found == 0 && text.contains('\n') && has_crlf {
            true => "; its lines end in CRLF",
            false => "",
        };
        let path = path.display();
        let message = format!("{path} holds `{text}` {found} times, not {wanted}{hint}");
        return Err(Fault::invalid(message));
    }
    let (mut new, mut used) = (Vec::new(), 0);
    for place in places {
        new.extend([&old[used..place], request.with.as_bytes()].concat());
        used = place + text.len();
    }
    new.extend(&old[used..]);
    let options = SaveOptions {
        atomic: request.atomic,
        ..SaveOptions::default()
    };
    save(path, &new, options, cancel)
}

/// A missing file is the fault of the suite or the subject. Any other error is the machine's.
fn failed(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Fault {
    move |error| match error.kind() {
        io::ErrorKind::NotFound => Fault::invalid(Fault::io(verb, path, "it does not exist")),
        _ => Fault::io(verb, path, error),
    }
}

/// Refuses to move or remove a folder that the lane or its user needs, as an empty var could ask.
fn removable(host: &Host, verb: &'static str, path: &str) -> Result<PathBuf, Fault> {
    let path = host.replaceable(path)?;
    let Some(real) = path.canonicalize().ok().filter(|_| !path.is_symlink()) else {
        return Ok(path);
    };
    let lanes = [&host.folders.work, &host.folders.suite, &host.folders.logs].map(PathBuf::clone);
    let mut needed = (lanes.into_iter().chain(env::current_dir())).chain(env::home_dir());
    match needed.find(|dir| dir.canonicalize().is_ok_and(|dir| dir.starts_with(&real))) {
        Some(dir) => {
            let cause = format!("the run needs {}", dir.display());
            Err(Fault::invalid(Fault::io(verb, &path, cause)))
        }
        None => Ok(path),
    }
}

impl Perform for MoveAction {
    async fn perform(drivers: &Drivers, request: Move, _: Terms<'_>) -> Result<Done, Fault> {
        let from = removable(&drivers.host, "move", &request.from)?;
        let to = drivers.host.replaceable(&*request.to)?;
        let work = move |_: &CancelFlag| {
            fs::symlink_metadata(&from).map_err(failed("move", &from))?;
            let verb = format!("move {} to", from.display());
            let leads_there = |real| to.canonicalize().is_ok_and(|to| to == real);
            // Renaming a link onto the file that it leads to would leave only a link to itself.
            if from.is_symlink() && !to.is_symlink() && from.canonicalize().is_ok_and(leads_there) {
                return Err(Fault::io(&verb, &to, "it is a link to that very file"));
            }
            let moved = make_parent(&to).and_then(|()| fs::rename(&from, &to));
            moved.map_err(|error| Fault::io(&verb, &to, error))
        };
        drivers.host.disk.change(work).await
    }
}

impl Perform for RemoveAction {
    async fn perform(
        drivers: &Drivers,
        request: ShortOr<Remove>,
        _: Terms<'_>,
    ) -> Result<Done, Fault> {
        let request = request.full();
        let path = removable(&drivers.host, "remove", &request.path)?;
        let work = move |cancel: &CancelFlag| {
            let removed = match fs::symlink_metadata(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound && request.if_exists => {
                    Ok(())
                }
                Ok(there) if there.is_dir() => remove_folder(&path, cancel),
                there => there.and_then(|_| unlink(&path)),
            };
            removed.map_err(failed("remove", &path))
        };
        drivers.host.disk.change(work).await
    }
}

/// The files one by one, so that a timeout can stop it; then the folders, and whatever is left.
fn remove_folder(root: &Path, cancel: &CancelFlag) -> io::Result<()> {
    for entry in walk(root, LinkHandling::Keep, cancel, |_| false) {
        cancel.check()?;
        if let Some(file) = entry.ok().filter(|entry| entry.metadata.is_file()) {
            let _ = fs::remove_file(file.path);
        }
    }
    remove_tree(root)
}

/// A file system's clock lags behind ours by up to one tick, which may be two seconds. So it is read
/// from a new file beside `path`.
async fn await_clock(host: &Host, path: &Path, time: SystemTime) -> Result<(), Fault> {
    loop {
        let ahead = time.duration_since(SystemTime::now()).unwrap_or_default();
        tokio::time::sleep(ahead + Duration::from_millis(1)).await;
        let path = path.to_owned();
        let clock = host.disk.work(move |_| {
            let made = make_parent(&path)
                .and_then(|()| tempfile::tempfile_in(path.parent().unwrap_or(&path)));
            (made.and_then(|file| file.metadata()?.modified())).map_err(error::io("touch", &path))
        });
        // Times are known to the millisecond.
        if unix_ms(clock.await?) > unix_ms(time) {
            return Ok(());
        }
    }
}

impl Perform for TouchAction {
    async fn perform(
        drivers: &Drivers,
        request: ShortOr<Touch>,
        _: Terms<'_>,
    ) -> Result<Done, Fault> {
        let request = request.full();
        let path = drivers.host.writable(&*request.path)?;
        if let Some(after) = request.after {
            await_clock(&drivers.host, &path, after.time(SystemTime::now())).await?;
        }
        let touch = move |path: &Path| {
            if !path.exists() {
                make_parent(path)?;
                without_blocking().append(true).create(true).open(path)?;
            }
            let now = SystemTime::now();
            let time = request.time.map_or(now, |time| time.time(now)).into();
            filetime::set_file_times(path, time, time)
        };
        let work = move |_: &CancelFlag| touch(&path).map_err(error::io("touch", &path));
        drivers.host.disk.change(work).await
    }
}
