//! How an `agent` step is judged.

use super::judging::{Judging, Lint, Seen};
use crate::journal::replies::agent::Exchange;
use crate::judge::causes::Departure;
use crate::judge::domains::Domains;
use crate::suite::actions::agent::AgentAction;
use crate::suite::template::Template;
use serde_json::Value;

impl Judging for AgentAction {
    const LINTS: &'static [Lint] = &[];

    fn result(seen: Seen<'_>, _: Exchange, _: &Domains) -> Result<Value, Departure> {
        Ok(seen.as_stored())
    }

    fn awaits_answer(request: &Template) -> bool {
        let has = |key| request.field(key).is_some();
        !(has("scan") || has("disconnect") || has("line") && !has("match"))
    }
}
