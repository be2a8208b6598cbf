//! The `value` action does nothing: the judge makes its result from the request.

use super::{Drivers, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::Done;
use crate::suite::actions::value::ValueAction;
use serde_json::Value;

impl Perform for ValueAction {
    async fn perform(_: &Drivers, _: Value, _: Terms<'_>) -> Result<Done, Fault> {
        Ok(Done {})
    }
}
