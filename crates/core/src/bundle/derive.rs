//! Makes the stored files from a verdict. A run and an audit both do, and must get the same facts.

use crate::evidence::{
    Evaluation, Evidence, Failure, FalseCompletions, Metrics, Restarts, Scenario, StepResult,
    ToolVersion, Waiver, WitnessOutcome,
};
use crate::journal::replies::subject::has_reference;
use crate::journal::{Begin, Commit, FORMAT, LaneStatus, ScenarioStatus, SuiteId};
use crate::judge::{self, Missed, ScenarioVerdict, Verdict};
use crate::suite::plan::Witness;
use crate::suite::rules::PATH_KIND;
use std::collections::BTreeMap;

fn seconds(ms: u64) -> f64 {
    ms as f64 / 1000.0
}

pub fn scenario(
    ScenarioVerdict {
        name,
        level,
        status,
        untried,
        elapsed_ms,
    }: ScenarioVerdict,
) -> Scenario {
    Scenario {
        level,
        name,
        status,
        untried: untried.map(Into::into),
        elapsed: seconds(elapsed_ms),
    }
}

fn failure(failure: &judge::Failure) -> Failure {
    let (expected, actual) = failure.cause.comparison().unzip();
    Failure {
        kind: failure.kind,
        code: Some(failure.cause.code().to_owned()),
        scenario: failure.scenario.clone(),
        step: failure.step.clone(),
        finding: failure.cause.finding().map(str::to_owned),
        message: failure.message().into(),
        expected: expected.map(Into::into),
        actual: actual.map(Into::into),
        detail: failure.detail().map(Into::into),
        route: failure.turn.as_ref().map(|turn| turn.route()),
        places: failure.places.clone(),
    }
}

pub fn witness(witness: &Witness, caught: Result<&judge::Failure, Missed<'_>>) -> WitnessOutcome {
    match caught {
        Ok(failure) => WitnessOutcome {
            name: witness.name.clone(),
            caught_by: Some(witness.fails.clone()),
            code: Some(failure.cause.code().to_owned()),
            message: failure.message().into(),
        },
        Err(reason) => missed_witness(witness, reason),
    }
}

pub fn missed_witness(witness: &Witness, reason: impl ToString) -> WitnessOutcome {
    WitnessOutcome {
        name: witness.name.clone(),
        caught_by: None,
        code: None,
        message: reason.to_string().into(),
    }
}

fn metrics(verdict: &Verdict) -> Metrics {
    let counts = verdict.counts;
    let (count, claims) = (counts.unproven_claims, counts.claims);
    Metrics {
        tool_calls: verdict.domains.tool_calls.clone(),
        false_completions: FalseCompletions {
            count,
            claims,
            rate: (claims > 0).then(|| count as f64 / claims as f64),
        },
        restarts: Restarts {
            count: counts.restarts,
            observations: counts.identity_readings,
        },
        unverifiable: counts.unverifiable,
    }
}

fn waivers(verdict: &Verdict) -> Vec<Waiver> {
    let waiver = |(rule, reason): (&String, &String)| {
        let waived = verdict.waived.get(rule).cloned().unwrap_or_default();
        Waiver {
            rule: rule.clone(),
            reason: reason.clone(),
            count: waived.count,
            seen: waived.seen,
        }
    };
    verdict.plan.waive.iter().map(waiver).collect()
}

/// Everything but `files`.
pub fn evidence(begin: &Begin, verdict: Verdict, witnesses: &[WitnessOutcome]) -> Evidence {
    let (metrics, waivers, plan) = (metrics(&verdict), waivers(&verdict), &verdict.plan);
    let tools = (verdict.tools.into_iter()).map(|(name, tool)| {
        (
            name,
            ToolVersion {
                version: tool.version,
                path: tool.path,
            },
        )
    });
    let has_passed = |name: &str| {
        let mut scenarios = verdict.scenarios.iter();
        scenarios.any(|own| own.name == name && own.status == ScenarioStatus::Passed)
    };
    let models = plan
        .covered
        .iter()
        .filter(|covered| has_passed(&covered.scenario))
        .cloned()
        .collect();
    let results = verdict.results.into_iter().map(|(index, result)| {
        let step = &plan.steps[index];
        StepResult {
            scenario: plan.phases[step.phase].name.clone(),
            step: index,
            id: step.id.clone(),
            action: step.action.name().to_owned(),
            label: step.label.clone(),
            result,
        }
    });
    Evidence {
        format: begin.format,
        edition: begin.edition,
        passed: verdict.status == LaneStatus::Passed,
        proofmark: begin.proofmark.clone(),
        run: begin.run.clone(),
        started: begin.started.clone(),
        finished: verdict.finished.unwrap_or_default(),
        suite: SuiteId {
            sha256: verdict.suite_digest.unwrap_or(begin.suite.sha256.clone()),
            ..begin.suite.clone()
        },
        lane: begin.lane.clone(),
        vars: begin.vars.clone(),
        shard: begin.shard,
        commit: begin.commit.clone().map(|commit| Commit {
            dirty: commit.dirty || verdict.checkout_changed,
            ..commit
        }),
        platform: begin.platform.clone(),
        paths: begin.paths().filter(|_| plan.rules.has(PATH_KIND)),
        tree: begin.tree.clone(),
        ci: begin.ci.clone(),
        tools: tools.collect(),
        reference_subject: has_reference(&verdict.domains.subject),
        subject: verdict.domains.subject,
        identity: verdict.identity,
        scenarios: verdict.scenarios.into_iter().map(scenario).collect(),
        models,
        explorations: verdict.explorations,
        metrics,
        waivers,
        warnings: verdict.warnings,
        witnesses: witnesses.to_vec(),
        mcp: verdict.domains.mcp,
        results: results.collect(),
        files: BTreeMap::new(),
    }
}

/// Everything but `witnesses` and `work`.
pub fn evaluation(suite: &str, lane: &str, verdict: &Verdict) -> Evaluation {
    Evaluation {
        format: FORMAT,
        suite: suite.to_owned(),
        lane: lane.to_owned(),
        status: verdict.status,
        reason: verdict.reason.as_ref().map(Into::into),
        elapsed: seconds(verdict.elapsed_ms),
        scenarios: verdict.scenarios.iter().cloned().map(scenario).collect(),
        explorations: verdict.explorations.clone(),
        metrics: metrics(verdict),
        failures: verdict.failures.iter().map(failure).collect(),
        warnings: verdict.warnings.clone(),
        waivers: waivers(verdict),
        witnesses: Vec::new(),
        work: None,
    }
}
