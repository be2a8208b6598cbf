//! Finds the lanes, runs and exceptions below some paths, in folders and in archives.

use crate::archive::{ArchiveKind, ArchivedContent, is_a_package, is_a_program};
use crate::bundle::Location;
use crate::bundle::folder::Flaw;
use crate::evidence::{EVALUATION, EVIDENCE, EXCEPTION, SUMMARY};
use crate::journal::file;
use crate::journal::limits::MAX_FOLDER_DEPTH;
use crate::suite::user_files::is_litter;
use crate::temp_folder::TempFolder;
use crate::unpack::{UnpackBudget, Unpacker};
use std::collections::HashSet;
use std::io;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

const LANE_FILES: [&str; 3] = [EVIDENCE, EVALUATION, file::NAME];
/// A CI system zips what a job uploads, which may be a tar.gz already.
const MAX_NESTING: usize = 2;

#[derive(Default)]
pub struct Search {
    pub lanes: Vec<Location>,
    /// Each folder with a summary, and the range of `lanes` below it.
    pub runs: Vec<(Location, Range<usize>)>,
    /// Each folder with an exception.
    pub exceptions: Vec<Location>,
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
    /// Holds all that was unpacked.
    pub unpacked: Vec<TempFolder>,
    /// The real paths of what is to be published, which holds no runs.
    subjects: Vec<PathBuf>,
    /// How many archives we are in.
    nesting: usize,
    allowance: UnpackBudget,
}

impl Search {
    /// Fails only for a path that cannot be searched. Other trouble goes into `problems` or `warnings`.
    pub fn of(paths: &[PathBuf], subjects: &[PathBuf]) -> io::Result<Self> {
        let mut search = Self {
            subjects: Vec::from_iter(subjects.iter().flat_map(|path| path.canonicalize())),
            ..Self::default()
        };
        for root in roots(paths)? {
            match root.is_file().then(|| ArchiveKind::of_file(root)).flatten() {
                Some(kind) => search.archive(&Location::given(root), kind),
                None => search.visit(&Location::given(root), 0).map_err(|error| {
                    io::Error::other(format!("cannot read {}: {error}", root.display()))
                })?,
            }
        }
        Ok(search)
    }

