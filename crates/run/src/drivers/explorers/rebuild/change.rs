//! One change to a project, with the shell command that does the same.

use super::site::{RunSettings, Site, path_text};
use super::{UNBUILT, folder_of, is_within};
use crate::drivers::disk::{if_present, make_parent, unlink};
use crate::drivers::editor::{Edit, shell_path};
use crate::journal::Fault;
use crate::suite::actions::rebuild::{OwnChange, OwnEdit};
use crate::suite::user_files::read_file;
use crate::temp_folder::remove_tree;
use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

const NONSENSE: &str = "@@@ spoiled by Proofmark (((";
/// The same in each stage, so that the new commit has one id.
const COMMIT_ENV: [(&str, &str); 2] = [
    ("GIT_AUTHOR_DATE", "2001-01-01T00:00:00Z"),
    ("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z"),
];
const COMMIT: &str =
    "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m next";

#[derive(Clone)]
pub struct Change {
    /// The path or variable that a finding is named by.
    pub target: String,
    pub command: String,
    pub effect: Effect,
}

#[derive(Clone)]
pub enum Effect {
    Write(Vec<u8>),
    Remove,
    Rename(String),
    /// Removes these files, which lie below the target.
    RemoveFiles(Vec<String>),
    /// Puts back what the sources have there.
    Restore,
    Variable(String),
    Commit,
}

impl Change {
    pub fn new(target: &str, command: String, effect: Effect) -> Self {
        let target = target.to_owned();
        Self {
            target,
            command,
            effect,
        }
    }

    pub fn edit(file: &str, bytes: &[u8], edit: &Edit) -> Self {
        Self::new(file, edit.command(file), Effect::Write(edit.apply(bytes)))
    }

    /// Replaces the whole file by nonsense.
    pub fn spoil(file: &str) -> Self {
        let command = format!("echo '{NONSENSE}' > {}", shell_path(file));
        Self::new(file, command, Effect::Write(format!("{NONSENSE}\n").into()))
    }

    pub fn write(file: &str, text: &str) -> Self {
        let printed = shell_words::join(["printf", "%s", text]);
        let command = format!("{printed} > {}", shell_path(file));
        Self::new(file, command, Effect::Write(text.into()))
    }

    pub fn remove(path: &str) -> Self {
        Self::new(path, format!("rm -r {}", shell_path(path)), Effect::Remove)
    }

    pub fn rename(file: &str, to: &str) -> Self {
        let command = format!("mv {} {}", shell_path(file), shell_path(to));
        Self::new(file, command, Effect::Rename(to.to_owned()))
    }

    /// Its command needs a copy of the project in `../first`.
    pub fn restore(site: Site<'_>, path: &str) -> Self {
        let (own, first) = (shell_path(path), shell_path(&format!("../first/{path}")));
        let command = match site.path(UNBUILT, path).symlink_metadata() {
            Ok(_) => format!("rm -rf {own}; cp -R {first} {own}"),
            Err(_) => format!("rm -r {own}"),
        };
        Self::new(path, command, Effect::Restore)
    }

    pub fn variable(name: &str, value: &str) -> Self {
        let command = format!("export {name}={}", shell_words::quote(value));
        Self::new(name, command, Effect::Variable(value.to_owned()))
    }

    pub fn commit() -> Self {
        let dates = COMMIT_ENV.map(|(name, value)| format!("{name}={value} "));
        Self::new("HEAD", dates.concat() + COMMIT, Effect::Commit)
    }

    /// The changes of an entry of `edits`, one for each path.
    pub fn of_suite(site: Site<'_>, edit: &OwnEdit) -> Result<Vec<Self>, Fault> {
        let mut changes: Vec<Self> = Vec::new();
        for own in &edit.changes {
            let path = path_text(&own.path);
            let earlier = changes.iter().position(|it| it.target == path);
            let earlier = earlier.map(|index| changes.remove(index));
            let mut change = Self::of_own(site, own, &path, earlier.as_ref())?;
            if let Some(earlier) = earlier {
                change.command = format!("{}; {}", earlier.command, change.command);
            }
            changes.push(change);
        }
        Ok(changes)
    }

