//! The user's own files that a lane has copied. A subject may still hold their absolute paths, so
//! it is state from writing to them, and what cannot be prevented is noticed.

#[cfg(target_os = "linux")]
mod confinement;
#[cfg(target_os = "linux")]
mod landlock;
#[cfg(target_os = "linux")]
mod mounts;
mod survey;

#[cfg(target_os = "linux")]
pub use confinement::Confinement;

use super::disk::CancelFlag;
use crate::git::repository::Repository;
use crate::journal::Fault;
use crate::journal::replies::file::Guard;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use survey::Survey;

/// Names the strongest guard that may be used.
const VARIABLE: &str = "PROOFMARK_GUARD";
/// How many changes a failure names.
const NAMED: usize = 10;

/// What one copy was made from. All paths are real ones.
#[derive(Default)]
pub struct Original {
    /// The project, and what its links lead to.
    pub places: Vec<PathBuf>,
    pub repositories: Vec<Repository>,
    /// Each folder of programs that work on the original, with its copy.
    pub programs: Vec<(PathBuf, PathBuf)>,
    /// The folders that Proofmark itself writes to. They may lie inside the project, but are no part of it.
    pub ours: BTreeSet<PathBuf>,
}

/// What is needed to guard an original, with its state when it was copied.
pub struct Guarded {
    pub guard: Guard,
    closed: Vec<PathBuf>,
    programs: Vec<(PathBuf, PathBuf)>,
    survey: Option<Survey>,
}

impl Original {
    pub fn guard(self, cancel: &CancelFlag) -> Result<Guarded, Fault> {
        let folders = self.repositories.iter().flat_map(Repository::folders);
        let closed = self.places.iter().chain(folders).cloned().collect();
        let (guard, programs) = (strongest_guard()?, self.programs.clone());
        let survey = (guard != Guard::Mounts).then(|| Survey::of(self, guard, cancel));
        Ok(Guarded {
            guard,
            closed,
            programs,
            survey: survey.transpose().map_err(Fault::could_not_run)?,
        })
    }
}

/// The strongest that this system allows.
fn strongest_guard() -> Result<Guard, Fault> {
    static GUARD: OnceLock<Result<Guard, Fault>> = OnceLock::new();
    let find = || {
        let strongest = match std::env::var(VARIABLE).unwrap_or_default().as_str() {
            "" => Guard::Mounts,
            name => serde_json::from_value(name.into())
                .map_err(|cause| Fault::could_not_run(format!("{VARIABLE}: {cause}")))?,
        };
        let guards = [Guard::Mounts, Guard::Landlock].into_iter();
        let mut allowed = guards.filter(|guard| *guard <= strongest);
        #[cfg(target_os = "linux")]
        let works = |guard: &Guard| Confinement::works(*guard);
        #[cfg(not(target_os = "linux"))]
        let works = |_: &Guard| false;
        Ok(allowed.find(works).unwrap_or(Guard::Comparison))
    };
    GUARD.get_or_init(find).clone()
}

/// All that one lane has copied.
#[derive(Default)]
pub struct Originals(RefCell<Guarding>);

#[derive(Default)]
struct Guarding {
    closed: BTreeSet<PathBuf>,
    /// The lane's own folders, which may lie inside a closed one.
    open: BTreeSet<PathBuf>,
    /// What the suite itself asked Proofmark to write.
    written: BTreeSet<PathBuf>,
    programs: Vec<(PathBuf, PathBuf)>,
    surveys: Vec<Survey>,
    #[cfg(target_os = "linux")]
    confinement: Option<Confinement>,
}

impl Originals {
    pub fn add(&self, guarded: Guarded) {
        self.change(|state| {
            state.closed.extend(guarded.closed);
            state.programs.extend(guarded.programs);
            state.surveys.extend(guarded.survey);
        });
    }

    /// Lets commands write to a folder of the lane's, wherever it lies.
    pub fn open(&self, folder: &Path) {
        self.change(|state| state.open.extend(folder.canonicalize()));
    }

    fn change(&self, change: impl FnOnce(&mut Guarding)) {
        let mut state = self.0.borrow_mut();
        change(&mut state);
        #[cfg(target_os = "linux")]
        state.confinement.take();
    }

    /// A `PATH` in which an active virtual environment of the original is that of the copy.
    pub fn search_path(&self, path: &OsStr) -> Option<OsString> {
        let programs = &self.0.borrow().programs;
        let moved = |folder: PathBuf| {
            let real = folder.canonicalize().unwrap_or_default();
            let copy = programs.iter().find(|(original, _)| *original == real);
            copy.map_or(folder, |(_, copy)| copy.clone())
        };
        (!programs.is_empty())
            .then(|| std::env::join_paths(std::env::split_paths(path).map(moved)).ok())?
    }

    /// Says that a step writes to this real path on purpose.
    pub fn expect_write(&self, path: PathBuf) {
        self.0.borrow_mut().written.insert(path);
    }

    /// What a command must start under; none until something has been copied.
    #[cfg(target_os = "linux")]
    pub fn confinement(&self) -> Result<Option<Confinement>, Fault> {
        let state = &mut *self.0.borrow_mut();
        if state.confinement.is_none() && !state.closed.is_empty() {
            state.confinement = Confinement::new(strongest_guard()?, &state.closed, &state.open)
                .map_err(|cause| {
                    Fault::could_not_run(format!("cannot guard the project: {cause}"))
                })?;
        }
        Ok(state.confinement.clone())
    }

    /// Gives the work of comparing, whose result says what has changed, if anything.
    pub fn comparison(
        &self,
    ) -> Option<impl FnOnce(&CancelFlag) -> Result<Option<String>, Fault> + use<>> {
        let mut state = self.0.borrow_mut();
        let (surveys, written) = (std::mem::take(&mut state.surveys), state.written.clone());
        (!surveys.is_empty()).then_some(move |cancel: &CancelFlag| {
            let mut changes = BTreeSet::new();
            for survey in surveys {
                changes.extend(survey.changes(cancel).map_err(Fault::could_not_run)?);
            }
            changes.retain(|(path, _)| !written.iter().any(|own| path.starts_with(own)));
            let more = (changes.len() > NAMED).then(|| format!("{} more", changes.len() - NAMED));
            let named = changes.iter().take(NAMED);
            let named = named.map(|(path, change)| format!("{} {change}", path.display()));
            let said = Vec::from_iter(named.chain(more)).join("; ");
            Ok((!said.is_empty()).then(|| format!("the original changed during the run: {said}")))
        })
    }
}
