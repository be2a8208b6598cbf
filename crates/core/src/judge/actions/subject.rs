//! The files under test must be the same at the lane's end as after its `setup`.

use super::judging::{Effects, Judging, Seen};
use crate::journal::replies::subject::Subject;
use crate::judge::causes::Departure;
use crate::judge::domains::Domains;
use crate::judge::failure::{Cause, Failure};
use crate::suite::actions::subject::{SubjectAction, SubjectSpec};
use serde_json::{Value, json};

#[derive(Debug, thiserror::Error)]
#[error("a file under test changed while the lane ran")]
pub struct SubjectChanged;

impl Cause for SubjectChanged {
    fn code(&self) -> &str {
        "subject-changed"
    }
}

impl Judging for SubjectAction {
    fn result(_: Seen<'_>, reply: Subject, _: &Domains) -> Result<Value, Departure> {
        Ok(json!(reply))
    }

    fn remember(
        seen: Seen<'_>,
        reply: &Subject,
        effects: &mut Effects<'_>,
    ) -> Result<(), Departure> {
        // A reply may not mark fewer files as stand-ins than the suite does.
        let specs = seen.request::<Self>()?.into_iter().map(SubjectSpec::parts);
        let planned = specs.filter(|(path, _, reference)| *reference && !path.is_empty());
        if planned.count() > reply.files.iter().filter(|file| file.reference).count() {
            return Err(Departure::HiddenReference);
        }
        (effects.domains.subject).get_or_insert_with(|| reply.files.clone());
        Ok(())
    }

    fn verify(_: Seen<'_>, result: &Value, domains: &Domains) -> Result<(), Failure> {
        match &domains.subject {
            Some(first) if json!({ "files": first }) != *result => Err(SubjectChanged.into()),
            _ => Ok(()),
        }
    }
}
