//! A lane before it runs: its suite, vars and plan.

use super::prepare;
use crate::journal::redact::Redactor;
use crate::judge;
use crate::suite::plan::{Inputs, Lane, Plan};
use crate::suite::{self, Suite};
use serde_json::{Map, Value};
use std::sync::Arc;

/// A lane, planned and ready to run.
pub struct Job {
    pub suite: Arc<Suite>,
    pub lane: Lane,
    pub vars: Map<String, Value>,
    pub plan: Arc<Plan>,
    /// Its folder, below the run's.
    pub folder: String,
    /// `--require` names it, so it may not be skipped.
    pub required: bool,
}

impl Job {
    /// Plans a lane, and checks that each of its witnesses can be planned too.
    pub fn plan(
        suite: &Arc<Suite>,
        lane: Lane,
        vars: &Map<String, Value>,
    ) -> Result<Self, suite::Error> {
        let plan = plan(suite, &lane, vars)?;
        for witness in &plan.witnesses {
            self::plan(suite, &lane, &witness.vars(vars)).map_err(|mut error| {
                error.message = format!("with the witness `{}`, {}", witness.name, error.message);
                error
            })?;
        }
        let folder = crate::drivers::files::safe_name(&format!("{}-{}", suite.name, lane.name));
        Ok(Self {
            suite: suite.clone(),
            lane,
            vars: vars.clone(),
            plan,
            folder,
            required: false,
        })
    }

    pub fn title(&self) -> String {
        format!("{}/{}", self.suite.name, self.lane.name)
    }

    /// Knows the secrets that a message about this lane must not show.
    pub fn redactor(&self) -> Redactor {
        prepare::redactor(&self.suite, &self.vars, &self.plan)
    }
}

pub(super) fn plan(
    suite: &Suite,
    lane: &Lane,
    vars: &Map<String, Value>,
) -> Result<Arc<Plan>, suite::Error> {
    let plan = suite.plan(Inputs {
        vars,
        matrix: &lane.matrix,
        os: std::env::consts::OS,
    })?;
    judge::refuse_uncontrolled(suite, &plan)?;
    Ok(Arc::new(plan))
}
