//! `proofmark check`.

use super::select::Selection;
use super::{Error, Exit};
use crate::engine::Job;
use crate::judge::lints;
use crate::report::text;
use crate::suite::plan::{Phase, Repeat, Role, Step};
use serde_json::{Value, json};
use std::collections::HashSet;

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  proofmark check proofmark.yaml\n  proofmark check reload --lane 2025-06-18 --json"
)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Plan for this system, to see what it would refuse
    #[arg(long, value_parser = ["linux", "macos", "windows"], default_value = std::env::consts::OS, hide_default_value = true)]
    os: String,
    /// Print the plans as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let jobs = args.selection.jobs(&args.os)?;
    if args.json {
        text::json(&json!({ "lanes": jobs.iter().map(as_json).collect::<Value>() }));
    } else {
        jobs.iter()
            .for_each(|job| text::out(&text::inert(&job.redactor().text(&as_text(job)))));
    }
    // Lanes mostly share their warnings.
    let mut said = HashSet::new();
    for job in &jobs {
        for warning in warnings(job)
            .into_iter()
            .filter(|warning| said.insert(warning.clone()))
        {
            text::err(&text::inert(
                &job.redactor().text(&format!("warning: {warning}")),
            ));
        }
    }
    Ok(Exit::Passed)
}

fn warnings(job: &Job) -> Vec<String> {
    let remarks = lints::remarks(&job.suite, &job.plan).into_iter();
    remarks
        .map(|(rule, problem)| format!("{} [{rule}]", job.suite.locate(problem)))
        .collect()
}

fn describe(step: &Step) -> String {
    match step.repeat {
        Repeat::Once => step.label.clone(),
        Repeat::Until(limit) => format!(
            "{} (until {})",
            step.label,
            humantime::format_duration(limit)
        ),
        Repeat::Holds(window) => format!(
            "{} (holds {})",
            step.label,
            humantime::format_duration(window)
        ),
    }
}

fn steps(job: &Job, phase: &Phase) -> Vec<String> {
    job.plan.steps[phase.steps.clone()]
        .iter()
        .map(describe)
        .collect()
}

fn requirements(job: &Job) -> Vec<String> {
    let range = |range: &Option<_>| {
        range
            .as_ref()
            .map_or(String::new(), |range| format!(" {range}"))
    };
    job.plan
        .requires
        .iter()
        .map(|required| format!("{}{}", required.name, range(&required.range)))
        .collect()
}

fn as_text(job: &Job) -> String {
    let plan = &job.plan;
    let mut lines = vec![format!(
        "{}: valid, {} scenarios, {} steps",
        job.title(),
        plan.scenarios().count(),
        plan.steps.len()
    )];
    lines.extend(plan.lack().map(|lack| format!("  {lack}")));
    lines.extend(
        requirements(job)
            .iter()
            .map(|required| format!("  requires {required}")),
    );
    lines.extend(
        plan.waive
            .iter()
            .map(|(rule, reason)| format!("  waives {rule}: {reason}")),
    );
    if !plan.parts.is_empty() {
        lines.push("  each scenario has its own folders, setup and services".to_owned());
    }
    let is_repeated = |phase: &Phase| {
        phase.part > Some(0) && matches!(phase.role, Role::Frame | Role::Teardown(None))
    };
    for phase in plan
        .phases
        .iter()
        .filter(|phase| !phase.steps.is_empty() && !is_repeated(phase))
    {
        lines.push(format!("  {}", phase.name));
        if let Some(own) = plan
            .covered
            .iter()
            .find(|covered| covered.scenario == phase.name)
        {
            lines.push(format!(
                "    {} moves of `{}`, which has {} states: {} of its {} transitions",
                own.moves, own.model, own.states, own.taken, own.transitions
            ));
            continue;
        }
        for same in steps(job, phase).chunk_by(PartialEq::eq) {
            lines.push(format!(
                "    {}{}",
                same[0],
                if same.len() > 1 {
                    format!(" x{}", same.len())
                } else {
                    String::new()
                }
            ));
        }
    }
    lines.extend(
        plan.witnesses
            .iter()
            .map(|witness| format!("  witness {} fails {}", witness.name, witness.fails)),
    );
    lines.join("\n")
}

fn as_json(job: &Job) -> Value {
    let plan = &job.plan;
    let mut lane = json!({
        "suite": job.suite.name,
        "sha256": job.suite.sources.digest(),
        "lane": job.lane.name,
        "vars": job.vars,
        "needs": plan.unmet,
        "requires": requirements(job),
        "waive": plan.waive,
        "warnings": warnings(job),
        "models": plan.covered,
        "steps": plan.steps.iter().map(|step| json!({
            "action": step.action.name(),
            "label": step.label,
            "holds": matches!(step.repeat, Repeat::Holds(_)),
        })).collect::<Value>(),
        "scenarios": plan.scenarios().map(|phase| json!({ "name": phase.name, "steps": steps(job, phase) })).collect::<Value>(),
        "witnesses": plan.witnesses.iter().map(|witness| json!({ "name": witness.name, "fails": witness.fails })).collect::<Value>(),
    });
    job.redactor().value(&mut lane);
    lane
}
