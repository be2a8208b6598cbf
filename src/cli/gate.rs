//! The options with which `audit`, `matrix`, `report` and `export` say what evidence must be.

use super::{Error, revisions};
use crate::bundle::signers::Signers;
use crate::bundle::strength;
use crate::drivers::disk::CancelFlag;
use crate::drivers::subject;
use proofmark_gate::artifacts::{self, Artifact};
use proofmark_gate::audit::Audit;
use proofmark_gate::bundles::Bundles;
use proofmark_gate::matrix::Matrix;
use proofmark_gate::policy::Policy;
use proofmark_gate::search::Search;
use proofmark_gate::store::{Store, StoreQuery};
use proofmark_gate::{excuses, requirements, same_tree};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Where `run` writes, and so where the other commands read, unless they are told otherwise.
pub const DEFAULT_OUT: &str = "proofmark-runs";

/// For a commit of which this clone has no stored run.
pub const FETCH_HINT: &str = "`proofmark store fetch` brings what others pushed";

#[derive(Debug, Default, clap::Args)]
pub struct Gate {
    /// The evidence must be of this commit, from a clean tree
    #[arg(long, value_name = "REV")]
    pub commit: Option<String>,
    /// The lanes that are required, and the terms on which they count
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// A file or folder about to be published, which must be the one that was tested
    #[arg(long, value_name = "PATH")]
    pub subject: Vec<PathBuf>,
    /// The evidence must be signed by a key in this allowed-signers file
    #[arg(long, value_name = "FILE")]
    pub signers: Option<PathBuf>,
    /// Read the runs that `proofmark store` keeps for --commit, by default HEAD
    #[arg(long)]
    pub stored: bool,
    #[arg(skip)]
    pub last: Option<NonZeroUsize>,
}

/// The options of a command that can show several commits.
#[derive(Debug, clap::Args)]
pub struct Range {
    #[command(flatten)]
    gate: Gate,
    /// Show the history of the last N commits, up to --commit or HEAD
    #[arg(long, value_name = "N")]
    last: Option<NonZeroUsize>,
}

impl Range {
    pub fn open(self, paths: &[PathBuf]) -> Result<Gated, Error> {
        let last = self.last;
        Gate { last, ..self.gate }.open(paths)
    }
}

/// Audited lanes, of which those with the wrong subject, signer or edition are refused.
pub struct Gated {
    pub bundles: Bundles,
    pub policy: Option<Policy>,
    /// Newest first.
    pub commits: Vec<String>,
}

impl Gate {
    fn commits(&self) -> Result<Vec<String>, Error> {
        let head = (self.stored || self.last.is_some()).then_some("HEAD");
        match (self.commit.as_deref().or(head), self.last) {
            (Some(revision), Some(count)) => revisions::last(revision, count),
            (Some(revision), None) => revisions::commits(revision),
            (None, _) => Ok(Vec::new()),
        }
    }

    /// The stored runs of one commit, and of every other with its tree.
    pub fn stored_with_same_tree(revision: &str) -> Result<Bundles, Error> {
        let gate = Self {
            commit: Some(revision.to_owned()),
            stored: true,
            ..Self::default()
        };
        let commits = gate.commits()?;
        if commits.len() > 1 {
            return Err(Error::Usage("--commit takes one commit here".to_owned()));
        }
        gate.read(&[], StoreQuery::Trees(&commits))
    }

    /// With neither `paths` nor `--stored`, it reads the folder that `run` writes by default.
    fn read(&self, paths: &[PathBuf], wanted: StoreQuery<'_>) -> Result<Bundles, Error> {
        let usual = [PathBuf::from(DEFAULT_OUT)];
        let paths = if paths.is_empty() && !self.stored {
            &usual
        } else {
            paths
        };
        if paths == usual && !usual[0].exists() {
            return Err(Error::Usage(format!(
                "there is no {DEFAULT_OUT} here; make it with `proofmark run`, or name another path"
            )));
        }
        if let Some(path) = paths.iter().find(|path| self.stored && !path.exists()) {
            return Err(Error::Usage(format!(
                "there is no {}; if that is a commit, put --commit before it",
                path.display()
            )));
        }
        let unusable = |error: std::io::Error| Error::Usage(error.to_string());
        let mut search = Search::of(paths, &self.subject).map_err(unusable)?;
        let mut store = self.stored.then(|| Store::open(wanted)).transpose()?;
        store.iter_mut().for_each(|store| store.search(&mut search));
        let mut bundles = Bundles::of(search).map_err(unusable)?;
        if let StoreQuery::Trees(commits) = wanted {
            same_tree::link(&mut bundles.lanes, commits);
        }
        let names = Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
        let below = (!paths.is_empty()).then(|| format!("below {}", names.join(", ")));
        let revision = self.commit.as_deref().unwrap_or("HEAD");
        let stored = self
            .stored
            .then(|| format!("in the store for {revision}; {FETCH_HINT}"));
        bundles.searched = Vec::from_iter(below.into_iter().chain(stored)).join(" or ");
        Ok(bundles)
    }

