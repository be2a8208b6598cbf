//! The server that `call` and `surface` speak to, and one step on it. The step runs in a lane like any
//! other, so that the suite's set-up, its secrets and all rules apply.

pub mod variables;

use super::select::{DEFAULT_SUITE, Selection};
use super::{Error, Exit};
use crate::drivers::platform;
use crate::engine::{self, Interrupt, Job, Run};
use crate::journal::replies::mcp::Observed;
use crate::journal::{Event, Fault, LaneStatus, Outcome, file, json::read};
use crate::report::{requirements, text};
use crate::suite::user_files::{decode_lines, read_file, save_like};
use crate::suite::writing::{inert, scalar, with_server_values};
use crate::suite::{Suite, appending};
use crate::temp_folder::TempFolder;
use serde_json::{Map, Value, json};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// The id of the step, and the name of its scenario unless it is to be saved.
const OURS: &str = "proofmark_call";

#[derive(Debug, Default, clap::Args)]
pub struct Server {
    /// The suite whose service it is, unless a command or --url is given
    #[arg(long, value_name = "FILE", default_value = DEFAULT_SUITE, conflicts_with_all = ["url", "command"])]
    suite: PathBuf,
    /// Which service, if the suite has several that speak MCP
    #[arg(long, value_name = "NAME", conflicts_with_all = ["url", "command"])]
    service: Option<String>,
    /// Replace one of the suite's vars
    #[arg(long, value_name = "KEY=VALUE", conflicts_with_all = ["url", "command"])]
    set: Vec<String>,
    /// Add the step to this scenario of the suite, which is made if there is none
    #[arg(long, value_name = "SCENARIO", conflicts_with_all = ["url", "command"])]
    pub save: Option<String>,
    /// The server's endpoint, if it is not on stdio
    #[arg(long)]
    url: Option<String>,
    /// The environment variable that holds a bearer token
    #[arg(long, value_name = "NAME", requires = "url")]
    bearer: Option<String>,
    /// Get a token by OAuth
    #[arg(long, requires = "url", conflicts_with = "bearer")]
    oauth: bool,
    /// A variable for the command: NAME=VALUE, or NAME alone to pass yours as a secret
    #[arg(long, value_name = "NAME[=VALUE]", requires = "command")]
    env: Vec<String>,
    /// Print each request and reply to standard error, redacted
    #[arg(long)]
    trace: bool,
    /// The command that starts the server. Here, in --env and in --url, {work} is a new folder and {port} a free port
    #[arg(last = true)]
    command: Vec<String>,
}

/// What the step saw, without secrets.
pub struct Answer {
    pub seen: Observed,
    pub context: Map<String, Value>,
    /// Whether every rule held.
    pub is_sound: bool,
}

pub struct Target<'a> {
    server: &'a Server,
    /// Of the main file of the user's suite.
    pub text: String,
    pub service: String,
    interrupt: OnceLock<Interrupt>,
}

impl Server {
    pub fn of_suite(file: &Path, service: Option<String>) -> Self {
        Self {
            suite: file.to_owned(),
            service,
            ..Self::default()
        }
    }

    fn is_given(&self) -> bool {
        self.url.is_some() || !self.command.is_empty()
    }