    fn of_own(
        site: Site<'_>,
        own: &OwnChange,
        path: &str,
        earlier: Option<&Self>,
    ) -> Result<Self, Fault> {
        let (old, new) = match (&own.text, &own.replace, &own.with) {
            (Some(text), ..) => return Ok(Self::write(path, text)),
            (_, Some(old), Some(new)) => (old, new),
            _ => return Ok(Self::remove(path)),
        };
        let bytes = match earlier.map(|it| &it.effect) {
            Some(Effect::Write(bytes)) => bytes.clone(),
            _ => site.source(path)?,
        };
        let places = Vec::from_iter(memchr::memmem::find_iter(&bytes, old.as_bytes()));
        let [at] = places[..] else {
            let count = places.len();
            return Err(Fault::invalid(format!(
                "an edit needs `{old}` once in {path}, and it is there {count} times"
            )));
        };
        let script = r"BEGIN { ($a, $b) = splice @ARGV, 0, 2 } s/\Q$a/$b/";
        let command = shell_words::join(["perl", "-0pi", "-e", script, "--", old, new, path]);
        let edited = [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]].concat();
        Ok(Self::new(path, command, Effect::Write(edited)))
    }

    /// Whether it writes this file itself.
    pub fn touches(&self, file: &str) -> bool {
        match &self.effect {
            Effect::Write(_) | Effect::Restore => is_within(file, &self.target),
            Effect::Rename(to) => file == to,
            _ => false,
        }
    }
}

/// The environment of a build after these changes.
pub fn settings_for(changes: &[Change]) -> RunSettings {
    let variables = changes.iter().filter_map(|change| match &change.effect {
        Effect::Variable(value) => Some((&*change.target, &**value)),
        _ => None,
    });
    RunSettings::with_env(&Vec::from_iter(variables))
}

impl Site<'_> {
    pub fn source(&self, file: &str) -> Result<Vec<u8>, Fault> {
        let path = self.path(UNBUILT, file);
        read_file(&path).map_err(|error| Fault::io("read", &path, error))
    }

    /// Files that are written get this time, so that they are alike in each stage.
    pub async fn apply(
        &self,
        stage: &'static str,
        changes: &[Change],
        time: SystemTime,
    ) -> Result<(), Fault> {
        let place = |file: &str| self.host().replaceable(self.path(stage, file));
        for change in changes {
            let path = || place(&change.target);
            let done = match &change.effect {
                Effect::Write(bytes) => write(&path()?, bytes, time),
                Effect::Remove => remove(&path()?),
                Effect::Rename(to) => fs::rename(path()?, place(to)?),
                Effect::RemoveFiles(files) => {
                    let paths: Result<Vec<_>, _> = files.iter().map(|it| place(it)).collect();
                    paths?.iter().try_for_each(|path| remove(path))
                }
                Effect::Restore => {
                    self.bring(UNBUILT, stage, &[&change.target]).await?;
                    // A rule may watch the folder, whose own time could be that of the last output.
                    let folder = self.path(stage, folder_of(&change.target));
                    set_times(&path()?, time)
                        .and(if_present(filetime::set_file_mtime(folder, time.into())).map(drop))
                }
                Effect::Variable(_) => Ok(()),
                Effect::Commit => {
                    let mut settings = RunSettings::with_env(&COMMIT_ENV);
                    settings.stage = Some(stage);
                    let made = self
                        .ask(&Vec::from_iter(COMMIT.split(' ')), &settings)
                        .await;
                    (made.map(drop)).ok_or_else(|| io::Error::other("git cannot commit there"))
                }
            };
            done.map_err(|error| Fault::io("change", &self.path(stage, &change.target), error))?;
        }
        Ok(())
    }
}

/// In place, as `>>` does, so that the folder keeps its time. A link is replaced, not followed.
fn write(path: &Path, bytes: &[u8], time: SystemTime) -> io::Result<()> {
    let there = if_present(fs::symlink_metadata(path))?;
    if (there.as_ref()).is_some_and(|it| it.is_symlink() || it.permissions().readonly()) {
        unlink(path)?;
    }
    make_parent(path)?;
    fs::write(path, bytes)?;
    set_times(path, time)?;
    let file = there.filter(fs::Metadata::is_file);
    file.map_or(Ok(()), |it| fs::set_permissions(path, it.permissions()))
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path)?.is_dir() {
        true => remove_tree(path),
        false => unlink(path),
    }
}

/// Of a file, or of each file below a folder.
pub fn set_times(path: &Path, time: SystemTime) -> io::Result<()> {
    let entries = walkdir::WalkDir::new(path).follow_root_links(false);
    let mut files = entries
        .into_iter()
        .flatten()
        .filter(|it| !it.file_type().is_dir());
    files.try_for_each(|it| filetime::set_symlink_file_times(it.path(), time.into(), time.into()))
}
