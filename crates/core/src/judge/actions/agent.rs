//! How an `agent` step is judged.

use super::judging::Judging;
use crate::suite::actions::agent::AgentAction;
use crate::suite::template::Template;

impl Judging for AgentAction {
    fn awaits_answer(request: &Template) -> bool {
        let has = |key| request.field(key).is_some();
        !(has("scan") || has("disconnect") || has("line") && !has("match"))
    }
}
