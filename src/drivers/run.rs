//! The `run` action.

use super::process::{Input, Launch};
use super::{Drivers, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::command::Output;
use crate::suite::actions::command::{Run, RunAction, RunOptions};
use std::path::Path;

impl Perform for RunAction {
    const KEEPS_TIME: bool = true;

    async fn perform(drivers: &Drivers, request: Run, terms: Terms<'_>) -> Result<Output, Fault> {
        let options = match request {
            Run::Argv(command) => RunOptions {
                command,
                ..RunOptions::default()
            },
            Run::Full(options) => options,
        };
        let program = options
            .command
            .0
            .first()
            .and_then(|program| Path::new(program).file_name());
        let name = program.unwrap_or_default().to_string_lossy().into_owned();
        let mut launch = Launch::new(&name, options.command.0).with_env(&options.env);
        launch.cwd = options.cwd.map(|cwd| cwd.0.into());
        launch.stdin = options
            .stdin
            .map_or(Input::Closed, |text| Input::Text(text.0));
        drivers
            .host
            .output(launch, terms.limit)
            .await?
            .reply(terms.limit)
    }
}
