//! `proofmark gateway`: the scripted model server, on its own.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Error, Exit};
use crate::drivers::gateway::{Gateway, Programme};
use crate::journal::gateway::Turn;
use crate::report::text::inert_json;
use crate::suite::clients::script;
use crate::suite::shape;

const EXAMPLES: &str = "\
Examples:
  proofmark gateway --port 4000
  proofmark gateway --script calls.yaml --server notes --bodies";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The tool calls to play in each conversation, as a YAML or JSON list
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Call only tools that carry this MCP server name
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// The port on 127.0.0.1; by default the system chooses
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Log each request's body too, unredacted
    #[arg(long)]
    bodies: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let script = match &args.script {
        Some(path) => read_script(path)?,
        None => Vec::new(),
    };
    let programme = Programme {
        server: args.server,
        script,
    };
    let port = args.port.unwrap_or(0);
    let log = move |turn: &Turn| {
        let body = turn.body.clone().filter(|_| args.bodies);
        print(&json!(Turn {
            body,
            ..turn.clone()
        }));
    };
    let serve = async {
        let gateway = Gateway::start(port, programme, true, log).await?;
        print(&json!({"listening": gateway.url()}));
        // It owns no process and no file, so any signal may end it.
        std::future::pending().await
    };
    crate::event_loop::block_on(serve)
        .flatten()
        .map_err(|error| Error::CouldNotRun(format!("cannot listen on 127.0.0.1:{port}: {error}")))
}

/// A reader that has gone away must not take the gateway from its clients.
fn print(line: &Value) {
    let _ = writeln!(std::io::stdout(), "{}", inert_json(&line.to_string()));
}

fn read_script(path: &Path) -> Result<Vec<script::Call>, Error> {
    let name = path.display().to_string();
    let calls: Vec<script::Call> =
        shape::load(path).map_err(|error| Error::Usage(error.to_string()))?;
    script::validate(&calls).map_err(|error| Error::Usage(format!("{name}: {error}")))?;
    Ok(calls)
}
