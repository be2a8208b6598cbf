//! Turns the traces of a clean build, and of one with nothing to do, into a graph of steps.

use super::lab::Lab;
use super::site::{Listing, RunSettings, Site};
use super::{BUILT, Baseline, CURRENT, SECOND, UNBUILT, extension_of, folder_of, name_of};
use crate::journal::Fault;
use crate::journal::builds::{BuildStep, BuildSurvey};
use crate::journal::replies::trace::{FileTrace, TracedProcess};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

/// Programs whose first file is the script that they run.
const INTERPRETERS: [&str; 9] = [
    "sh", "bash", "dash", "zsh", "python", "node", "ruby", "perl", "php",
];
/// They try many places for each header or library, and no build tracks those.
const COMPILERS: [&str; 10] = [
    "cc", "gcc", "g++", "clang", "ld", "as", "collect", "rustc", "javac", "lto",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RuleTool {
    Make,
    Ninja,
}

impl RuleTool {
    pub fn of(program: &str) -> Option<Self> {
        match name_of(program).trim_end_matches(".exe") {
            "make" | "gmake" => Some(Self::Make),
            "ninja" | "ninja-build" | "samu" => Some(Self::Ninja),
            _ => None,
        }
    }
}

/// What the generator knows of a build, beyond the record.
#[derive(Default)]
pub struct Survey {
    pub record: BuildSurvey,
    /// The first Make or Ninja of the build.
    pub tool: Option<RuleTool>,
    /// Ninja's program, and the file that it starts from.
    pub ninja: Option<(String, String)>,
    /// The paths that a build with nothing to do looks at, and the files that it writes.
    pub watched: BTreeSet<String>,
    pub always_rewritten: BTreeSet<String>,
    /// Whether that build has no rules, writes every output, and takes about as long as a clean one.
    pub starts_anew: bool,
    /// The sources that are run as scripts.
    pub scripts: BTreeSet<String>,
    /// The inputs that only `configure` reads.
    pub configuring: BTreeSet<String>,
    /// Absent paths that the clean build looked for.
    pub probed: BTreeSet<String>,
}

/// A trace of a stage, in which the project is one folder.
struct StageTrace<'a> {
    trace: &'a FileTrace,
    folder: &'a str,
}

/// As in `python` for `/usr/bin/python3.12`, and `gcc` for `x86_64-linux-gnu-gcc-13`.
fn family(process: &TracedProcess) -> &str {
    let name = name_of(&process.program);
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    let name = name.rsplit('-').next().unwrap_or(name);
    name.split(['.', '1']).next().unwrap_or(name)
}

impl<'a> StageTrace<'a> {
    fn of(trace: Option<&'a FileTrace>, folder: &'a str) -> Option<Self> {
        let trace = trace.filter(|trace| trace.is_complete())?;
        Some(Self { trace, folder })
    }

    /// From the project's folder. What lies beside that begins with `../`.
    fn path(&self, index: usize) -> String {
        let path = self.trace.paths.get(index).map_or("", String::as_str);
        match path.strip_prefix(self.folder) {
            Some("") => ".".to_owned(),
            Some(rest) if rest.starts_with('/') => rest[1..].to_owned(),
            _ => format!("../{path}"),
        }
    }

