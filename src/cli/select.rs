//! Turns the suites, `--set` and `--lane` of a command line into planned lanes.

use super::Error;
use crate::engine::Job;
use crate::journal::redact::Redactor;
use crate::journal::{Paths, PlanOptions};
use crate::suite::error::suggestion;
use crate::suite::plan::WAIVE;
use crate::suite::{self, Suite};
use std::collections::HashSet;
use std::sync::Arc;
use wildmatch::WildMatch;

pub const DEFAULT_SUITE: &str = "proofmark.yaml";

#[derive(Debug, Default, Clone, clap::Args)]
pub struct Selection {
    /// Suite files or built-in names; by default ./proofmark.yaml
    #[arg(value_name = "SUITE")]
    pub suites: Vec<String>,
    /// Replace one of the suites' vars
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Take only the lanes that match, as LANE or SUITE/LANE
    #[arg(long, value_name = "GLOB")]
    pub lane: Vec<String>,
    /// How awkward the path of the work folder is; with several, each lane runs once for each
    #[arg(long, value_enum, value_delimiter = ',', value_name = "KIND")]
    pub paths: Vec<Paths>,
    #[arg(skip)]
    pub options: PlanOptions,
    /// This is a `run` without `--witnesses`.
    #[arg(skip)]
    pub skips_witnesses: bool,
}

pub fn matches(glob: &str, suite: &str, lane: &str) -> bool {
    let glob = WildMatch::new(glob);
    let names = [Some(lane), Paths::unmark(lane).map(|(lane, _)| lane)];
    names
        .into_iter()
        .flatten()
        .any(|lane| glob.matches(lane) || glob.matches(&format!("{suite}/{lane}")))
}

/// A glob that matches nothing is most likely a typo, which must not pass for an empty success.
pub fn unmatched<'a>(flag: &str, glob: &str, known: impl IntoIterator<Item = &'a str>) -> Error {
    suite::Error::new(
        format!("{flag} {glob} matches nothing"),
        suggestion(glob, known),
    )
    .into()
}

impl Selection {
    /// The lanes as they are on `os`.
    pub fn jobs(&self, os: &str) -> Result<Vec<Job>, Error> {
        self.plan(os).map_err(|error| match error {
            Error::Invalid(error) => self.without_secrets(error).into(),
            other => other,
        })
    }

    fn plan(&self, os: &str) -> Result<Vec<Job>, Error> {
        if self.suites.is_empty() && !std::path::Path::new(DEFAULT_SUITE).exists() {
            let help =
                "name a suite, see `proofmark list`, or write one with `proofmark init`".to_owned();
            return Err(
                suite::Error::new(format!("there is no {DEFAULT_SUITE} here"), Some(help)).into(),
            );
        }
        let names = self
            .suites
            .iter()
            .map(String::as_str)
            .chain(self.suites.is_empty().then_some(DEFAULT_SUITE));
        let suites = names
            .clone()
            .map(|name| Suite::open(name).map(Arc::new))
            .collect::<Result<Vec<_>, _>>()?;
        self.lanes(&suites, names, os)
    }

    /// The lanes of a suite that is in no file as it stands.
    pub fn jobs_of(&self, suite: Suite) -> Result<Vec<Job>, Error> {
        self.lanes(
            &[Arc::new(suite)],
            [DEFAULT_SUITE].into_iter(),
            std::env::consts::OS,
        )
    }

