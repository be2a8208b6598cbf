//! `proofmark init`: looks at an MCP server or a build, and writes a first suite for it.

mod build;
mod clients;
mod config;
mod observe;
mod references;
mod starter;
mod subject;

use crate::suite::user_files::draft_for;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use self::observe::{findings, observe};
use self::starter::Starter;
use super::select::DEFAULT_SUITE;
use super::server::variables::Variables;
use super::{Error, Exit, output};
use crate::journal::redact::env_files::{self, Reach};
use crate::journal::redact::places;
use crate::journal::redact::{Redactor, looks};
use crate::journal::{Anomaly, Fault, FaultKind};
use crate::report::{requirements, text};
use crate::suite::rules::{self, Kind};
use crate::suite::schema;
use crate::suite::values::Period;

/// Lies beside the suite, whose first line points editors at it.
const SCHEMA_FILE: &str = "proofmark.schema.json";
const EXAMPLES: &str = "\
Examples:
  proofmark init -- npx -y @modelcontextprotocol/server-memory
  proofmark init --url http://127.0.0.1:8000/mcp --bearer API_TOKEN
  proofmark init --clients add_note,list_notes -- node server.js
  proofmark init --build
  proofmark init --build -- ./build.sh";

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Write a suite for the project's build, in place of an MCP server
    #[arg(long, conflicts_with_all = ["url", "clients"])]
    build: bool,
    /// The server's endpoint, if it is not on stdio
    #[arg(long)]
    url: Option<String>,
    /// A client's config file that lists the server; by default .mcp.json or its like, if it is here
    #[arg(long, value_name = "FILE", conflicts_with_all = ["url", "command", "build"])]
    from: Option<PathBuf>,
    /// Which of that file's servers, or of the suite's services for --clients
    #[arg(long, value_name = "NAME", conflicts_with_all = ["url", "command", "build"])]
    server: Option<String>,
    /// The environment variable that holds a bearer token
    #[arg(long, value_name = "NAME", conflicts_with = "build")]
    bearer: Option<String>,
    /// Get a token by OAuth, and let you log in if the server wants that
    #[arg(long, conflicts_with_all = ["bearer", "build"])]
    oauth: bool,
    /// A variable for the command: NAME=VALUE, or NAME alone to pass yours as a secret
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// Add a lane for each agent client, also to a suite that exists. It calls one tool that only reads, or STORE, whose effect FIND must show
    #[arg(long, value_name = "TOOL|STORE,FIND", value_parser = clients::Tools::parse)]
    clients: Option<clients::Tools>,
    /// The file to write
    #[arg(long, value_name = "PATH", default_value = DEFAULT_SUITE)]
    file: PathBuf,
    /// How long the server may take to start and answer, or the build to end [default: 2m, 30m]
    #[arg(long, value_name = "DURATION", value_parser = Period::parse)]
    timeout: Option<Period>,
    /// Print what was written and found as JSON
    #[arg(long)]
    json: bool,
    /// The command that builds, or that starts the server. In that, in --env and in --url, {work} is a new folder and {port} a free port
    #[arg(last = true)]
    command: Vec<String>,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    if args.file.symlink_metadata().is_ok() {
        let names_a_server = args.url.is_some() || args.from.is_some() || !args.command.is_empty();
        return match args.clients.as_ref().filter(|_| !names_a_server) {
            Some(tools) => tools.add_to(&args),
            None => Err(exists(&args.file)),
        };
    }
    let unwritable =
        |error| Error::CouldNotRun(format!("cannot write {}: {error}", args.file.display()));
    let cwd = std::env::current_dir().map_err(unwritable)?;
    let folder = cwd
        .join(&args.file)
        .parent()
        .map(Path::to_owned)
        .unwrap_or_default();
    // Only to fail early: a draft that lay there meanwhile would be copied with the project.
    tempfile::tempfile_in(&folder).map_err(unwritable)?;
    let save = |text: &str| {
        let (mut file, draft) = draft_for(&cwd.join(&args.file)).map_err(unwritable)?;
        file.write_all(text.as_bytes()).map_err(unwritable)?;
        let saved = draft.persist_noclobber(&args.file);
        saved.map_err(|refused| match refused.error.kind() {
            std::io::ErrorKind::AlreadyExists => exists(&args.file),
            _ => unwritable(refused.error),
        })
    };
    if args.build {
        return build::init(&args, &cwd, &folder, save);
    }

    let (server, variables) = config::Described::of(&args, &cwd, folder == cwd)?;
    let redactor = redactor(&variables, &cwd);
    let failed = |fault| failure(&fault, &redactor);
    let Some((session, events)) = observe(&args, &server, &cwd).map_err(failed)? else {
        return Ok(Exit::Interrupted);
    };
    let mut findings = findings(events);
    findings.dedup();
    // The failure itself tells of an exit.
    let exits = [rules::SERVICE_EXIT.name, rules::HANDSHAKE.name];
    findings.retain(|(_, finding)| session.is_ok() || !exits.contains(&&*finding.rule));
    for (_, finding) in &mut findings {
        redactor.message(&mut finding.detail.0);
    }
    let of_kind = |wanted| {
        let matching = findings.iter().filter(|(kind, _)| *kind == wanted);
        Vec::from_iter(matching.map(|(_, finding)| finding.clone()))
    };
    let (problems, warnings) = (of_kind(Kind::Fatal), of_kind(Kind::Warning));
    for (label, findings) in [("error", &problems), ("warning", &warnings)] {
        for Anomaly { rule, detail, .. } in requirements::warnings(findings) {
            text::err(&text::inert(&format!("{label}: [{rule}] {detail}")));
        }
    }
    let mut session = session.map_err(failed)?;
    redactor.values(&mut session);
    let command = Vec::from_iter(server.command.iter().map(|word| word.today.clone()));
    let mut files = subject::of(&command, &cwd);
    files.retain(|file| !redactor.finds(file.as_bytes()));
    let starter = Starter {
        args: &args,
        cwd: &if folder == cwd {
            "".into()
        } else {
            cwd.to_string_lossy()
        },
        server: &server,
        variables: &variables,
        files: &files,
        session: &session,
        problems: &problems,
    };
    let mut text = starter.text();
    if let Some(tools) = &args.clients {
        text = tools.with_lanes(&text, starter::SERVICE, &session, None)?;
    }
    let schema_file = args.file.with_file_name(SCHEMA_FILE);
    if schema_file.symlink_metadata().is_err() {
        output::write(
            Some(&schema_file),
            format!("{}\n", schema::for_editors()).as_bytes(),
        )?;
    }
    save(&text)?;
    variables.say_which_to_set();
    if args.json {
        let tools = session["tools"].as_array().into_iter().flatten();
        text::json(&json!({
        "file": args.file.to_string_lossy(),
        "schema": schema_file.to_string_lossy(),
        "revision": session["revision"],
        "tools": Vec::from_iter(tools.map(|tool| &tool["name"])),
        "state": starter.state(),
        "problems": problems,
        "warnings": warnings,
        }));
    } else {
        conclude(&args.file, &session, starter.state(), problems.is_empty());
    }
    Ok(Exit::of(problems.is_empty()))
}

