//! The `edit`, `move`, `remove` and `touch` actions.

use super::disk::{Patience, without_blocking};
use super::files::{Manner, make_parent, save, target};
use super::host::unix_ms;
use super::{Drivers, Host, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::Done;
use crate::suite::actions::edits::{
    Edit, EditAction, Move, MoveAction, Remove, RemoveAction, Touch, TouchAction,
};
use crate::suite::user_files::read_file;
use crate::suite::values::ShortOr;
use crate::temp_folder::remove_tree;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, io};

impl Perform for EditAction {
    async fn perform(drivers: &Drivers, request: Edit, _: Terms<'_>) -> Result<Done, Fault> {
        let path = target(&drivers.host, &request.path, request.atomic)?;
        drivers
            .host
            .disk
            .work(move |patience| edit(&path, &request, patience))
            .await
            .map(|()| Done {})
    }
}

/// On bytes, so that all else in the file stays as it is, whatever its encoding.
fn edit(path: &Path, request: &Edit, patience: &Patience) -> Result<(), Fault> {
    let old = read_file(path).map_err(missing("edit", path))?;
    if request.replace.is_empty() {
        return Err(Fault::invalid("`replace` is empty"));
    }
    let places: Vec<usize> = memchr::memmem::find_iter(&old, &*request.replace).collect();
    let wanted = request.count.map_or(1, usize::from);
    if places.len() != wanted {
        let has_other_endings =
            request.replace.contains('\n') && memchr::memmem::find(&old, b"\r\n").is_some();
        let hint = if has_other_endings && places.is_empty() {
            "; its lines end in CRLF"
        } else {
            ""
        };
        return Err(Fault::invalid(format!(
            "{} holds `{}` {} times, not {wanted}{hint}",
            path.display(),
            request.replace,
            places.len()
        )));
    }
    let (mut new, mut used) = (Vec::new(), 0);
    for place in places {
        new.extend([&old[used..place], request.with.as_bytes()].concat());
        used = place + request.replace.len();
    }
    new.extend(&old[used..]);
    let manner = Manner {
        atomic: request.atomic,
        ..Manner::default()
    };
    save(path, &new, manner, patience).map_err(|error| Fault::io("write", path, error))
}

/// A file that is not there is a slip of the suite or the subject, not of the machine.
fn missing(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Fault {
    move |error| match error.kind() {
        io::ErrorKind::NotFound => Fault::invalid(format!(
            "cannot {verb} {}: it does not exist",
            path.display()
        )),
        _ => Fault::io(verb, path, error),
    }
}

/// Refuses to take away a folder that the lane or its user lives in, as an empty var would.
fn expendable(host: &Host, verb: &'static str, path: &str) -> Result<PathBuf, Fault> {
    let path = host.replaceable(path)?;
    let own = [
        Some(host.folders.work.clone()),
        Some(host.folders.suite.clone()),
        Some(host.folders.logs.clone()),
        std::env::current_dir().ok(),
        std::env::home_dir(),
    ];
    let real = path.canonicalize().ok().filter(|_| !path.is_symlink());
    let is_below = |dir: &PathBuf| {
        dir.canonicalize()
            .ok()
            .zip(real.as_ref())
            .is_some_and(|(dir, real)| dir.starts_with(real))
    };
    match own.iter().flatten().find(|dir| is_below(dir)) {
        Some(dir) => Err(Fault::invalid(format!(
            "cannot {verb} {}: the run needs {}",
            path.display(),
            dir.display()
        ))),
        None => Ok(path),
    }
}

impl Perform for MoveAction {
    async fn perform(drivers: &Drivers, request: Move, _: Terms<'_>) -> Result<Done, Fault> {
        let (from, to) = (
            expendable(&drivers.host, "move", &request.from)?,
            drivers.host.replaceable(&*request.to)?,
        );
        let work = move |_: &Patience| {
            fs::symlink_metadata(&from).map_err(missing("move", &from))?;
            let failed = |error| {
                Fault::could_not_run(format!(
                    "cannot move {} to {}: {error}",
                    from.display(),
                    to.display()
                ))
            };
            // Renaming a link onto the file that it leads to would leave only a link to itself.
            if from.is_symlink()
                && !to.is_symlink()
                && from
                    .canonicalize()
                    .is_ok_and(|real| to.canonicalize().is_ok_and(|to| to == real))
            {
                return Err(failed(io::Error::other("it is a link to that very file")));
            }
            make_parent(&to)
                .and_then(|()| fs::rename(&from, &to))
                .map_err(failed)
        };
        drivers.host.disk.work(work).await.map(|()| Done {})
    }
}

impl Perform for RemoveAction {
    async fn perform(
        drivers: &Drivers,
        request: ShortOr<Remove>,
        _: Terms<'_>,
    ) -> Result<Done, Fault> {
        let request = request.full();
        let path = expendable(&drivers.host, "remove", &request.path)?;
        let work = move |patience: &Patience| {
            let removed = match fs::symlink_metadata(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound && request.if_exists => {
                    Ok(())
                }
                Ok(there) if there.is_dir() => remove_folder(&path, patience),
                // On Windows a link to a folder is removed as a folder.
                there => there.and_then(|_| {
                    fs::remove_file(&path).or_else(|error| fs::remove_dir(&path).map_err(|_| error))
                }),
            };
            removed.map_err(missing("remove", &path))
        };
        drivers.host.disk.work(work).await.map(|()| Done {})
    }
}

/// The files one by one, so that a timeout can stop it; then the folders, and whatever resisted.
fn remove_folder(root: &Path, patience: &Patience) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(root)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        patience.check()?;
        let _ = fs::remove_file(entry.path());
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
            (made.and_then(|file| file.metadata()?.modified()))
                .map_err(|error| Fault::io("touch", &path, error))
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
                make_parent(path)
                    .and_then(|()| without_blocking().append(true).create(true).open(path))?;
            }
            let now = SystemTime::now();
            let time = filetime::FileTime::from_system_time(
                request.time.map_or(now, |time| time.time(now)),
            );
            filetime::set_file_times(path, time, time)
        };
        let work =
            move |_: &Patience| touch(&path).map_err(|error| Fault::io("touch", &path, error));
        drivers.host.disk.work(work).await.map(|()| Done {})
    }
}
