//! `proofmark store`.

mod excuse;
mod prune;
mod remote;

use super::gate::{DEFAULT_OUT, FETCH_HINT};
use super::{Error, Exit, revisions};
use crate::report::text;
use proofmark_gate::bundles::Bundles;
use proofmark_gate::search::Search;
use proofmark_gate::store::{self, Store, StoreQuery};
use remote::{Remote, complain, count};
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  proofmark store push proofmark-runs
  proofmark store fetch --commit v1.2.0
  proofmark audit --stored --commit v1.2.0 --policy release-policy.yaml";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Args)]
struct Commits {
    /// Only what is of this commit or git range, or of the same tree
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Put runs, failed ones too, into the repository, and push them
    Push {
        /// Folders, zip or tar.gz files that hold runs, at any depth
        #[arg(value_name = "PATH", default_value = DEFAULT_OUT)]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        remote: Remote,
    },
    /// Bring the runs that others have pushed
    Fetch {
        #[command(flatten)]
        commits: Commits,
        #[command(flatten)]
        remote: Remote,
    },
    /// List the runs and exceptions that this clone has
    List {
        #[command(flatten)]
        commits: Commits,
        /// Print them as JSON
        #[arg(long)]
        json: bool,
    },
    /// Write stored runs to a folder, as `run` wrote them
    Get {
        /// The commit or git range whose runs to write, with those of the same tree
        #[arg(long, value_name = "REV", default_value = "HEAD")]
        commit: String,
        /// Where each run gets a new folder
        #[arg(long, short, value_name = "DIR")]
        out: PathBuf,
    },
    /// Sign, store and push an exception for a flaky lane's failures on one commit
    Excuse(excuse::Args),
    /// Delete stored runs, here and at the remote
    Prune(prune::Args),
}

impl Commits {
    fn with<T>(
        &self,
        work: impl FnOnce(StoreQuery<'_>) -> Result<T, store::StoreError>,
    ) -> Result<T, Error> {
        let commits = self.commit.as_deref().map(revisions::commits).transpose()?;
        Ok(work(
            commits
                .as_deref()
                .map_or(StoreQuery::All, StoreQuery::Trees),
        )?)
    }
}

pub fn run(args: Args) -> Result<Exit, Error> {
    match args.command {
        Command::Push { paths, remote } => push(&paths, &remote),
        Command::Fetch { commits, remote } => fetch(&commits, &remote.name),
        Command::List { commits, json } => list(&commits, json),
        Command::Get { commit, out } => get(commit, &out),
        Command::Excuse(args) => excuse::run(args),
        Command::Prune(args) => prune::run(args),
    }
}

fn push(paths: &[PathBuf], remote: &Remote) -> Result<Exit, Error> {
    crate::git::ask(&["rev-parse", "--git-dir"]).map_err(store::StoreError::from)?;
    let bundles = Search::of(paths, &[]).and_then(Bundles::of);
    let bundles = bundles.map_err(|error| Error::Usage(error.to_string()))?;
    let (mut entries, mut problems) = (Vec::new(), bundles.problems.clone());
    for (dir, entry) in store::entries(&bundles) {
        match entry {
            Ok(entry) => entries.push(entry),
            Err(cause) => problems.push(format!("{} was not stored: {cause}", dir.display())),
        }
    }
    if entries.is_empty() && problems.is_empty() {
        let names = Vec::from_iter(paths.iter().map(|path| path.display().to_string()));
        problems.push(format!("there is no run below {}", names.join(", ")));
    }
    let is_dirty = bundles
        .lanes
        .iter()
        .flat_map(|lane| &lane.facts)
        .any(|facts| facts.is_dirty());
    let dirty = "a run in a dirty tree is stored, but counts neither for its commit nor against it";
    complain(
        "warning",
        bundles
            .warnings
            .iter()
            .map(String::as_str)
            .chain(is_dirty.then_some(dirty)),
    );
    complain("problem", &problems);
    Ok(Exit::of(remote.push(entries)? && problems.is_empty()))
}

fn fetch(commits: &Commits, remote: &str) -> Result<Exit, Error> {
    let fetched = commits.with(|wanted| store::fetch(remote, wanted))?;
    let foreign = fetched.foreign.iter();
    complain(
        "warning",
        foreign.map(|name| format!("{name} is not named as a stored run is, and was not fetched")),
    );
    complain(
        "problem",
        fetched.clashes.iter().map(|entry| {
            format!(
                "`{remote}` has other files under {} than this clone has; ours were kept",
                entry.name()
            )
        }),
    );
    let (new, known) = (count(&fetched.new), fetched.known);
    text::out(&text::inert(&format!(
        "fetched {new} from {remote}; already here: {known}"
    )));
    Ok(Exit::of(fetched.clashes.is_empty()))
}

fn list(commits: &Commits, is_json: bool) -> Result<Exit, Error> {
    let mut entries = commits.with(Store::open)?.entries;
    entries.sort_by(|left, right| left.id.cmp(&right.id));
    if is_json {
        text::json(&entries);
    } else {
        for entry in &entries {
            text::out(&format!("{}  {}", entry.commit, entry.id));
        }
        text::out(&format!("this clone has {}", count(&entries)));
    }
    Ok(Exit::Passed)
}

fn get(commit: String, out: &std::path::Path) -> Result<Exit, Error> {
    let lack = format!("the store has no run for {commit}; {FETCH_HINT}");
    let mut store = Commits {
        commit: Some(commit),
    }
    .with(Store::open)?;
    if store.entries.is_empty() {
        return Err(Error::Failed(lack));
    }
    let problems = store.write_to(out);
    complain("problem", &problems);
    if problems.is_empty() {
        text::out(&text::inert(&format!(
            "wrote {} to {}",
            count(&store.entries),
            out.display()
        )));
    }
    Ok(Exit::of(problems.is_empty()))
}
