//! `proofmark store prune`.

use super::remote::{Remote, count};
use crate::cli::{Error, Exit, revisions};
use crate::report::text;
use proofmark_gate::store::pruning::{PruneChoice, Pruning};
use std::time::{Duration, SystemTime};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("choice").required(true))]
pub struct Args {
    /// All that is of this commit or git range, or of the same tree
    #[arg(long, value_name = "REV", group = "choice")]
    commit: Option<String>,
    /// All commits that have had no run for so long, as in 180d, but those with a tag or a tag's tree
    #[arg(long, value_name = "AGE", group = "choice", value_parser = age)]
    older_than: Option<Duration>,
    /// Only list what would be deleted
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    remote: Remote,
}

#[derive(Debug, thiserror::Error)]
#[error("write a day or more, like 180d or 6months; `m` is minutes")]
struct BadAge;

fn age(text: &str) -> Result<Duration, BadAge> {
    let age = humantime::parse_duration(text).ok();
    age.filter(|age| *age >= Duration::from_hours(24))
        .ok_or(BadAge)
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let commits = args.commit.as_deref().map(revisions::commits).transpose()?;
    let commits = commits.unwrap_or_default();
    let choice = args
        .older_than
        .map_or(PruneChoice::Commits(&commits), PruneChoice::OlderThan);
    let pruning = Pruning::plan(&args.remote.name, choice, SystemTime::now())?;
    if let Some(commit) = args.commit.filter(|_| pruning.entries.is_empty()) {
        return Err(Error::Failed(format!("the store has no run for {commit}")));
    }
    // With the object's hash, `git update-ref` brings an entry back for as long as git keeps it.
    for entry in &pruning.entries {
        text::out(&format!("{} {}", entry.object, entry.name()));
    }
    let count = count(&pruning.entries);
    if args.dry_run {
        text::out(&format!("would delete {count}"));
    } else {
        pruning.carry_out(&args.remote.name)?;
        text::out(&format!("deleted {count}"));
    }
    Ok(Exit::Passed)
}
