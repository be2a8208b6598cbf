//! The actions that need nothing but a result.

use super::judging::{Judging, Seen};
use crate::journal::replies::Done;
use crate::journal::replies::http::Response;
use crate::judge::causes::Departure;
use crate::judge::domains::Domains;
use crate::suite::actions::build::BuildAction;
use crate::suite::actions::connection::DisconnectAction;
use crate::suite::actions::edits::{EditAction, MoveAction, RemoveAction, TouchAction};
use crate::suite::actions::files::{CopyAction, WriteAction};
use crate::suite::actions::http::HttpAction;
use crate::suite::actions::trees::MirrorAction;
use crate::suite::actions::value::{SleepAction, ValueAction};
use serde_json::{Value, json};

/// For actions that observe nothing.
macro_rules! with_an_empty_result {
    ($($action:ty),*) => {$(
        impl Judging for $action {
            fn result(_: Seen<'_>, _: Self::Reply, _: &Domains) -> Result<Value, Departure> {
                Ok(json!({}))
            }
        }
    )*};
}

with_an_empty_result!(
    WriteAction,
    CopyAction,
    MirrorAction,
    EditAction,
    MoveAction,
    RemoveAction,
    TouchAction,
    SleepAction,
    DisconnectAction
);

impl Judging for HttpAction {
    fn result(seen: Seen<'_>, reply: Response, _: &Domains) -> Result<Value, Departure> {
        Ok(seen.with_json(Some(&reply.text)))
    }
}

impl Judging for BuildAction {}

impl Judging for ValueAction {
    const ACTS: bool = false;

    fn result(seen: Seen<'_>, _: Done, _: &Domains) -> Result<Value, Departure> {
        Ok(json!({ "value": seen.request }))
    }
}
