//! The generator of `rebuild`.
//!
//! Each stage is a folder below `work` with the project, a home and a temporary folder, so that a
//! build's caches move with it. Every build runs in `current`, so that all have the same path.

mod baseline;
mod change;
mod edges;
mod experiments;
mod history;
mod lab;
mod marks;
mod order;
mod rules;
mod search;
mod site;
mod sources;
mod state;
mod survey;

pub(super) use baseline::Baseline;

use super::{Generator, Trials};
use crate::journal::Fault;
use crate::suite::actions::rebuild::{Rebuild, RebuildAction};
use lab::Lab;
use std::rc::Rc;

const CURRENT: &str = "current";
/// The sources, after `setup`.
const UNBUILT: &str = "unbuilt";
/// The first clean build.
const BUILT: &str = "built";
/// Another clean build of the same sources, which shows what varies.
const SECOND: &str = "second";
/// The latest clean build of changed sources.
const CLEAN: &str = "clean";
/// Holds `current` while a clean build takes its place.
const ASIDE: &str = "aside";
/// Not a stage: it has only the files that the evidence names as the subject.
const MADE: &str = "made";

impl Generator for RebuildAction {
    async fn explore(trials: &Trials<'_, Self>, request: Rebuild) -> Result<(), Fault> {
        let (memory, spec) = (
            &trials.drivers.explorers.baseline,
            format!("{:?}", request.build),
        );
        let known = memory.borrow().clone().filter(|known| known.spec == spec);
        let baseline = match known {
            Some(known) => known,
            None => Rc::new(Box::pin(Baseline::make(trials, &request.build, spec)).await?),
        };
        memory.replace(Some(baseline.clone()));
        let lab = Lab::new(trials, &request, &baseline);
        match &request.experiment {
            Some(experiment) => Box::pin(experiments::run(&lab, experiment)).await,
            None => Box::pin(search::run(&lab)).await,
        }
    }
}

/// The folder of a file; `.` for the project's own.
fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

fn name_of(file: &str) -> &str {
    file.rsplit(['/', '\\']).next().unwrap_or(file)
}

fn extension_of(file: &str) -> &str {
    name_of(file)
        .rsplit_once('.')
        .map_or("", |(_, ending)| ending)
}

/// Whether the file is this path, or below it. An empty path is the whole project.
fn is_within(file: &str, path: &str) -> bool {
    let rest = file.strip_prefix(path);
    path.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