    /// Git reads sources only to see whether they have changed.
    fn processes(&self) -> impl Iterator<Item = (usize, &'a TracedProcess)> + use<'a> {
        let all = self.trace.processes.iter().enumerate();
        all.filter(|(_, process)| name_of(&process.program) != "git")
    }

    fn reads(&self, process: &'a TracedProcess) -> impl Iterator<Item = String> {
        let opened = process.read.iter().chain(&process.executed).map(|it| it.0);
        let moved = process.renamed.iter().map(|it| it.0);
        opened.chain(moved).map(|index| self.path(index))
    }

    fn all_reads(&self) -> BTreeSet<String> {
        self.processes()
            .flat_map(|(_, it)| self.reads(it))
            .collect()
    }

    fn reads_repository(&self) -> bool {
        let reads = self.trace.processes.iter().flat_map(|it| self.reads(it));
        reads.into_iter().any(|path| path.starts_with(".git/"))
    }

    /// Each command that Make or Ninja starts is a step, with all its children. The rest is one more.
    fn steps(&self, built: &Listing) -> Vec<BuildStep> {
        let all = &self.trace.processes;
        let is_tool = |index: usize| {
            all.get(index)
                .is_some_and(|it| RuleTool::of(&it.program).is_some())
        };
        let mut step_of: Vec<usize> = Vec::new();
        for (index, process) in all.iter().enumerate() {
            step_of.push(match process.parent {
                Some(parent) if is_tool(parent) => index,
                parent => *parent.and_then(|it| step_of.get(it)).unwrap_or(&0),
            });
        }
        let mut steps: BTreeMap<usize, BuildStep> = BTreeMap::new();
        for (index, process) in self.processes().filter(|(index, _)| !is_tool(*index)) {
            let step = steps.entry(step_of[index]).or_default();
            step.reads.extend(self.reads(process));
            (step.writes).extend(process.written.iter().map(|it| self.path(it.0)));
            // The files of a folder that was moved into place were written under its old name.
            for folder in process.renamed.iter().map(|it| self.path(it.1) + "/") {
                let files = built.range(folder.clone()..).map(|(file, _)| file);
                (step.writes).extend(files.take_while(|it| it.starts_with(&folder)).cloned());
            }
        }
        let folders = BTreeSet::from_iter(built.keys().map(|file| folder_of(file)));
        let mut steps = Vec::from_iter(steps.into_values());
        for step in &mut steps {
            step.writes.retain(|path| !folders.contains(&**path));
        }
        steps
    }

    /// The files that an interpreter is started with, or that are executed themselves.
    fn scripts(&self, process: &'a TracedProcess) -> Vec<String> {
        let first = process
            .command
            .iter()
            .skip(1)
            .find(|word| !word.starts_with('-'));
        let named = first.filter(|_| INTERPRETERS.contains(&family(process)));
        let is_named = |path: &String| named.is_some_and(|word| name_of(word) == name_of(path));
        let executed = process.executed.iter().map(|it| self.path(it.0));
        self.reads(process)
            .filter(is_named)
            .chain(executed)
            .collect()
    }
}

/// The sources that the clean build read; all of them, if it was not traced.
pub fn traced_inputs(site: Site<'_>, base: &Baseline) -> BTreeSet<String> {
    let is_file = |file: &&String| base.built.get(*file).is_some_and(|it| it.is_file());
    let mut inputs = BTreeSet::from_iter(base.sources.iter().filter(is_file).cloned());
    if let Some(build) = StageTrace::of(base.first.trace.as_ref(), site.folder) {
        let configure = StageTrace::of(base.first.configure_trace.as_ref(), site.folder);
        let mut read = build.all_reads();
        read.extend(configure.iter().flat_map(StageTrace::all_reads));
        inputs.retain(|file| read.contains(file));
    }
    inputs.retain(|file| is_spelt(site, file));
    inputs
}

/// False for a name that is not UTF-8, which a listing gives with escapes.
fn is_spelt(site: Site<'_>, file: &str) -> bool {
    !file.contains("\\x") || site.path(UNBUILT, file).symlink_metadata().is_ok()
}

impl Survey {
    /// Leaves `current` as it is after a build with nothing to do.
    pub async fn make(lab: &Lab<'_>) -> Result<Self, Fault> {
        let (site, base) = (lab.site, lab.base);
        let mut survey = Self::default();
        site.mirror(BUILT, CURRENT).await?;
        let began = Instant::now();
        let idle = site
            .run(&site.spec.command.0, &RunSettings::traced())
            .await?
            .trace;
        let is_slow = began.elapsed() * 2 > base.build_time;
        survey.always_rewritten = lab.rewritten().await?;
        survey.starts_anew = is_slow && survey.always_rewritten.is_superset(&base.outputs);
        survey.record.inputs = traced_inputs(site, base);
        survey.record.outputs.clone_from(&base.outputs);
        survey
            .record
            .uncompared
            .extend(lab.any_bytes.borrow().iter().cloned());
        (survey.record.uncompared).extend(lab.compare(BUILT, SECOND).await?.not_compared);

        let [build, configure, idle] = [&base.first.trace, &base.first.configure_trace, &idle]
            .map(|trace| StageTrace::of(trace.as_ref(), site.folder));
        for (trace, (_, process)) in idle
            .iter()
            .flat_map(|it| it.processes().map(move |p| (it, p)))
        {
            let missing = process.missing.iter().map(|it| &it.0);
            let looked = process.found.iter().chain(&process.listed).chain(missing);
            (survey.watched).extend(looked.map(|it| trace.path(*it)).chain(trace.reads(process)));
        }
        let has_odd_name = |it: &StageTrace| it.all_reads().iter().any(|path| path.contains('\0'));
        if build.is_none() || build.iter().chain(&configure).any(has_odd_name) {
            let odd = base.sources.iter().filter(|file| !is_spelt(site, file));
            survey.record.unspellable = odd.cloned().collect();
        }
        match build {
            Some(build) => survey.learn(base, &build, configure.as_ref()),
            None => survey.guess(site),
        }
        let record = &mut survey.record;
        record.has_rules = survey.tool.is_some();
        record.looks_at_outputs = survey.watched.intersection(&base.outputs).count() > 2;
        survey.starts_anew &= !record.has_rules;
        record.inputs.extend(base.named.iter().cloned());
        let manifests = record
            .inputs
            .iter()
            .filter(|it| ["package.json", "pom.xml"].contains(&name_of(it)));
        record.build_files.extend(manifests.cloned());
        record
            .build_files
            .retain(|file| record.inputs.contains(file));
        let sources = record.inputs.difference(&record.build_files);
        let folders = BTreeSet::from_iter(sources.map(|it| folder_of(it)));
        record.folders.retain(|folder| folders.contains(&**folder));
        if !site.spec.inputs.is_empty() {
            record.excluded = &record.inputs - &base.chosen;
        }
        Ok(survey)
    }