    pub fn open(&self, paths: &[PathBuf]) -> Result<Gated, Error> {
        let commits = self.commits()?;
        let (policy, policy_signers, excusers) =
            match self.policy.as_deref().map(Policy::load).transpose()? {
                Some(loaded) => (Some(loaded.policy), loaded.signers, loaded.excusers),
                None => (None, None, None),
            };
        let signers = self.signers.as_deref().map(Signers::load).transpose()?;
        let mut given = Vec::new();
        for path in &self.subject {
            given.extend(artifacts(path)?);
        }

        let wanted = match policy.as_ref().is_some_and(|policy| policy.same_tree) {
            true => StoreQuery::Trees(&commits),
            false => StoreQuery::Commits(&commits),
        };
        let mut bundles = self.read(paths, wanted)?;
        for signers in policy_signers.iter().chain(&signers) {
            requirements::signers(&mut bundles.lanes, signers);
        }
        if let Some(least) = policy.as_ref().and_then(|policy| policy.min_edition) {
            requirements::edition(&mut bundles.lanes, least);
        }
        for rule in policy
            .iter()
            .flat_map(|policy| &policy.require)
            .filter(|rule| rule.strength.is_some())
        {
            strength::measure(&mut bundles.lanes, &rule.suite);
        }
        if given.is_empty() {
            bundles
                .warnings
                .extend(artifacts::differing_subjects(&bundles.lanes));
        } else {
            bundles
                .problems
                .extend(artifacts::require(&mut bundles.lanes, &given));
            bundles.artifacts = given;
        }
        // Last, since a pass that was refused excuses nothing.
        excuses::apply_exceptions(&mut bundles, excusers.as_ref());
        Ok(Gated {
            bundles,
            policy,
            commits,
        })
    }
}

impl Gated {
    /// For a command that has nothing to show without a lane.
    pub fn with_lanes(self) -> Result<Self, Error> {
        if !self.bundles.lanes.is_empty() {
            return Ok(self);
        }
        let lack = format!("there is no lane {}", self.bundles.searched);
        Err(Error::Failed(
            [vec![lack], self.bundles.problems].concat().join("\n"),
        ))
    }

    pub fn audit(&mut self) -> Result<Audit, Error> {
        if self.commits.len() > 1 {
            return Err(Error::Usage(
                "--commit takes one commit here; `proofmark matrix` takes a range".to_owned(),
            ));
        }
        Ok(Audit::of(
            &mut self.bundles,
            self.policy.as_ref(),
            &self.commits,
            SystemTime::now(),
        ))
    }

    pub fn matrix(&self) -> Matrix {
        Matrix::of(
            &self.bundles,
            self.policy.as_ref(),
            &self.commits,
            SystemTime::now(),
        )
        .described()
    }
}

/// The file, or each file of the folder, as a suite's `subject` takes them.
fn artifacts(path: &Path) -> Result<Vec<Artifact>, Error> {
    let shown = crate::journal::json::spell(path.as_os_str());
    let digests = subject::digests(path, &CancelFlag::default());
    let digests = digests.map_err(|error| Error::Usage(format!("cannot read {shown}: {error}")))?;
    let artifact = |(below, sha256): (String, String)| Artifact {
        path: [shown.trim_end_matches('/'), &below].concat(),
        sha256,
        in_folder: below.strip_prefix('/').map(str::to_owned),
    };
    Ok(digests.into_iter().map(artifact).collect())
}
