//! The actions that need nothing but a result: `run`, `http`, `build` and `value`.

use super::judging::{Judging, Lint, Seen};
use crate::journal::replies::Done;
use crate::journal::replies::build::Built;
use crate::journal::replies::command::Output;
use crate::journal::replies::http::Response;
use crate::judge::causes::Departure;
use crate::judge::domains::Domains;
use crate::suite::actions::build::BuildAction;
use crate::suite::actions::command::RunAction;
use crate::suite::actions::http::HttpAction;
use crate::suite::actions::value::ValueAction;
use serde_json::{Value, json};

impl Judging for RunAction {
    const LINTS: &'static [Lint] = &[];

    fn result(seen: Seen<'_>, reply: Output, _: &Domains) -> Result<Value, Departure> {
        Ok(seen.with_json(reply.stdout.as_deref()))
    }
}

impl Judging for HttpAction {
    const LINTS: &'static [Lint] = &[];

    fn result(seen: Seen<'_>, reply: Response, _: &Domains) -> Result<Value, Departure> {
        Ok(seen.with_json(Some(&reply.text)))
    }
}

impl Judging for BuildAction {
    const LINTS: &'static [Lint] = &[];

    fn result(seen: Seen<'_>, _: Built, _: &Domains) -> Result<Value, Departure> {
        Ok(seen.as_stored())
    }
}

impl Judging for ValueAction {
    const LINTS: &'static [Lint] = &[];
    const ACTS: bool = false;

    fn result(seen: Seen<'_>, _: Done, _: &Domains) -> Result<Value, Departure> {
        Ok(json!({ "value": seen.request }))
    }
}