/// Knows what the server is given, and what it may read by itself.
fn redactor(variables: &Variables, cwd: &Path) -> Redactor {
    let mut redactor = Redactor::default();
    for (name, variable) in variables.all.iter().filter(|(_, it)| it.is_secret) {
        redactor.add(name, &variable.value);
    }
    for (name, variable) in &variables.all {
        redactor.learn_all(&places::in_variable(name, &variable.value));
    }
    with_env_files(redactor, cwd)
}

fn with_env_files(mut redactor: Redactor, cwd: &Path) -> Redactor {
    // A password that is a word may be the server's name too, which the suite must have.
    let kept = env_files::around(cwd, Reach::Near);
    redactor.learn_all(kept.iter().filter(|it| looks::is_unlike_words(&it.value)));
    redactor
}

fn exists(file: &Path) -> Error {
    Error::Usage(format!(
        "{} exists, and `init` overwrites nothing; name another with --file. \
         `proofmark call --save` adds a step to it, and `init --clients` with no command its client lanes",
        file.display()
    ))
}

fn failure(fault: &Fault, redactor: &Redactor) -> Error {
    let mut message = fault.message.clone();
    redactor.message(&mut message);
    match fault.kind {
        FaultKind::Invalid => Error::Usage(message),
        FaultKind::CouldNotRun => Error::CouldNotRun(message),
        _ => Error::Failed(message),
    }
}

fn conclude(file: &Path, session: &Value, state: &str, is_sound: bool) {
    let tools = session["tools"].as_array().map_or(0, Vec::len);
    let revision = session["revision"].as_str().unwrap_or_default();
    let plural = if tools == 1 { "" } else { "s" };
    text::out(&format!(
        "wrote {}: revision {revision}, {tools} tool{plural}",
        file.display()
    ));
    text::out(&format!("editors complete it from {SCHEMA_FILE}"));
    text::out(state);
    if !is_sound {
        return text::out("it fails until the errors above are fixed, or waived in the file");
    }
    next(file);
}

fn next(file: &Path) {
    let named = (file != Path::new(DEFAULT_SUITE)).then(|| file.to_string_lossy());
    let words = ["proofmark", "run"].into_iter().chain(named.as_deref());
    text::out(&format!("next: {}", shell_words::join(words)));
}