    pub fn open(&self) -> Result<Target<'_>, Error> {
        let (text, service) = match self.is_given() {
            true => (String::new(), "server".to_owned()),
            false => self.users_suite()?,
        };
        Ok(Target {
            server: self,
            text,
            service,
            interrupt: OnceLock::new(),
        })
    }

    /// The user's suite, or one that has only the server that the command line describes.
    fn suite(&self) -> Result<Suite, Error> {
        if !self.is_given() {
            return Ok(Suite::open(&self.suite.to_string_lossy())?);
        }
        let secret = |name: &str| format!("${{{{ secrets.{name} }}}}");
        let given = |text: &str| with_server_values(&inert(text));
        let env = self.env.iter().map(|entry| match entry.split_once('=') {
            Some((name, value)) => (name, given(value)),
            None => (&**entry, secret(entry)),
        });
        let secrets = self
            .env
            .iter()
            .filter(|entry| !entry.contains('='))
            .chain(&self.bearer);
        let server = json!({
            "command": Vec::from_iter(self.command.iter().map(|word| given(word))),
            "cwd": "${{ cwd }}",
            "env": Value::from_iter(env),
            "mcp": {
                "url": given(self.url.as_deref().unwrap_or_default()),
                "bearer": self.bearer.as_deref().map(secret).unwrap_or_default(),
                "oauth": self.oauth,
            },
        });
        let suite = json!({ "secrets": Vec::from_iter(secrets), "services": { "server": server }, "scenarios": [] });
        Ok(Suite::of_value("server.json", &suite)?)
    }

    fn users_suite(&self) -> Result<(String, String), Error> {
        let shown = self.suite.display();
        if !self.suite.is_file() {
            return Err(Error::Usage(format!(
                "there is no {shown}; give a command after `--` or a --url, or write a suite with `proofmark init`"
            )));
        }
        let service = self
            .suite()?
            .mcp_service(self.service.as_deref())
            .map_err(|cause| Error::Usage(format!("{shown}: {cause}")))?;
        Ok((text_of(&self.suite)?, service))
    }
}

pub fn text_of(file: &Path) -> Result<String, Error> {
    let text =
        read_file(file).and_then(|bytes| decode_lines(&bytes).map_err(std::io::Error::other));
    text.map_err(|cause| Error::Usage(format!("cannot read {}: {cause}", file.display())))
}

