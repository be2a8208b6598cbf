//! Judges a stored journal again, against the suite that is stored beside it.

use super::contradiction::Contradiction;
use super::ending::JournalEnd;
use super::folder::{self, Flaw, Folder, Version};
use crate::evidence::{EVIDENCE, Evidence, WITNESSES};
use crate::journal::limits::MAX_SUITE;
use crate::journal::{Begin, Edition, Event, Paths, StoredFile, file};
use crate::judge::stored_results::may_have_prose;
use crate::judge::{Judge, Verdict, lints};
use crate::suite::plan::{Inputs, Lane, Plan, WAIVE, Witness};
use crate::suite::rules::{Rule, Rulebook};
use crate::suite::source::Files;
use crate::suite::{self, Suite};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

const SUITE: &str = "suite/";
/// Most bundles share a few suites and plans. The limit keeps many different ones from filling memory.
const CACHED: usize = 128;

pub struct StoredSuite {
    pub suite: Suite,
    /// The digest of its files.
    pub sha256: String,
    /// The files below `used/`, each of which some journal must name.
    used_files: Vec<String>,
}

pub struct StoredPlan {
    pub suite: Arc<StoredSuite>,
    pub plan: Arc<Plan>,
    /// The lane's name in the suite's matrix, without a kind of path.
    pub lane: String,
    /// Every lane that the suite has with these vars. They all share this list.
    pub lanes: Arc<Vec<Lane>>,
    /// The vars that are not at their defaults.
    pub changed_vars: Vec<String>,
    /// What the lints refuse.
    pub objections: Vec<(Rule, suite::Error)>,
}

pub struct Replayed {
    pub begin: Begin,
    pub verdict: Verdict,
    pub planned: Arc<StoredPlan>,
    /// The files beside the suite's own that this journal does not name.
    pub unnamed_files: BTreeSet<String>,
    pub ending: JournalEnd,
}

impl Replayed {
    /// Refuses a journal of which only a part could be read.
    pub fn whole(mut self) -> Result<Self, Flaw> {
        self.ending.unreadable.take().map_or(Ok(self), Err)
    }
}

/// Which journal of a lane to judge, and by which rules.
#[derive(Clone, Copy)]
pub struct Replay<'a> {
    /// None for the lane's own.
    pub witness: Option<&'a Witness>,
    /// Picks the rules from the journal's edition.
    pub rules: fn(Edition) -> Rulebook,
}

impl<'a> Replay<'a> {
    /// By the rules of the journal's own edition.
    pub fn of(witness: Option<&'a Witness>) -> Self {
        let rules = Rulebook::of;
        Self { witness, rules }
    }

    /// The path of one of that run's files, from the lane's folder.
    pub fn path(self, file: &str) -> String {
        match self.witness {
            Some(witness) => format!("{WITNESSES}/{}/{file}", witness.name),
            None => file.to_owned(),
        }
    }
}

/// Suites by the digests of their files, and plans by all that they depend on.
#[derive(Default)]
pub struct Replayer {
    suites: HashMap<String, Arc<StoredSuite>>,
    lanes: HashMap<String, Arc<Vec<Lane>>>,
    plans: HashMap<String, Arc<StoredPlan>>,
}

fn cached<T>(
    cache: &mut HashMap<String, Arc<T>>,
    key: String,
    make: impl FnOnce() -> Result<T, Flaw>,
) -> Result<Arc<T>, Flaw> {
    if let Some(found) = cache.get(&key) {
        return Ok(found.clone());
    }
    if cache.len() >= CACHED {
        cache.clear();
    }
    Ok(cache.entry(key).or_insert(Arc::new(make()?)).clone())
}

impl Replayer {
    pub fn replay(&mut self, folder: &mut Folder, replay: Replay<'_>) -> Result<Replayed, Flaw> {
        self.replay_what_is_readable(folder, replay)?.whole()
    }

