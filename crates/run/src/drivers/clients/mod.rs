//! Runs an agent client once, between the gateway and a recorder, and reports what it did.

mod home;
mod model;

use std::path::Path;
use std::time::Duration;

use super::file_name::safe_name;
use super::gateway::Programme;
use super::process::Launch;
use super::wire::McpEndpoint;
use super::{Drivers, Host, Perform, Terms};
use crate::journal::replies::client::ClientRun;
use crate::journal::{Fault, Tool};
use crate::suite::actions::client::{ClientAction, Request};
use crate::suite::clients::file::{ClientFile, Transport};
use crate::suite::clients::places::Places;
use crate::suite::clients::{self, template};
use crate::suite::user_files::read_file;
use home::Home;
use model::Model;

const PROMPT_FILE: &str = "prompt.txt";
/// A client that unpacks itself does so on its first start, which is the version probe.
const VERSION_LIMIT: Duration = Duration::from_secs(120);

impl Perform for ClientAction {
    const KEEPS_TIME: bool = true;

    async fn perform(
        drivers: &Drivers,
        request: Request,
        terms: Terms<'_>,
    ) -> Result<ClientRun, Fault> {
        observe(drivers, request, terms.limit).await
    }
}

async fn observe(drivers: &Drivers, request: Request, limit: Duration) -> Result<ClientRun, Fault> {
    let host = &drivers.host;
    request.validate().map_err(Fault::invalid)?;
    let read = |file: &str| read_file(&host.folders.suite.join(file)).ok();
    let loaded = clients::load(&request.name, &request.file, &read).map_err(Fault::invalid)?;
    host.store_with_suite(&format!("{}.yaml", safe_name(&request.name)), &loaded.text)?;
    let client = loaded.client;
    let mut run = ClientRun {
        title: client.title.clone(),
        replaced_by: (request.command.words(&request.name)).map_err(Fault::invalid)?,
        prefixes_tools: client.prefixes_tools,
        ..ClientRun::default()
    };
    let programme = Programme {
        server: client.prefixes_tools.then(|| request.server.clone()),
        script: request.script.clone(),
    };
    let model = match Model::open(host, &request.gateway, programme).await {
        Ok(model) => model,
        Err(error) => {
            run.gateway_error = Some(error.to_string());
            return Ok(run);
        }
    };
    let ran = run_client(drivers, &request, &client, model.url(), &mut run, limit).await;
    match model.close().await {
        Ok(turns) => run.turns = turns,
        Err(error) => run.gateway_error = Some(error.to_string()),
    }
    ran?;
    for error in run.start_error.iter_mut().chain(&mut run.gateway_error) {
        host.redactor.borrow().message(error);
    }
    model::move_bodies_to_log(host, &request.name, &mut run.turns)?;
    drivers.recorders.await_servers(&request.actor).await;
    drivers.recorders.flush().await;
    Ok(run)
}

async fn run_client(
    drivers: &Drivers,
    request: &Request,
    client: &ClientFile,
    gateway: String,
    run: &mut ClientRun,
    limit: Duration,
) -> Result<(), Fault> {
    let host = &drivers.host;
    let home = Home::create(host)?;
    let artifacts = host.path("artifacts").join(safe_name(&request.actor));
    std::fs::create_dir_all(&artifacts).map_err(|error| Fault::io("create", &artifacts, error))?;
    let mut places = Places {
        prompt: request.prompt.to_string(),
        prompt_file: home.text(PROMPT_FILE),
        artifact_dir: artifacts.to_string_lossy().into_owned(),
        home: home.text(""),
        marker: request.marker.to_string(),
        gateway,
        server: request.server.clone(),
        ..Places::default()
    };
    let transport = match (drivers.recorders).mcp_endpoint(&request.recorder, &request.actor)? {
        McpEndpoint::Http { url, headers } => {
            places.mcp_url = url;
            (places.mcp_headers).extend(headers.into_iter().map(|(name, value)| (name, value.0)));
            Transport::Http
        }
        McpEndpoint::Stdio { argv } => {
            places.mcp_argv = argv;
            Transport::Stdio
        }
    };

    let values = places.values();
    let invalid =
        |error: &dyn std::fmt::Display| Fault::invalid(format!("{}: {error}", request.name));
    let filled = client.launch(transport, request.is_off(), &values);
    let mut filled = filled.map_err(|e| invalid(&e))?;
    home.write(PROMPT_FILE, &request.prompt)?;
    for (path, text) in &filled.files {
        home.write(path, text)?;
    }
    let mut env = home.env();
    env.append(&mut filled.env);
    if let Some(words) = &run.replaced_by {
        filled.argv = template::words(words, &values).map_err(|e| invalid(&e))?;
        env.append(&mut places.env());
    }

    let launch = Launch {
        cwd: Some(home.project()),
        env: env.into_iter().collect(),
        ..Launch::new(&request.name, filled.argv)
    };
    let started = start(host, client, launch, run, limit).await;
    run.start_error = started.err().map(|error| error.to_string());
    Ok(())
}

#[derive(Debug, thiserror::Error)]
enum NotStarted {
    #[error("the command is empty")]
    Empty,
    #[error("`{0}` is not an executable file, or not on PATH")]
    NotFound(String),
    #[error("`{0}` gave no version: {1}")]
    NoVersion(String, String),
    #[error(transparent)]
    Process(#[from] Fault),
    #[error(transparent)]
    Pattern(#[from] regex::Error),
}

/// Asks for the client's version and then runs it.
async fn start(
    host: &Host,
    client: &ClientFile,
    mut launch: Launch,
    run: &mut ClientRun,
    limit: Duration,
) -> Result<(), NotStarted> {
    let program = launch.argv.first_mut().ok_or(NotStarted::Empty)?;
    let is_client = Path::new(program).file_stem() == Path::new(&client.program).file_stem();
    // By its full path, since the client starts in a folder of its own.
    let path = which::which(&program).map_err(|_| NotStarted::NotFound(program.clone()))?;
    *program = path.to_string_lossy().into_owned();
    if is_client {
        let path = program.clone();
        let mut probe = launch.clone();
        probe.name += "-version";
        probe.argv.splice(1.., client.version.clone());
        let version = version(host, probe).await?;
        run.version = Some(version.clone());
        if run.replaced_by.is_none() {
            host.add_tool(Tool {
                name: launch.name.clone(),
                version,
                path,
                home: String::new(),
            });
        }
    }
    let finished = host.output(launch, limit).await?;
    (run.exit, run.timed_out) = (finished.exit, finished.exit.is_none());
    (run.stdout, run.stderr) = (finished.stdout, finished.stderr);
    Ok(())
}

async fn version(host: &Host, launch: Launch) -> Result<String, NotStarted> {
    let command = launch.argv.join(" ");
    let finished = host.output(launch, VERSION_LIMIT).await?;
    let output = format!("{}\n{}", finished.stdout, finished.stderr);
    let pattern = regex::Regex::new(r"\d+(\.\d+)+(-[0-9A-Za-z.]*[0-9A-Za-z])?")?;
    let found = pattern.find(&output).filter(|_| finished.exit == Some(0));
    let found = found.map(|found| found.as_str().to_owned());
    found.ok_or_else(|| NotStarted::NoVersion(command, output.trim().to_owned()))
}
