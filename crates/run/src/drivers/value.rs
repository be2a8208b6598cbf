//! The `value` and `sleep` actions, which touch nothing.

use super::{Drivers, Perform, Terms};
use crate::journal::Fault;
use crate::journal::replies::Done;
use crate::suite::actions::value::{SleepAction, ValueAction};
use crate::suite::values::Period;
use serde_json::Value;

impl Perform for ValueAction {
    async fn perform(_: &Drivers, _: Value, _: Terms<'_>) -> Result<Done, Fault> {
        Ok(Done {})
    }
}

impl Perform for SleepAction {
    const KEEPS_TIME: bool = true;

    async fn perform(_: &Drivers, length: Period, _: Terms<'_>) -> Result<Done, Fault> {
        tokio::time::sleep(length.0).await;
        Ok(Done {})
    }
}
