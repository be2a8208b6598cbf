//! How `compare` is judged.

use super::judging::{Judging, Lint, Seen};
use crate::journal::replies::file::Compared;
use crate::judge::causes::Departure;
use crate::judge::domains::Domains;
use crate::judge::failure::{Cause, Failure};
use crate::suite::actions::trees::{CompareAction, SAME};
use crate::suite::plan::Step;
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
pub(super) enum Mismatch {
    #[error("the files are not the same")]
    Differs,
    #[error("neither folder has a file to compare")]
    Empty,
}

impl Cause for Mismatch {
    fn code(&self) -> &str {
        "differs"
    }
}

impl Judging for CompareAction {
    const LINTS: &'static [Lint] = &[];

    fn result(seen: Seen<'_>, reply: Compared, _: &Domains) -> Result<Value, Departure> {
        let lists = [reply.added, reply.removed, reply.changed];
        let mut result = seen.as_stored();
        if let Some(fields) = result.as_object_mut() {
            fields.insert(SAME.to_owned(), lists.iter().all(Vec::is_empty).into());
        }
        Ok(result)
    }

    fn verify(seen: Seen<'_>, result: &Value, _: &Domains) -> Result<(), Failure> {
        let decides_itself = [SAME, "added", "removed", "changed"];
        match () {
            () if !seen.step.has_defaults => Ok(()),
            () if (decides_itself.iter()).any(|field| seen.step.checked.includes(field)) => Ok(()),
            () if result["files"] == 0 => Err(Mismatch::Empty.into()),
            () if result[SAME] == true => Ok(()),
            () => Err(Mismatch::Differs.into()),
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
