//! The copy of a project and its first two clean builds, which every trial starts from.

use super::site::{
    Listing, PLAIN, RunSettings, Site, WITH_SPACES, has_succeeded, next_tick, path_text,
};
use super::{BUILT, CURRENT, MADE, SECOND, UNBUILT, extension_of, is_within, name_of};
use crate::drivers::disk::make_parent;
use crate::drivers::explorers::Trials;
use crate::journal::Fault;
use crate::journal::builds::{BuildOutcome, BuildTrial};
use crate::journal::replies::file::Compared;
use crate::journal::replies::trace::FileTrace;
use crate::suite::actions::files::looks_like_a_pattern;
use crate::suite::actions::rebuild::{BuildSpec, RebuildAction};
use crate::suite::values::{Ignored, Text};
use serde_json::json;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

pub struct Baseline {
    /// Tells whether a later step is about the same build.
    pub spec: String,
    pub folder: &'static str,
    /// How the build failed below a path with spaces, if it works only below a plain one.
    pub failure_with_spaces: Option<BuildOutcome>,
    /// The files of the copy, before `setup`.
    pub sources: BTreeSet<String>,
    /// Those that `inputs` names one by one, and all that it names or matches.
    pub named: BTreeSet<String>,
    pub chosen: BTreeSet<String>,
    pub first: FirstBuild,
    pub built: Listing,
    /// The files that the clean build made, of those that are compared.
    pub outputs: BTreeSet<String>,
    pub second: BuildOutcome,
    /// The two clean builds, compared byte for byte.
    pub twins: Compared,
    /// The time of the quicker one, and the same without `configure`.
    pub clean_time: Duration,
    pub build_time: Duration,
    /// The output that took the longest from its making to its last write.
    pub slowest: Option<String>,
    pub first_ended: SystemTime,
    /// When `second` was begun.
    pub second_began: Cell<SystemTime>,
    /// Each input, edit or interrupt that was tried by itself, or that had an effect.
    pub effects: RefCell<Vec<BuildTrial>>,
}

#[derive(Default)]
pub struct FirstBuild {
    pub outcome: BuildOutcome,
    pub trace: Option<FileTrace>,
    pub configure_trace: Option<FileTrace>,
    /// The files that were there after `configure`.
    pub configured: BTreeSet<String>,
    took: Duration,
    build_took: Duration,
}

impl Baseline {
    pub async fn make(
        trials: &Trials<'_, RebuildAction>,
        spec: &BuildSpec,
        description: String,
    ) -> Result<Self, Fault> {
        let mut site = Site {
            trials,
            spec,
            folder: WITH_SPACES,
        };
        let (mut sources, mut first) = copy_and_build(site).await?;
        let mut failure_with_spaces = None;
        if !first.outcome.succeeded {
            site.folder = PLAIN;
            failure_with_spaces = Some(first.outcome);
            (sources, first) = copy_and_build(site).await?;
        }
        let ended = SystemTime::now();
        if !first.outcome.succeeded && site.project(CURRENT).contains(' ') {
            first.outcome.said +=
                "\nIts path had a space, since that of the temporary folder has one.";
        }
        check_first(&first.outcome)?;
        let (named, chosen) = choose_inputs(&spec.inputs, &sources)?;
        site.mirror(CURRENT, BUILT).await?;
        let outputs = BTreeSet::from_iter(site.compare(UNBUILT, BUILT, json!({})).await?.added);
        if outputs.is_empty() {
            let paths = site.output_paths().join(", ");
            return Err(Fault::broke(format!(
                "the clean build makes no output. It made no file in {paths} that is not ignored"
            )));
        }
        copy_subject(site, &outputs).await?;

        // A time in an output must differ in the second build. A zip file tells it in steps of 2 s.
        let is_zip = |it: &String| ["zip", "jar", "war", "whl"].contains(&extension_of(it));
        let ticks = 1 + u32::from(outputs.iter().any(is_zip));
        site.mirror(UNBUILT, SECOND).await?;
        site.wait_until(next_tick(ended, site.tick() * ticks))
            .await?;
        let (second_began, began) = (SystemTime::now(), Instant::now());
        let second = (site.build_in_place_of_current(SECOND, &RunSettings::default())).await?;
        let clean_time = first.took.min(began.elapsed());
        let writing_time = |file: &&String| {
            let file = fs::symlink_metadata(site.path(CURRENT, file)).ok()?;
            file.modified()
                .ok()?
                .duration_since(file.created().ok()?)
                .ok()
        };
        Ok(Self {
            clean_time,
            build_time: first.build_took.min(clean_time),
            slowest: outputs
                .difference(&first.configured)
                .max_by_key(writing_time)
                .cloned(),
            twins: site.compare(BUILT, SECOND, json!({})).await?,
            built: site.list(BUILT).await?,
            spec: description,
            folder: site.folder,
            first_ended: ended,
            second_began: Cell::new(second_began),
            effects: RefCell::default(),
            failure_with_spaces,
            sources,
            named,
            chosen,
            first,
            outputs,
            second,
        })
    }
}

