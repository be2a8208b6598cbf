//! `proofmark surface`.

use super::server::Server;
use super::{Error, Exit, output};
use crate::judge::surface::Surface;
use crate::report::text;
use crate::suite::writing::string;
use std::path::PathBuf;

const EXAMPLES: &str = "\
Examples:
  proofmark surface --file mcp.lock.json -- node server.js
  proofmark surface --url http://127.0.0.1:8000/mcp
  proofmark surface --file mcp.lock.json --save surface";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The file to write, instead of standard output
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
    #[command(flatten)]
    server: Server,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    if args.server.save.is_some() && args.file.is_none() {
        return Err(Error::Usage(
            "--save needs --file, which the step then names as its baseline".to_owned(),
        ));
    }
    let target = args.server.open()?;
    let answer = match target.ask(&serde_json::json!({ "surface": true }), false)? {
        Ok(answer) => answer,
        Err(exit) => return Ok(exit),
    };
    if let Some(error) = answer.seen.refusal() {
        return Err(Error::Failed(format!(
            "the server refused a list that it declares: {error}"
        )));
    }
    let Some(surface) = Surface::of(&answer.seen).filter(|_| answer.is_sound) else {
        return Err(Error::Failed(
            "nothing was written, since the server breaks a rule; a suite can waive it".to_owned(),
        ));
    };
    let surface = surface.with_lane_values_masked(&answer.context);
    output::write(args.file.as_deref(), output::pretty(&surface).as_bytes())?;
    let Some(file) = &args.file else {
        return Ok(Exit::Passed);
    };
    let [tools, prompts, resources] = [&surface.tools, &surface.prompts, &surface.resources]
        .map(|list| list.iter().flatten().count());
    text::err(&format!(
        "wrote {}; tools: {tools}, prompts: {prompts}, resources: {resources}",
        file.display()
    ));
    if let Some(scenario) = &args.server.save {
        let real = |path: &std::path::Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (file, suite) = (real(file), real(target.suite_file()));
        let beside = suite
            .parent()
            .and_then(|folder| file.strip_prefix(folder).ok());
        let name = string(&beside.unwrap_or(&file).to_string_lossy());
        target.save(
            scenario,
            &target.step(&format!("surface: true, baseline: {name}")),
        )?;
    }
    Ok(Exit::Passed)
}