impl Target<'_> {
    pub fn suite_file(&self) -> &Path {
        &self.server.suite
    }

    /// The first line of a step to save, for the keys of an `mcp` request in YAML.
    pub fn step(&self, keys: &str) -> String {
        format!("mcp: {{ service: {}, {keys} }}", scalar(&self.service))
    }

    fn with_step(&self, scenario: &str, step: &str) -> Result<String, Error> {
        let text = appending::step(&self.text, scenario, step);
        text.map_err(|cause| Error::Usage(format!("{}: {cause}", self.server.suite.display())))
    }

    /// A step that will be saved runs after the scenarios before it, as it then will.
    fn job(&self, request: &Value) -> Result<(Job, Vec<String>), Error> {
        let scenario = self.server.save.as_deref().unwrap_or(OURS);
        let mut request = request.clone();
        request["service"] = self.service.as_str().into();
        let step = json!({ "mcp": request, "id": OURS, "timeout": "2m", "check": false });
        let suite = self.server.suite()?.with_step(scenario, step);
        let selection = Selection {
            set: self.server.set.clone(),
            skips_witnesses: true,
            ..Selection::default()
        };
        let has_it = |job: &Job| job.plan.scenarios().any(|phase| phase.name == scenario);
        let job = selection.jobs_of(suite)?.into_iter().find(has_it);
        let job =
            job.ok_or_else(|| Error::Usage(format!("no lane here has the scenario `{scenario}`")))?;
        if let Some(lack) = job.plan.lack() {
            return Err(Error::Usage(format!("the suite {lack}")));
        }
        let before = job
            .plan
            .scenarios()
            // The user's scenarios start afresh after those of a built-in suite.
            .filter(|phase| !job.suite.is_built_in(phase.span))
            .map(|phase| phase.name.clone())
            .take_while(|name| name != scenario);
        let only = before
            .filter(|_| self.server.save.is_some() && job.plan.parts.is_empty())
            .chain([scenario.to_owned()])
            .collect();
        Ok((job, only))
    }

    /// `request` is that of an `mcp` step, without its service. The error is the exit status, once the cause has been shown.
    pub fn ask(&self, request: &Value, is_quiet: bool) -> Result<Result<Answer, Exit>, Error> {
        let unable = |error: std::io::Error| Error::CouldNotRun(error.to_string());
        let (job, only) = self.job(request)?;
        let interrupt = match self.interrupt.get() {
            Some(interrupt) => interrupt.clone(),
            None => Interrupt::install(super::clean_up).map_err(unable)?,
        };
        let out = TempFolder::create("proofmark-call-")?;
        let run = Run {
            id: OURS.to_owned(),
            dir: out.path().to_owned(),
            only,
            witnesses: false,
            keep: engine::Keep::Never,
            shard: None,
            commit: None,
            tree: None,
            fails_fast: false,
            platform: platform::platform(),
            ci: None,
            signer: None,
            interrupt: self.interrupt.get_or_init(|| interrupt).clone(),
            trace: self.server.trace.then_some(text::err),
            listener: &|_, _| {},
        };
        let Some(lane) = engine::run_all(&run, std::slice::from_ref(&job), 1)
            .map_err(unable)?
            .pop()
        else {
            return Ok(Err(Exit::CouldNotRun));
        };
        let evaluation = &lane.evaluation;
        for warning in requirements::warnings(&evaluation.warnings)
            .iter()
            .filter(|_| !is_quiet)
        {
            text::err(&text::inert(&format!(
                "warning: [{}] {}",
                warning.name(),
                warning.detail
            )));
        }
        for failure in &evaluation.failures {
            let scenario = failure.scenario.as_deref().filter(|name| *name != OURS);
            let within = scenario.map_or(String::new(), |name| format!("{name}: "));
            text::err(&text::inert(&format!("error: {within}{}", failure.text())));
        }
        let is_sound = evaluation.status == LaneStatus::Passed;
        let answer = answer(&lane.dir, &job)?.map(|(seen, context)| Answer {
            seen,
            context,
            is_sound,
        });
        Ok(match (evaluation.status, answer) {
            (LaneStatus::Interrupted, _) => Err(Exit::Interrupted),
            (LaneStatus::Error | LaneStatus::Skipped, _) if evaluation.failures.is_empty() => {
                return Err(Error::CouldNotRun(
                    evaluation.reason.clone().unwrap_or_default().0,
                ));
            }
            (LaneStatus::Error, _) => Err(Exit::CouldNotRun),
            (_, answer) => answer.ok_or(Exit::Failed),
        })
    }

    pub fn save(&self, scenario: &str, step: &str) -> Result<(), Error> {
        self.replace(self.with_step(scenario, step)?)?;
        let (file, shown) = (self.suite_file().display(), step.replace('\n', "\n    "));
        text::err(&text::inert(&format!(
            "added to `{scenario}` in {file}:\n  - {shown}"
        )));
        Ok(())
    }

    /// Only if the suite is valid with this text, and has not been edited meanwhile.
    pub fn replace(&self, text: String) -> Result<(), Error> {
        let file = self.suite_file();
        Selection {
            set: self.server.set.clone(),
            ..Selection::default()
        }
        .jobs_of(Suite::open_edited(file, text.clone())?)?;
        if text_of(file)? != self.text {
            return Err(Error::Failed(format!(
                "{} has changed meanwhile; nothing was saved",
                file.display()
            )));
        }
        Ok(save_like(file, &text).map_err(|error| Fault::io("write", file, error))?)
    }
}

type Seen = (Observed, Map<String, Value>);

/// Our step's reply and the lane's context, from the journal.
fn answer(lane: &Path, job: &Job) -> Result<Option<Seen>, Fault> {
    let path = lane.join(file::NAME);
    let journal = std::fs::File::open(&path).map_err(|error| Fault::io("read", &path, error))?;
    let ours = job
        .plan
        .steps
        .iter()
        .find(|step| step.id.as_deref() == Some(OURS));
    let (mut context, mut seen) = (Map::new(), None);
    for entry in file::read(std::io::BufReader::new(journal)) {
        match entry
            .map_err(|error| Fault::io("read", &path, error))?
            .event
        {
            Event::Begin(begin) => context = begin.context,
            Event::Attempt(attempt) if ours.is_some_and(|ours| ours.index == attempt.step) => {
                if let Outcome::Reply(reply) = attempt.outcome {
                    seen = read(&reply).ok();
                }
            }
            _ => {}
        }
    }
    Ok(seen.map(|seen| (seen, context)))
}