fn check_first(outcome: &BuildOutcome) -> Result<(), Fault> {
    match &outcome.probe {
        _ if !outcome.succeeded => Err(Fault::broke(format!(
            "the clean build fails:\n{}\n\
             It ran in a copy with a home of its own, and without what git ignores. `keep`, `setup` and `env` give it more.\n\
             It may not write to the original. If a folder was configured for that, name it in `ignore`, and give `configure`.",
            outcome.said
        ))),
        Some(said) if !said.starts_with("exit 0:") => Err(Fault::broke(format!(
            "the probe fails after the clean build, with {said}"
        ))),
        _ => Ok(()),
    }
}

/// Gives the sources, and what came of `setup`, `configure` and the build.
async fn copy_and_build(site: Site<'_>) -> Result<(BTreeSet<String>, FirstBuild), Fault> {
    let (spec, usual, traced) = (site.spec, RunSettings::default(), RunSettings::traced());
    let make = |folder: &str| {
        let path = site.stage(folder);
        fs::create_dir_all(&path).map_err(|error| Fault::io("make", &path, error))
    };
    ["empty/home", "empty/temp"]
        .into_iter()
        .try_for_each(make)?;
    site.mirror("empty", CURRENT).await?;
    site.copy_project(CURRENT, None).await?;
    let sources = BTreeSet::from_iter(site.list(CURRENT).await?.into_keys());
    let mut first = FirstBuild::default();
    if !spec.setup.0.is_empty() {
        first.outcome = site.outcome(&site.run(&spec.setup.0, &usual).await?);
        if !first.outcome.succeeded {
            return Ok((sources, first));
        }
    }
    // Whatever an earlier build made of a named input is now made again, which `keeps-sources` sees.
    for input in spec.inputs.iter().filter(|it| sources.contains(&***it)) {
        let (path, now) = (site.path(CURRENT, input), filetime::FileTime::now());
        (filetime::set_symlink_file_times(&path, now, now))
            .map_err(|error| Fault::io("touch", &path, error))?;
    }
    check_toolchain(site).await?;
    site.mirror(CURRENT, UNBUILT).await?;
    site.wait_until(SystemTime::now()).await?;

    let began = Instant::now();
    if !spec.configure.0.is_empty() {
        let ran = site.run(&spec.configure.0, &traced).await?;
        (first.outcome, first.configure_trace) = (site.outcome(&ran), ran.trace);
        if !first.outcome.succeeded {
            return Ok((sources, first));
        }
    }
    first.configured = site.list(CURRENT).await?.into_keys().collect();
    let configured = Instant::now();
    (first.outcome, first.trace) = site.build_and_trace(&traced).await?;
    // Half a trace would leave inputs out.
    if first
        .configure_trace
        .as_ref()
        .is_some_and(|it| !it.is_complete())
    {
        first.trace = None;
    }
    (first.took, first.build_took) = (began.elapsed(), configured.elapsed());
    Ok((sources, first))
}

