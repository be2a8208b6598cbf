//! How `compare` is judged.

use super::judging::{Judging, Seen};
use crate::journal::replies::{MaybeRedacted, file::Compared};
use crate::judge::causes::{Departure, OffPlan};
use crate::judge::domains::Domains;
use crate::judge::failure::{Cause, Failure};
use crate::suite::actions::trees::{CompareAction, NOT_COMPARED, SAME};
use crate::suite::plan::Step;
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
pub(super) enum Mismatch {
    #[error("the files are not the same")]
    Differs,
    #[error("neither folder has a file to compare")]
    Empty,
    #[error("some files could not be compared")]
    NotCompared,
}

impl Cause for Mismatch {
    fn code(&self) -> &str {
        "differs"
    }
}

fn differs(reply: &Compared) -> bool {
    !(reply.added.is_empty() && reply.removed.is_empty() && reply.changed.is_empty())
}

fn is_same(reply: &Compared) -> bool {
    !differs(reply) && reply.not_compared.is_empty()
}

impl Judging for CompareAction {
    fn result(seen: Seen<'_>, reply: Compared, _: &Domains) -> Result<Value, Departure> {
        let mut result = seen.as_stored();
        if let Some(fields) = result.as_object_mut() {
            fields.insert(SAME.to_owned(), is_same(&reply).into());
        }
        Ok(result)
    }

    fn verify(seen: Seen<'_>, _: &Value, _: &Domains) -> Result<(), Failure> {
        let is_checked = |field: &&str| seen.step.checked.includes(field);
        match seen.reply::<Self>().map_err(OffPlan)? {
            _ if !seen.step.has_defaults => Ok(()),
            _ if [SAME, "added", "removed", "changed"].iter().any(is_checked) => Ok(()),
            reply if reply.files == MaybeRedacted::Plain(0) => Err(Mismatch::Empty.into()),
            reply if differs(&reply) => Err(Mismatch::Differs.into()),
            reply if is_same(&reply) || is_checked(&NOT_COMPARED) => Ok(()),
            _ => Err(Mismatch::NotCompared.into()),
        }
    }

    fn checks_itself(step: &Step) -> bool {
        step.has_defaults
    }

    fn explanation(result: &Value) -> Option<String> {
        let lines = result["differences"].as_array()?.iter();
        let lines = Vec::from_iter(lines.filter_map(Value::as_str));
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}
