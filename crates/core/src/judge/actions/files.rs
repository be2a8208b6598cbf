//! How `file` and `tree` are judged.

use super::judging::{Effects, Judging, Lint, Seen};
use crate::editions;
use crate::journal::Anomaly;
use crate::journal::json::stringify;
use crate::journal::replies::file::{Found, Tree};
use crate::judge::causes::Departure;
use crate::judge::domains::Domains;
use crate::suite::actions::files::{FileAction, TreeAction};
use serde_json::Value;

impl Judging for TreeAction {
    const LINTS: &'static [Lint] = &[];

    fn result(seen: Seen<'_>, _: Tree, _: &Domains) -> Result<Value, Departure> {
        Ok(seen.as_stored())
    }

    fn listing(result: &Value) -> Option<&Value> {
        result.get("files")
    }
}

impl Judging for FileAction {
    const LINTS: &'static [Lint] = &[];

    fn result(seen: Seen<'_>, reply: Found, _: &Domains) -> Result<Value, Departure> {
        Ok(seen.with_json(reply.text.as_deref()))
    }

    fn remember(seen: Seen<'_>, reply: &Found, effects: &mut Effects<'_>) -> Result<(), Departure> {
        let broken = editions::one::file_objections(reply, &seen.step.read);
        let anomaly = |(rule, detail)| Anomaly::new(rule, detail).at(&stringify(seen.request));
        effects.anomalies.extend(broken.map(anomaly));
        Ok(())
    }
}