    fn lanes<'n>(
        &self,
        suites: &[Arc<Suite>],
        names: impl Iterator<Item = &'n str>,
        os: &str,
    ) -> Result<Vec<Job>, Error> {
        let mut all_vars: Vec<_> = suites.iter().map(|suite| suite.vars()).collect();
        for setting in &self.set {
            let (key, text) = setting
                .split_once('=')
                .ok_or_else(|| Error::Usage("--set takes KEY=VALUE".to_owned()))?;
            if key == WAIVE && all_vars.iter().all(|vars| !vars.contains_key(key)) {
                all_vars
                    .iter_mut()
                    .for_each(|vars| drop(vars.insert(key.to_owned(), serde_json::json!({}))));
            }
            if all_vars.iter().all(|vars| !vars.contains_key(key)) {
                let known = all_vars
                    .iter()
                    .flat_map(|vars| vars.keys())
                    .map(String::as_str);
                return Err(suite::Error::new(
                    format!("--set {key}: there is no such var"),
                    suggestion(key, known),
                )
                .into());
            }
            for value in all_vars.iter_mut().filter_map(|vars| vars.get_mut(key)) {
                // With an unset shell variable, `agent=$JAR` would quietly test the reference.
                if text.trim().is_empty() && *value == "" {
                    return Err(Error::Usage(format!(
                        "--set {key}= gives no value; give one, or leave the option out"
                    )));
                }
                *value = suite::read_var(key, text, value)?;
            }
        }

        let (mut jobs, mut titles, mut lanes) = (Vec::new(), HashSet::new(), Vec::new());
        for ((suite, vars), name) in suites.iter().zip(&all_vars).zip(names) {
            for lane in suite.lanes(vars, os)? {
                if !titles.insert((&suite.name, lane.name.clone())) {
                    return Err(Error::Usage(format!(
                        "two of the suites are named `{}`",
                        suite.name
                    )));
                }
                lanes.push(lane.name.clone());
                // `default@symbols` is known only once `default` is planned.
                let is_named = |glob: &String| {
                    let of_any_kind = glob.rsplit_once('@').map_or(&**glob, |(lane, _)| lane);
                    [glob, of_any_kind]
                        .into_iter()
                        .any(|glob| matches(glob, &suite.name, &lane.name))
                };
                if self.lane.is_empty() || self.lane.iter().any(is_named) {
                    let job = Job {
                        arguments: self.arguments(name, vars),
                        ..Job::plan(suite, lane, vars, &self.options, os, !self.skips_witnesses)?
                    };
                    jobs.extend(job.for_each_path(&self.paths));
                }
            }
        }
        let takes = |glob: &String, job: &Job| matches(glob, &job.suite.name, &job.lane.name);
        if let Some(glob) = self
            .lane
            .iter()
            .find(|glob| !jobs.iter().any(|job| takes(glob, job)))
        {
            return Err(unmatched("--lane", glob, lanes.iter().map(String::as_str)));
        }
        jobs.retain(|job| self.lane.is_empty() || self.lane.iter().any(|glob| takes(glob, job)));
        let mut folders = HashSet::new();
        for (number, job) in (1..).zip(&mut jobs) {
            while !folders.insert(job.folder.to_lowercase()) {
                job.folder += &format!("-{number}");
            }
        }
        Ok(jobs)
    }

    /// This command line, narrowed to one of its suites.
    fn arguments(
        &self,
        suite: &str,
        vars: &serde_json::Map<String, serde_json::Value>,
    ) -> Vec<String> {
        let own = |setting: &&String| {
            setting
                .split_once('=')
                .is_some_and(|(key, _)| vars.contains_key(key))
        };
        let settings = self
            .set
            .iter()
            .filter(own)
            .flat_map(|setting| ["--set", setting]);
        let paths = self.paths.iter().flat_map(|kind| ["--paths", kind.name()]);
        [suite]
            .into_iter()
            .chain(settings)
            .chain(paths)
            .map(str::to_owned)
            .collect()
    }

    /// An invalid suite cannot say which variables are its secrets, so this hides the value of any
    /// that its text names.
    fn without_secrets(&self, mut error: suite::Error) -> suite::Error {
        let files = self
            .suites
            .iter()
            .map(String::as_str)
            .chain([DEFAULT_SUITE]);
        let files = files.filter_map(|name| suite::user_files::read_file(name.as_ref()).ok());
        let text: String = files
            .flat_map(|bytes| Vec::from_iter(suite::user_files::possible_texts(&bytes)))
            .collect();
        let declared = text.split_once("secrets").map_or("", |(_, rest)| rest);
        let words: HashSet<&str> = declared
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .collect();
        let mut redactor = Redactor::default();
        for (name, value) in std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
        {
            if words.contains(name.as_str()) {
                redactor.add(&name, &value);
            }
        }
        self.set
            .iter()
            .chain([&text])
            .for_each(|text| redactor.learn(text));
        let source = error.place.as_mut().map(|place| &mut place.source);
        [&mut error.message]
            .into_iter()
            .chain(&mut error.help)
            .chain(source)
            .for_each(|text| redactor.string(text));
        error
    }
}