    /// Searches what `fill` unpacks. If that fails, none of it counts, and there is a problem.
    pub fn unpack(
        &mut self,
        shown: &Path,
        is_stored: bool,
        fill: impl FnOnce(&mut Unpacker<'_>) -> Result<(), Flaw>,
    ) {
        if self.nesting == 0 {
            self.allowance = UnpackBudget::default();
        }
        self.nesting += 1;
        let search = || {
            let folder = TempFolder::create("proofmark-unpacked-")
                .map_err(|fault| Flaw::Unpacking("it".to_owned(), fault.message))?;
            let real = folder.path().to_owned();
            fill(&mut Unpacker::new(real.clone(), &mut self.allowance))?;
            self.unpacked.push(folder);
            let shown = shown.to_owned();
            self.visit(
                &Location {
                    shown,
                    real,
                    is_stored,
                },
                0,
            )
            .map_err(|error| Flaw::unreadable("it", error))
        };
        if let Err(flaw) = search() {
            self.problems.push(format!("{}: {flaw}", shown.display()));
        }
        self.nesting -= 1;
    }

    fn archive(&mut self, archive: &Location, kind: ArchiveKind) {
        self.unpack(&archive.shown, archive.is_stored, |unpacker| {
            kind.read(&archive.real, &mut |entry| match entry.content {
                ArchivedContent::Bytes(bytes) => unpacker.file(&entry.name, entry.size, bytes),
                ArchivedContent::SameAs(original) => unpacker.duplicate(&entry.name, &original),
                ArchivedContent::Special => Err(Flaw::NotPlain(entry.name)),
            })
        });
    }

    /// Whether the file, or the archive that it came from, is to be published.
    fn is_a_subject(&self, file: &Location) -> bool {
        let real = file
            .shown
            .ancestors()
            .find_map(|path| path.canonicalize().ok());
        !file.is_stored
            && real.is_some_and(|real| self.subjects.iter().any(|own| real.starts_with(own)))
    }

    /// Reports a file that was not read, since it may hold a failed run.
    fn unread(&mut self, file: &Location, why: impl std::fmt::Display) {
        if !self.is_a_subject(file) {
            self.problems.push(format!(
                "{} was not read ({why}), and may hold a failed run; unpack it, move it away, \
                 or name it by --subject if it is to be published",
                file.shown.display()
            ));
        }
    }

    /// An archive found among the runs may be a release file, so it is unpacked only if it holds runs.
    fn archive_if_it_holds_runs(&mut self, archive: &Location, kind: ArchiveKind) {
        let (mut has_runs, mut has_archives, mut has_links) = (false, false, false);
        let (path, shown) = (&archive.real, archive.shown.display());
        let listed = kind.list(path, &mut |name, is_plain| {
            has_runs |= is_ours(name.as_ref());
            has_archives |= ArchiveKind::named(name.as_ref()).is_some();
            has_links |= !is_plain;
            match has_runs {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        let is_too_deep = self.nesting >= MAX_NESTING;
        match listed {
            _ if has_runs && is_too_deep => {
                let problem = format!("{shown} lies in more archives than are read; unpack it");
                self.problems.push(problem);
            }
            _ if has_runs => self.archive(archive, kind),
            _ if is_a_package(path) => {}
            Err(_) if is_a_program(path) => self
                .warnings
                .push(format!("{shown} was not read; if it holds runs, unpack it")),
            Err(_) if kind == ArchiveKind::Other => {
                self.unread(archive, "it is no zip, tar or tar.gz")
            }
            // A download that was cut short has no names to show, and may hold a failed run.
            Err(flaw) if ArchiveKind::named(path).is_some() => {
                self.problems.push(format!("{shown}: {flaw}"))
            }
            Err(flaw) => self.unread(archive, flaw),
            Ok(()) if !has_archives && !kind.holds_an_archive(path) => {}
            Ok(()) if has_links => self.unread(archive, "it has links beside further archives"),
            Ok(()) if is_too_deep => self.unread(archive, "its own archives lie too deep"),
            // GitHub zips a tar.gz that a job uploads.
            Ok(()) => self.archive(archive, kind),
        }
    }

    fn visit(&mut self, dir: &Location, depth: usize) -> io::Result<()> {
        let mut entries = Vec::new();
        for entry in std::fs::read_dir(&dir.real)? {
            let entry = entry?;
            let name = entry.file_name();
            if LANE_FILES.iter().any(|file| name == *file) {
                self.lanes.push(dir.clone());
                return Ok(());
            }
            if name != ".git" && !is_litter(&name.to_string_lossy()) {
                entries.push((name, entry.file_type()?));
            }
        }
        entries.sort_by(|left, right| left.0.cmp(&right.0));
        let (first, mut is_run) = (self.lanes.len(), false);
        for (name, kind) in entries {
            let inner = dir.join(&name);
            let shown = || inner.shown.display().to_string();
            let flaw = match kind {
                _ if kind.is_file() => {
                    is_run |= name == SUMMARY;
                    self.exceptions
                        .extend((name == EXCEPTION).then(|| dir.clone()));
                    if let Some(kind) = ArchiveKind::of_file(&inner.real) {
                        self.archive_if_it_holds_runs(&inner, kind);
                    } else if is_ours_gzipped(name.as_ref()) {
                        self.unread(&inner, "it is compressed");
                    }
                    None
                }
                _ if kind.is_dir() && depth >= MAX_FOLDER_DEPTH => Some(Flaw::TooDeep(shown())),
                _ if kind.is_dir() => self
                    .visit(&inner, depth + 1)
                    .err()
                    .map(|error| Flaw::unreadable(&shown(), error)),
                // Links are never followed, and one to a folder or an archive could hide a failed lane.
                _ if leads_out_to_an_archive(&inner.real, &dir.real) => {
                    self.unread(&inner, "it is a link");
                    None
                }
                _ => (name == SUMMARY || inner.real.is_dir()).then(|| Flaw::NotPlain(shown())),
            };
            self.problems.extend(flaw.map(|flaw| flaw.to_string()));
        }
        self.runs
            .extend(is_run.then(|| (dir.clone(), first..self.lanes.len())));
        Ok(())
    }
}

fn is_ours(path: &Path) -> bool {
    let mut names = LANE_FILES.iter().chain(&[SUMMARY, EXCEPTION]);
    names.any(|name| path.ends_with(name))
}

/// Whether it is one of our files after `gzip -r`.
fn is_ours_gzipped(name: &Path) -> bool {
    name.extension() == Some("gz".as_ref()) && is_ours(&name.with_extension(""))
}

/// A link to an archive inside `dir` is harmless, since the search finds the archive itself.
fn leads_out_to_an_archive(link: &Path, dir: &Path) -> bool {
    let Ok(target) = link.canonicalize() else {
        return ArchiveKind::named(link).is_some();
    };
    target.is_file()
        && target.parent() != dir.canonicalize().ok().as_deref()
        && !is_a_package(link)
        && ArchiveKind::of_file(link).is_some()
}

fn is_read(file: &Path) -> bool {
    !is_a_package(file) && ArchiveKind::of_file(file).is_some_and(|kind| kind != ArchiveKind::Other)
}

/// The folders and archives to search, none of them inside another. One of our files stands for its folder.
fn roots(paths: &[PathBuf]) -> io::Result<Vec<&Path>> {
    let mut roots = Vec::new();
    for path in paths {
        let fail = |cause: &dyn std::fmt::Display| {
            io::Error::other(format!("cannot read {}: {cause}", path.display()))
        };
        let root = match std::fs::metadata(path).map_err(|error| fail(&error))? {
            metadata if metadata.is_dir() => path.as_path(),
            metadata if metadata.is_file() && is_read(path) => path,
            _ if is_ours(path) => path
                .parent()
                .filter(|dir| *dir != Path::new(""))
                .unwrap_or(Path::new(".")),
            _ => {
                return Err(fail(
                    &"it is not a folder, nor a .zip, .tar or .tar.gz; if it is to be published, put --subject before it",
                ));
            }
        };
        roots.push((root.canonicalize().map_err(|error| fail(&error))?, root));
    }
    roots.sort();
    let mut seen = HashSet::new();
    // An archive that is named is read whole, even if it lies in a folder that is named too.
    roots.retain(|(real, _)| {
        (real.is_file() || !real.ancestors().any(|above| seen.contains(above)))
            && seen.insert(real.clone())
    });
    Ok(roots.into_iter().map(|(_, root)| root).collect())
}
