//! The command line: one file a command. Errors become exit codes here and nowhere else.

mod audit;
mod call;
mod check;
mod completions;
mod copy;
mod diff;
mod doctor;
mod export;
mod gate;
mod gateway;
mod init;
mod list;
mod man;
mod matrix;
mod output;
mod report;
mod revisions;
mod run;
mod schema;
mod select;
mod server;
mod store;
mod strength;
mod surface;

use crate::engine::Interrupt;
use crate::report::text;
use crate::temp_folder;
use clap::{CommandFactory, Parser, Subcommand};
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  proofmark run reload build-safety     accept the reference agent with this machine's JDK
  proofmark init -- node server.js      write a first suite for an MCP server
  proofmark run                         run ./proofmark.yaml and write evidence
  proofmark audit proofmark-runs        verify that evidence

Exit status: 0 passed, 1 failed, 2 bad usage or invalid suite, 3 could not run, 130 interrupted";

/// Runs acceptance suites against real programs, and writes evidence only when every assertion held
#[derive(Parser)]
#[command(name = "proofmark", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run suites and write evidence for each lane that passes
    Run(run::Args),
    /// Validate suites and print their plans; starts nothing
    Check(check::Args),
    /// List the built-in suites
    List(list::Args),
    /// Copy a built-in suite with its files, for editing
    Copy(copy::Args),
    /// Show the toolchains found, and which built-in lanes can run here
    Doctor(doctor::Args),
    /// Write a first suite for an MCP server or a build
    Init(init::Args),
    /// Make one call to an MCP server and print the reply, or save it as a step
    Call(call::Args),
    /// Write down all that an MCP server offers, as a baseline
    Surface(surface::Args),
    /// Measure how much of a run's replies its suite checks; starts nothing
    Strength(strength::Args),
    /// Verify every lane below some paths, by judging its journal again
    Audit(audit::Args),
    /// Show required lanes against observed ones, for a commit or a range
    Matrix(matrix::Args),
    /// Show what changed between two runs
    Diff(diff::Args),
    /// Write one self-contained HTML page for a run or a matrix
    Report(report::Args),
    /// Write audited evidence as in-toto statements
    Export(export::Args),
    /// Keep runs in the git repository, and share them through its remote
    Store(store::Args),
    /// Print the JSON Schemas of Proofmark's files
    Schema(schema::Args),
    /// Serve a scripted model on loopback, for agent CLIs
    Gateway(gateway::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
    /// Print the man page
    Man(man::Args),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Passed = 0,
    Failed = 1,
    Usage = 2,
    CouldNotRun = 3,
    Interrupted = Interrupt::EXIT as isize,
}

impl Exit {
    fn of(passed: bool) -> Self {
        if passed { Self::Passed } else { Self::Failed }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    /// A file that the user wrote is invalid.
    #[error(transparent)]
    Invalid(#[from] crate::suite::Error),
    #[error("{0}")]
    CouldNotRun(String),
    #[error("{0}")]
    Failed(String),
}

impl From<crate::journal::Fault> for Error {
    fn from(fault: crate::journal::Fault) -> Self {
        Self::CouldNotRun(fault.message)
    }
}

impl From<proofmark_gate::store::StoreError> for Error {
    fn from(error: proofmark_gate::store::StoreError) -> Self {
        use proofmark_gate::store::StoreError::{NoRepository, UnknownTag};
        match error {
            NoRepository | UnknownTag(_) => Self::Usage(error.to_string()),
            _ => Self::CouldNotRun(error.to_string()),
        }
    }
}

impl Command {
    /// Whether it may unpack archives or stored runs, and has no way of its own to stop.
    fn only_reads_runs(&self) -> bool {
        use Command::{Audit, Diff, Export, Matrix, Report, Store, Strength};
        matches!(
            self,
            Audit(_) | Diff(_) | Export(_) | Matrix(_) | Report(_) | Store(_) | Strength(_)
        )
    }

    fn run(self) -> Result<Exit, Error> {
        match self {
            Self::Run(args) => run::run(args),
            Self::Check(args) => check::run(args),
            Self::List(args) => list::run(args),
            Self::Doctor(args) => doctor::run(args),
            Self::Init(args) => init::run(args),
            Self::Call(args) => call::run(args),
            Self::Surface(args) => surface::run(args),
            Self::Strength(args) => strength::run(args),
            Self::Audit(args) => audit::run(args),
            Self::Matrix(args) => matrix::run(args),
            Self::Diff(args) => diff::run(args),
            Self::Report(args) => report::run(args),
            Self::Export(args) => export::run(args),
            Self::Store(args) => store::run(args),
            Self::Schema(args) => schema::run(args),
            Self::Copy(args) => copy::run(args),
            Self::Gateway(args) => gateway::run(args),
            Self::Completions(args) => completions::run(args),
            Self::Man(args) => man::run(args),
        }
    }
}

/// The whole command line, for completions, the man page and checks of the docs.
pub fn command() -> clap::Command {
    Cli::command()
}

pub fn main() -> ExitCode {
    crate::built_in::supply();
    let args: Vec<_> = std::env::args_os().collect();
    // The binary is also the helper that it starts; those skip the command line's set-up.
    let helper = match args.get(1).and_then(|arg| arg.to_str()) {
        #[cfg(unix)]
        Some(crate::drivers::process::keeper::COMMAND) => {
            Some(crate::drivers::process::keeper::main(&args[2..]))
        }
        Some(crate::drivers::wire::shim::COMMAND) => {
            Some(crate::drivers::wire::shim::main(&args[2..]))
        }
        _ => None,
    };
    let outcome = match helper {
        Some(done) => done
            .map(|()| Exit::Passed)
            .map_err(|error| Error::CouldNotRun(error.to_string())),
        None => perform(Cli::parse_from(args).command),
    };
    ExitCode::from(outcome.unwrap_or_else(explain) as u8)
}

fn perform(command: Command) -> Result<Exit, Error> {
    if command.only_reads_runs() {
        Interrupt::exit_at_once(|| name_what_stays(temp_folder::abandon()))
            .map_err(|error| Error::CouldNotRun(error.to_string()))?;
    }
    let exit = crate::threads::on_a_large_stack(|| command.run());
    clean_up();
    let exit = exit.map_err(|error| Error::CouldNotRun(error.to_string()))??;
    // A report that was lost to a full disk must not look like one that was made.
    match text::lost_output().filter(|_| exit == Exit::Passed) {
        Some(cause) => Err(Error::CouldNotRun(format!(
            "cannot write to standard output: {cause}"
        ))),
        None => Ok(exit),
    }
}

/// Removes the temporary folders that are still there, and names each that stays.
fn clean_up() {
    name_what_stays(temp_folder::remove_all());
}

fn name_what_stays(lines: Vec<String>) {
    for line in lines {
        text::err(&text::inert(&line));
    }
}

fn explain(error: Error) -> Exit {
    let (exit, error) = match error {
        Error::Invalid(error) => (Exit::Usage, error),
        Error::Usage(message) => (Exit::Usage, crate::suite::Error::new(message, None)),
        Error::CouldNotRun(message) => (Exit::CouldNotRun, crate::suite::Error::new(message, None)),
        Error::Failed(message) => (Exit::Failed, crate::suite::Error::new(message, None)),
    };
    let places: Vec<_> = error.place.into_iter().map(|place| *place).collect();
    text::err(&text::diagnostic(
        &crate::journal::shorten(&error.message),
        &places,
        error.help.as_deref(),
        text::has_colour(&std::io::stderr()),
    ));
    exit
}
