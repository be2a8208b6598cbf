//! The options with which `audit`, `matrix`, `report` and `export` say what evidence must be.

use super::Error;
use crate::drivers::disk::Patience;
use crate::drivers::git::{self, NoAnswer};
use crate::drivers::subject;
use crate::evidence::artifacts::{self, Artifact};
use crate::evidence::audit::Audit;
use crate::evidence::bundles::Bundles;
use crate::evidence::matrix::Matrix;
use crate::evidence::policy::Policy;
use crate::evidence::signers::Signers;
use crate::evidence::{requirements, strength};

use std::path::{Path, PathBuf};
use std::time::SystemTime;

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
}

/// Audited lanes, of which those with the wrong subject, signer or edition are refused.
pub struct Gated {
    pub bundles: Bundles,
    pub policy: Option<Policy>,
    /// Newest first.
    pub commits: Vec<String>,
}

impl Gate {
    pub fn open(&self, paths: &[PathBuf]) -> Result<Gated, Error> {
        let commits = self
            .commit
            .as_deref()
            .map(commits)
            .transpose()?
            .unwrap_or_default();
        let (policy, policy_signers) = self
            .policy
            .as_deref()
            .map(Policy::load)
            .transpose()?
            .unzip();
        let signers = self.signers.as_deref().map(Signers::load).transpose()?;
        let mut given = Vec::new();
        for path in &self.subject {
            given.extend(artifacts(path)?);
        }

        let mut bundles = Bundles::of(paths).map_err(|error| Error::Usage(error.to_string()))?;
        for signers in policy_signers.flatten().iter().chain(&signers) {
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
        Ok(Gated {
            bundles,
            policy,
            commits,
        })
    }
}

impl Gated {
    /// For a command that has nothing to show without a lane.
    pub fn with_lanes(self, paths: &[PathBuf]) -> Result<Self, Error> {
        if !self.bundles.lanes.is_empty() {
            return Ok(self);
        }
        let paths: Vec<String> = paths
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        Err(Error::Failed(format!(
            "there is no lane below {}",
            paths.join(", ")
        )))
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
    }
}

/// The file, or each file of the folder, as a suite's `subject` takes them.
fn artifacts(path: &Path) -> Result<Vec<Artifact>, Error> {
    let shown = crate::journal::json::spell(path.as_os_str());
    let digests = subject::digests(path, &Patience::default());
    let digests = digests.map_err(|error| Error::Usage(format!("cannot read {shown}: {error}")))?;
    let artifact = |(below, sha256): (String, String)| Artifact {
        path: [shown.trim_end_matches('/'), &below].concat(),
        sha256,
        in_folder: below.strip_prefix('/').map(str::to_owned),
    };
    Ok(digests.into_iter().map(artifact).collect())
}

/// The commits that a revision or a range names. A hash needs neither git nor the repository.
fn commits(revision: &str) -> Result<Vec<String>, Error> {
    let is_hash =
        (7..=64).contains(&revision.len()) && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    let listed = match revision.contains("..") {
        true => git::ask(&["rev-list", "--end-of-options", revision, "--"]),
        false => git::ask(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ]),
    };
    match listed
        .ok()
        .or_else(|| is_hash.then(|| revision.to_lowercase()))
    {
        Some(listed) if listed.is_empty() => Err(Error::Usage(format!(
            "the range `{revision}` holds no commit"
        ))),
        Some(listed) => Ok(listed.lines().map(str::to_owned).collect()),
        None => {
            let unknown = |advice| format!("git does not know `{revision}` here; {advice}");
            Err(Error::Usage(match git::ask(&["rev-parse", "--git-dir"]) {
                Ok(_) => unknown("check its spelling, or fetch it"),
                Err(NoAnswer::NoRepository) => {
                    unknown("outside the repository, give the commit's hash, 7 digits or more")
                }
                Err(cause) => format!("cannot look up `{revision}`, since {cause}"),
            }))
        }
    }
}