    /// Whether a script of the project's keeps the edges by hand. Its trace is a single step.
    pub fn is_script(&self) -> bool {
        !self.record.has_rules && !self.scripts.is_empty()
    }

    fn learn(
        &mut self,
        base: &Baseline,
        build: &StageTrace<'_>,
        configure: Option<&StageTrace<'_>>,
    ) {
        let record = &mut self.record;
        record.is_traced = true;
        record.reads_repository = build.reads_repository();
        let mut listed = BTreeSet::new();
        for (_, process) in build.processes() {
            let tool = RuleTool::of(&process.program);
            if tool == Some(RuleTool::Ninja) && self.tool.is_none() {
                let start = build.reads(process).find(|it| extension_of(it) == "ninja");
                self.ninja = start.map(|file| (process.program.clone(), file));
            }
            self.tool = self.tool.or(tool);
            record
                .build_files
                .extend(build.reads(process).filter(|_| tool.is_some()));
            let scripts = build.scripts(process);
            // A script that a rule runs is an input of that rule. One that starts first is the build.
            record
                .build_files
                .extend(scripts.iter().filter(|_| self.tool.is_none()).cloned());
            self.scripts.extend(scripts);
            listed.extend(process.listed.iter().map(|it| build.path(*it)));
            if !COMPILERS.contains(&family(process)) {
                self.probed
                    .extend(process.missing.iter().map(|it| build.path(it.0)));
            }
        }
        self.scripts.retain(|file| record.inputs.contains(file));
        self.probed
            .retain(|it| !base.built.contains_key(it) && !it.starts_with("../"));
        if let Some(configure) = configure {
            self.configuring = &(&configure.all_reads() & &record.inputs) - &build.all_reads();
            // Unless the build configures itself again, that is left to the user.
            if self.configuring.is_disjoint(&self.watched) {
                record.build_files.extend(self.configuring.iter().cloned());
            } else {
                let folders = configure.processes().flat_map(|(_, it)| &it.listed);
                listed.extend(folders.map(|it| configure.path(*it)));
            }
        }
        record.folders = listed;
        record.steps = without_private_files(build.steps(&base.built), base, &record.inputs);
    }

    /// Without a trace, only names tell.
    fn guess(&mut self, site: Site<'_>) {
        let (record, command) = (&mut self.record, &site.spec.command.0);
        self.tool = command.first().and_then(|program| RuleTool::of(program));
        let words = command.iter().chain(&site.spec.configure.0);
        let words = BTreeSet::from_iter(words.map(|word| word.trim_start_matches("./")));
        self.scripts = record
            .inputs
            .iter()
            .filter(|it| words.contains(&***it))
            .cloned()
            .collect();
        let is_makefile = |file: &&String| {
            name_of(file).to_lowercase().contains("makefile")
                || ["mk", "ninja"].contains(&extension_of(file))
        };
        record.build_files = record
            .inputs
            .iter()
            .filter(is_makefile)
            .chain(&self.scripts)
            .cloned()
            .collect();
        record.folders = record
            .inputs
            .iter()
            .map(|it| folder_of(it).to_owned())
            .collect();
        record.reads_repository = site.path(BUILT, ".git").is_dir();
    }
}

/// Keeps the inputs, the files that the build leaves, and those that one step passes to another.
fn without_private_files(
    mut steps: Vec<BuildStep>,
    base: &Baseline,
    inputs: &BTreeSet<String>,
) -> Vec<BuildStep> {
    for step in &mut steps {
        step.reads
            .retain(|file| inputs.contains(file) || !step.writes.contains(file));
    }
    let read = BTreeSet::from_iter(steps.iter().flat_map(|step| step.reads.clone()));
    let written = BTreeSet::from_iter(steps.iter().flat_map(|step| step.writes.clone()));
    for step in &mut steps {
        step.reads
            .retain(|file| inputs.contains(file) || written.contains(file));
        (step.writes).retain(|it| {
            !inputs.contains(it) && (base.built.contains_key(it) || read.contains(it))
        });
    }
    join_over_vanished_files(&mut steps, &base.built);
    steps.retain(|step| !step.writes.is_empty());
    steps
}

/// A rule often writes `app.tmp` by one command, and renames it by the next. That is one step.
fn join_over_vanished_files(steps: &mut [BuildStep], built: &Listing) {
    let mut uses: BTreeMap<String, [Vec<usize>; 2]> = BTreeMap::new();
    for (index, step) in steps.iter().enumerate() {
        for (side, files) in [&step.writes, &step.reads].into_iter().enumerate() {
            for file in files.iter().filter(|file| !built.contains_key(*file)) {
                uses.entry(file.clone()).or_default()[side].push(index);
            }
        }
    }
    let mut links = Vec::new();
    for (file, [writers, readers]) in uses {
        if let ([writer], [reader]) = (&writers[..], &readers[..]) {
            links.push((*writer, *reader, file));
        }
    }
    links.sort();
    for (writer, reader, file) in links {
        let reads = steps[writer].reads.clone();
        steps[writer].writes.remove(&file);
        steps[reader].reads.remove(&file);
        steps[reader].reads.extend(reads);
    }
}