    /// Judges the journal up to the first line that cannot be read.
    pub fn replay_what_is_readable(
        &mut self,
        folder: &mut Folder,
        replay: Replay<'_>,
    ) -> Result<Replayed, Flaw> {
        let names: Vec<String> = folder
            .names()
            .filter(|name| name.starts_with(SUITE))
            .map(str::to_owned)
            .collect();
        let mut key = String::new();
        for name in &names {
            key.extend([name, "\0", folder.digest(name)?]);
        }

        let name = replay.path(file::NAME);
        check_version(folder, &name)?;
        let unreadable = |error: file::ReadError| Flaw::unreadable(&name, error);
        let mut entries = file::read(folder.reader(&name)?);
        let first = entries.next().transpose().map_err(unreadable)?;
        let Some((Event::Begin(mut begin), first)) =
            first.map(|first| (first.event.clone(), first))
        else {
            return Err(Flaw::unreadable(&name, "it has no beginning"));
        };
        crate::editions::two::lift_options(&mut begin);
        let rules = (replay.rules)(begin.edition);

        key.extend(["\0", &begin.suite.file, "\0", &begin.edition.to_string()]);
        let stored = cached(&mut self.suites, key.clone(), || {
            load(folder, &names, &begin)
        })?;
        if (&stored.sha256, &stored.suite.name) != (&begin.suite.sha256, &begin.suite.name) {
            return Err(Contradiction::OtherSuite(name.to_string()).into());
        }
        key +=
            &serde_json::json!([begin.vars, begin.only.is_empty(), begin.platform.os]).to_string();
        let lanes = cached(&mut self.lanes, key.clone(), || {
            lanes(&stored.suite, &begin)
        })?;
        let witness = replay.witness.map(|witness| &witness.name);
        key += &serde_json::json!([begin.lane, begin.options, witness, format!("{rules:?}")])
            .to_string();
        let planned = cached(&mut self.plans, key, || {
            plan(&stored, lanes, &begin, rules, replay.witness)
        })?;
        if let Some((_, error)) = planned.objections.first()
            && rules == Rulebook::of(begin.edition)
        {
            return Err(invalid_suite(error.clone()));
        }

        let mut judge = Judge::new(planned.plan.clone());
        if planned.plan.steps.iter().any(may_have_prose) {
            judge.reuse_wording(stored_results(folder));
        }
        let (mut named, mut ending) = (BTreeSet::new(), JournalEnd::default());
        for entry in std::iter::once(Ok(first)).chain(entries) {
            match entry {
                Ok(entry) => {
                    if let Event::Stored(file) = &entry.event {
                        named.insert(file.clone());
                    }
                    ending.observe(entry, &mut judge, &planned.plan, &begin);
                }
                Err(error) => {
                    (ending.is_torn, ending.unreadable) = (error.is_torn, Some(unreadable(error)))
                }
            }
        }
        ending.find_failed_teardowns(&planned.plan, &judge);
        let mut unnamed_files = BTreeSet::from_iter(stored.used_files.iter().cloned());
        for StoredFile { path, sha256 } in named {
            let path = format!("{SUITE}{path}");
            if folder.digest(&path)? != sha256 {
                return Err(Flaw::Changed(path));
            }
            unnamed_files.remove(&path);
        }
        Ok(Replayed {
            begin: *begin,
            verdict: judge.conclude(&stored.suite),
            planned,
            unnamed_files,
            ending,
        })
    }
}

/// Those in the lane's evidence, if it has any that can be read.
fn stored_results(folder: &Folder) -> impl Iterator<Item = serde_json::Value> {
    let evidence = (folder.bytes(EVIDENCE)).and_then(|bytes| folder::parse(EVIDENCE, &bytes));
    let results = evidence.map(|evidence: Evidence| evidence.results);
    (results.into_iter().flatten()).filter_map(|step| serde_json::from_str(step.result.get()).ok())
}

