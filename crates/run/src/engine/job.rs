//! A lane before it runs: its suite, vars and plan.

use super::credentials::Planned;
use super::sharing;
use crate::drivers::file_name::safe_name;
use crate::journal::redact::Redactor;
use crate::journal::{Paths, PlanOptions};
use crate::judge::lints;
use crate::suite::actions::{Definition, with_action};
use crate::suite::plan::{Inputs, Lane, Plan, Requirement};
use crate::suite::source::Origin;
use crate::suite::{self, Suite, rules};
use serde_json::{Map, Value};
use std::collections::BTreeSet;
use std::sync::Arc;

/// A lane, planned and ready to run.
#[derive(Clone)]
pub struct Job {
    pub suite: Arc<Suite>,
    pub lane: Lane,
    pub vars: Map<String, Value>,
    pub options: PlanOptions,
    pub plan: Arc<Plan>,
    pub paths: Paths,
    /// Its folder, below the run's.
    pub folder: String,
    /// The words after `proofmark run` that give its suite and vars again.
    pub arguments: Vec<String>,
    /// `--require` names it, so it may not be skipped.
    pub required: bool,
    /// Its witnesses could disturb each other, so they run one at a time.
    pub witnesses_share: bool,
    pub secrets: Arc<Planned>,
}

impl Job {
    /// Plans a lane, and checks that each of its witnesses can be planned too. A built-in suite's
    /// are many and known to plan, so they are left alone without `with_witnesses`.
    pub fn plan(
        suite: &Arc<Suite>,
        lane: Lane,
        vars: &Map<String, Value>,
        options: &PlanOptions,
        os: &str,
        with_witnesses: bool,
    ) -> Result<Self, suite::Error> {
        let inputs = Inputs {
            options,
            ..Inputs::new(vars, &lane.matrix, os)
        };
        let plan = plan(suite, inputs)?;
        let mut witnesses_share = false;
        let is_checked = with_witnesses || matches!(suite.sources.origin, Origin::Disk(_));
        for witness in plan.witnesses.iter().filter(|_| is_checked) {
            let changed = Inputs {
                vars: &witness.vars(vars),
                witness: Some(witness),
                ..inputs
            };
            let sabotaged = self::plan(suite, changed).map_err(|mut error| {
                error.message = format!("with the witness `{}`, {}", witness.name, error.message);
                error
            })?;
            witnesses_share = witnesses_share || sharing::shares_something(&sabotaged);
        }
        let title = format!("{}-{}", suite.name, lane.name);
        let secrets = Arc::new(Planned::of(suite, vars, &plan));
        let folder = safe_name(&secrets.redactor.text(&title));
        Ok(Self {
            suite: suite.clone(),
            lane,
            vars: vars.clone(),
            options: options.clone(),
            plan,
            paths: Paths::default(),
            folder,
            arguments: Vec::new(),
            required: false,
            witnesses_share,
            secrets,
        })
    }

    /// The lane once for each kind of path that is `asked` for, or else that the suite names.
    pub fn for_each_path(self, asked: &[Paths]) -> Vec<Self> {
        let kinds = BTreeSet::from_iter(
            if asked.is_empty() {
                &self.plan.paths
            } else {
                asked
            }
            .iter()
            .copied(),
        );
        if kinds.len() <= 1 {
            return vec![Self {
                paths: kinds.first().copied().unwrap_or_default(),
                ..self
            }];
        }
        let marked = |paths: Paths| {
            let mut job = Self {
                paths,
                ..self.clone()
            };
            (job.lane.name, job.folder) = (
                paths.mark(&job.lane.name),
                format!("{}-{}", job.folder, paths.name()),
            );
            job
        };
        kinds.into_iter().map(marked).collect()
    }

    pub fn title(&self) -> String {
        format!("{}/{}", self.suite.name, self.lane.name)
    }

    /// Knows the secrets that a message about this lane must not show.
    pub fn redactor(&self) -> Redactor {
        self.secrets.redactor.clone()
    }
}

/// The plan of a lane's own run, or of a witness's, whose changes `vars` has already.
pub(super) fn plan(suite: &Suite, inputs: Inputs<'_>) -> Result<Arc<Plan>, suite::Error> {
    let mut plan = suite.plan(inputs)?;
    for step in &plan.steps {
        let program = with_action!(step.action, A => A::program(&step.request, &suite.sources));
        let program = program.map_err(|cause| suite.locate(step.request_span.problem(cause)))?;
        if let Some((name, probe)) = program
            && plan.requires.iter().all(|known| known.name != name)
        {
            plan.requires.push(Requirement {
                name,
                range: None,
                probe,
                optional: true,
            });
        }
    }
    // A var that is still missing can leave a scenario empty, and `needs` names the real cause. A
    // command that adds a step looks at its reply itself.
    let stands =
        |rule| plan.unmet.is_empty() && suite.asked.is_none() || rule != rules::EMPTY_SCENARIO;
    if let Some((_, problem)) = lints::objections(&plan).find(|(rule, _)| stands(*rule)) {
        return Err(suite.locate(problem));
    }
    Ok(Arc::new(plan))
}