/// A file of the project can choose another version than the one that `requires` found.
async fn check_toolchain(site: Site<'_>) -> Result<(), Fault> {
    let program = site.spec.command.0.first().map_or("", String::as_str);
    let (tool, command) = match name_of(program).split('.').next().unwrap_or_default() {
        "cargo" => ("rustc", ["rustc", "--version"]),
        "go" => ("go", ["go", "version"]),
        "node" | "npm" | "npx" | "tsc" => ("node", ["node", "--version"]),
        "mvn" | "mvnw" | "gradle" | "gradlew" => ("java", [program, "--version"]),
        _ => return Ok(()),
    };
    let Some(named) = site.host().tool(tool) else {
        return Ok(());
    };
    let ran = (site.run(&command.map(str::to_owned), &RunSettings::default())).await?;
    let said = ran.output.stdout.as_deref().unwrap_or_default();
    if has_succeeded(&ran) && said.contains(&named.version) {
        return Ok(());
    }
    Err(Fault::broke(format!(
        "the project does not use the toolchain that the evidence names, which is {tool} {}:\n{}{}\n\
         If a file of the project chooses its toolchain, start Proofmark in the project's folder.",
        named.version,
        said.trim(),
        site.outcome(&ran).said
    )))
}

/// The sources that `inputs` names one by one, and all that it names or matches.
fn choose_inputs(
    inputs: &[Text],
    sources: &BTreeSet<String>,
) -> Result<(BTreeSet<String>, BTreeSet<String>), Fault> {
    let (mut named, mut patterns) = (BTreeSet::new(), Vec::new());
    let matching = |patterns: Vec<Text>| {
        let patterns = Ignored::try_from(patterns).map_err(Fault::invalid)?;
        let matches = move |file: &&String| {
            let mut paths = Path::new(file).ancestors().enumerate();
            paths.any(|(up, path)| path != Path::new("") && patterns.matches(path, up > 0))
        };
        Ok::<_, Fault>(sources.iter().filter(matches).cloned())
    };
    for input in inputs {
        let path = input.replace('\\', "/");
        let path = path.trim_start_matches("./");
        if sources.contains(path) {
            named.insert(path.to_owned());
            continue;
        }
        let is_pattern = looks_like_a_pattern(path) || path.starts_with('!');
        let pattern = Text(format!("{}{path}", if is_pattern { "" } else { "/" }));
        if !path.starts_with('!') && matching(vec![pattern.clone()])?.next().is_none() {
            return Err(Fault::broke(format!(
                "the input {input} is missing, or it is ignored: by git, by `ignore`, or as an output"
            )));
        }
        patterns.push(pattern);
    }
    let chosen = matching(patterns)?.chain(named.clone()).collect();
    Ok((named, chosen))
}

/// Fills `made`, so that the evidence names what the clean build gave, and no file of the user's.
async fn copy_subject(site: Site<'_>, outputs: &BTreeSet<String>) -> Result<(), Fault> {
    let (mut files, built) = (BTreeSet::new(), site.list(BUILT).await?);
    for path in site.spec.subject.iter().map(path_text) {
        let mut below = built
            .keys()
            .filter(|file| is_within(file, &path))
            .peekable();
        let lack = || format!("the subject {path} is not there after the clean build");
        below.peek().ok_or_else(|| Fault::broke(lack()))?;
        files.extend(below.cloned());
    }
    if site.spec.subject.is_empty() {
        files.clone_from(outputs);
    }
    let (from, to) = (site.path(BUILT, ""), site.host().path(MADE));
    let copied = site.host().disk.work(move |_| {
        for file in files.iter().filter(|file| from.join(file).is_file()) {
            let copy = to.join(file);
            (make_parent(&copy).and_then(|()| fs::copy(from.join(file), &copy)))
                .map_err(|error| Fault::io("write", &copy, error))?;
        }
        Ok(())
    });
    copied.await
}