/// Refuses a newer format or edition. The journal's reader reports any other bad first line.
fn check_version(folder: &Folder, name: &str) -> Result<(), Flaw> {
    #[derive(serde::Deserialize)]
    struct FirstLine {
        event: Opening,
    }
    #[derive(serde::Deserialize)]
    struct Opening {
        begin: Version,
    }
    let line = file::first_line(folder.reader(name)?).unwrap_or_default();
    serde_json::from_slice(&line).map_or(Ok(()), |line: FirstLine| line.event.begin.check(name))
}

fn invalid_suite(error: suite::Error) -> Flaw {
    Contradiction::InvalidSuite(error.to_string()).into()
}

fn load(folder: &Folder, names: &[String], begin: &Begin) -> Result<StoredSuite, Flaw> {
    let (mut files, mut size) = (Files::new(), 0);
    for name in names {
        let bytes = folder.bytes(name)?.into_owned();
        size += bytes.len() as u64;
        if size > MAX_SUITE {
            return Err(Flaw::TooLarge(SUITE.to_owned(), MAX_SUITE));
        }
        files.insert(name[SUITE.len()..].to_owned(), bytes);
    }
    if !Rulebook::of(begin.edition).has(crate::suite::rules::MARKED_UTF_16) {
        (files.values_mut()).for_each(crate::editions::two::mend_marks);
    }
    let suite = Suite::from_tree(files, &begin.suite.file, Rulebook::of(begin.edition))
        .map_err(invalid_suite)?;
    let own = suite.sources.tree().0;
    let others = names
        .iter()
        .filter(|name| !own.contains_key(&name[SUITE.len()..]));
    let (used_files, extra): (Vec<_>, Vec<_>) = others
        .cloned()
        .partition(|name| name[SUITE.len()..].starts_with(StoredFile::FOLDER));
    match extra.into_iter().next() {
        Some(name) => Err(Flaw::Extra(name)),
        None => Ok(StoredSuite {
            sha256: suite.sources.digest(),
            suite,
            used_files,
        }),
    }
}

/// Under Wine the Windows binary made the plan.
fn os(begin: &Begin) -> &str {
    match &*begin.platform.os {
        "wine" => "windows",
        os => os,
    }
}

fn lanes(suite: &Suite, begin: &Begin) -> Result<Vec<Lane>, Flaw> {
    let (vars, defaults) = (&begin.vars, suite.vars());
    let is_known = |key: &String| defaults.contains_key(key) || key == WAIVE;
    // A route stands in for a whole tour, which only a run that gives no evidence may do.
    if begin.options.route.is_some() && begin.only.is_empty() {
        return Err(Contradiction::Route.into());
    }
    if !vars.keys().all(is_known) || defaults.keys().any(|key| !vars.contains_key(key)) {
        return Err(Contradiction::OtherVars.into());
    }
    suite.lanes(vars, os(begin)).map_err(invalid_suite)
}

fn plan(
    stored: &Arc<StoredSuite>,
    lanes: Arc<Vec<Lane>>,
    begin: &Begin,
    rules: Rulebook,
    witness: Option<&Witness>,
) -> Result<StoredPlan, Flaw> {
    let (suite, os) = (&stored.suite, os(begin));
    let (vars, defaults) = (&begin.vars, suite.vars());
    let named = |name: &str| lanes.iter().find(|lane| lane.name == name);
    let lane = named(&begin.lane).or_else(|| named(Paths::unmark(&begin.lane)?.0));
    let lane = lane.ok_or_else(|| Contradiction::NoSuchLane(begin.lane.clone()))?;
    let plan = suite
        .plan(Inputs {
            vars,
            matrix: &lane.matrix,
            os,
            rules,
            options: &begin.options,
            witness,
        })
        .map_err(invalid_suite)?;
    let objections = lints::objections(&plan).map(|(rule, problem)| (rule, suite.locate(problem)));
    let changed = vars
        .iter()
        .filter(|(key, value)| defaults.get(*key) != Some(value));
    Ok(StoredPlan {
        objections: objections.collect(),
        suite: stored.clone(),
        plan: Arc::new(plan),
        lane: lane.name.clone(),
        lanes,
        changed_vars: changed.map(|(key, _)| key.clone()).collect(),
    })
}
