//! Refuses a plan that could pass without showing anything. It is run before a lane starts, and on
//! the stored suite in `audit`.

use super::actions::{Judging, Lint};
use crate::suite::actions::{Action, DefaultCheck, Source, asks_for, with_action};
use crate::suite::cel::Program;
use crate::suite::error::Problem;
use crate::suite::plan::{Check, Plan, Repeat, Step};
use crate::suite::rules::{self, Rule};
use crate::suite::template::Template;
use crate::suite::{Span, Suite};
use std::collections::{BTreeSet, HashSet};

const OF_ANY_PLAN: &[Lint] = &[
    Lint {
        rule: rules::UNKNOWN_FUNCTION,
        check: functions_exist,
    },
    Lint {
        rule: rules::UNKNOWN_OPERATOR,
        check: super::operators::exist,
    },
    Lint {
        rule: rules::WILDCARD,
        check: super::wildcards::refuse,
    },
    Lint {
        rule: rules::NEEDS_A_CHECK,
        check: repeats_and_proofs_have_checks,
    },
    Lint {
        rule: rules::EMPTY_SCENARIO,
        check: scenarios_have_checks,
    },
    Lint {
        rule: rules::UNPROVEN_CLAIM,
        check: claims_have_proofs,
    },
];

/// Last, so that an action's own lint can say more exactly what is wrong with its proof.
const OF_PROOFS: Lint = Lint {
    rule: rules::PROOF_AFTER_CLAIM,
    check: proofs_follow_claims,
};

/// The first objection of each lint that the plan's edition has.
pub fn objections(plan: &Plan) -> impl Iterator<Item = (Rule, Problem)> {
    let of_actions = Action::ALL
        .iter()
        .flat_map(|action| with_action!(action, A => A::LINTS));
    let lints = OF_ANY_PLAN.iter().chain(of_actions).chain([&OF_PROOFS]);
    lints
        .filter(|lint| plan.rules.has(lint.rule))
        .filter_map(|lint| Some((lint.rule, (lint.check)(plan).err()?)))
}

/// What is legal, but may not be meant.
pub fn remarks(suite: &Suite, plan: &Plan) -> Vec<(Rule, Problem)> {
    let dropped = plan.dropped_checks.iter().map(|span| {
        (
            rules::EMPTY_EACH,
            span.problem("`each` is empty, so this step and its checks are left out"),
        )
    });
    // These are in steps that the lane leaves out, or the plan would have been refused.
    let unknown = suite
        .spelled_expressions()
        .into_iter()
        .filter_map(|(source, span)| {
            let program = Program::compile(&source, plan.rules.precision()).ok()?;
            Some((rules::UNKNOWN_FUNCTION, unknown_function(&program, span)?))
        });
    let stale = super::actions::stale_waits(plan)
        .into_iter()
        .map(|problem| (rules::STALE_OUTPUT, problem));
    let operators =
        super::operators::unknown_in(suite).map(|problem| (rules::UNKNOWN_OPERATOR, problem));
    let mut remarks: Vec<_> = dropped
        .chain(unknown)
        .chain(operators)
        .chain(stale)
        .collect();
    remarks
        .sort_by_key(|(rule, Problem { span, .. })| (span.file, span.line, span.column, rule.name));
    remarks.dedup_by_key(|(rule, problem)| (*rule, problem.span));
    remarks
}

fn unknown_function(program: &Program, span: Span) -> Option<Problem> {
    let unknown = program.unknown_function()?;
    Some(Problem {
        help: unknown.help(),
        ..span.problem(&unknown)
    })
}

fn functions_exist(plan: &Plan) -> Result<(), Problem> {
    let mut expressions = plan.expressions.iter();
    expressions
        .find_map(|(program, span)| unknown_function(program, *span))
        .map_or(Ok(()), Err)
}

/// Whether the step checks anything at all.
pub(super) fn can_fail(plan: &Plan, step: &Step) -> bool {
    let is_answered = !plan.rules.has(rules::UNANSWERED_DEFAULT) || awaits_answer(step);
    let is_real = |check: &Check| match check {
        Check::Default(default) => is_answered && !is_switched_off(step, default),
        Check::Assert(condition, _) => !condition.is_always_true(),
        Check::Expect(_) | Check::Snapshot(_) => true,
    };
    step.checks.iter().any(is_real) || is_checked_by_an_action(plan, step)
}

fn is_switched_off(step: &Step, default: &DefaultCheck) -> bool {
    default
        .unless
        .is_some_and(|key| asks_for(&step.request, key))
}

fn awaits_answer(step: &Step) -> bool {
    with_action!(step.action, A => A::awaits_answer(&step.request))
}

fn checks_its_proof(step: &Step) -> bool {
    with_action!(step.action, A => A::PROOF_CHECK.is_some())
}

/// By its own action, or by that of a claim which it proves.
fn is_checked_by_an_action(plan: &Plan, step: &Step) -> bool {
    with_action!(step.action, A => A::checks_itself(step))
        || step
            .proves
            .iter()
            .any(|&claim| checks_its_proof(&plan.steps[claim]))
}

fn repeats_and_proofs_have_checks(plan: &Plan) -> Result<(), Problem> {
    let needs_one = |step: &&Step| step.repeat != Repeat::Once || !step.proves.is_empty();
    match plan
        .steps
        .iter()
        .filter(needs_one)
        .find(|step| !can_fail(plan, step))
    {
        Some(step) => Err((step
            .node_span
            .problem("`until`, `holds` and `proves` need a check"))
        .help("add `expect` or `assert`")),
        None => Ok(()),
    }
}

fn scenarios_have_checks(plan: &Plan) -> Result<(), Problem> {
    for scenario in plan.scenarios() {
        if !plan.steps[scenario.steps.clone()]
            .iter()
            .any(|step| can_fail(plan, step))
        {
            let problem = format!("the scenario `{}` checks nothing", scenario.name);
            return Err(scenario
                .span
                .problem(problem)
                .help("add `expect` or `assert` to a step"));
        }
    }
    Ok(())
}

/// A claim with `when` needs a proof only if it is made, which the run shows.
fn claims_have_proofs(plan: &Plan) -> Result<(), Problem> {
    let proven: HashSet<&usize> = plan.steps.iter().flat_map(|step| &step.proves).collect();
    let is_sure_to_claim = |step: &&Step| {
        checks_its_proof(step)
            || step
                .claim
                .as_ref()
                .is_some_and(|claim| claim.when.is_none())
    };
    match plan
        .steps
        .iter()
        .filter(is_sure_to_claim)
        .find(|step| !proven.contains(&step.index))
    {
        Some(step) => Err((step
            .span
            .problem("this step's reply is only a claim, and no later step proves it"))
        .help("name its claim with `claim: NAME`, and give a later step that observes the effect `proves: NAME`")),
        None => Ok(()),
    }
}

fn proofs_follow_claims(plan: &Plan) -> Result<(), Problem> {
    for proof in plan.steps.iter().filter(|step| !step.proves.is_empty()) {
        let observations = observations_checked(plan, proof);
        for claim in proof.proves.iter().map(|&claim| &plan.steps[claim]) {
            let name = claim.claim.as_ref().map_or("", |claim| &claim.name);
            let (message, help) = if !claim.precedes(proof) {
                (
                    format!(
                        "this proof runs beside the claim `{name}`, so it may look before the claim is made"
                    ),
                    "move it below the `parallel` step, or into the claim's own branch",
                )
            } else if !observations
                .iter()
                .any(|&step| claim.precedes(&plan.steps[step]))
            {
                (
                    format!("this proof checks nothing that is observed after the claim `{name}`"),
                    "look at the subject again, and check that result with `expect` or `assert`",
                )
            } else {
                continue;
            };
            return Err(proof.node_span.problem(message).help(help));
        }
    }
    Ok(())
}

/// The steps whose observations a step's checks depend on. A `value` step observes nothing, and
/// stands for the steps that its request reads.
fn observations_checked(plan: &Plan, step: &Step) -> BTreeSet<usize> {
    let mut pending = BTreeSet::new();
    step.each_checked(&mut |read| pending.extend([read.step.unwrap_or(step.index)]));
    if is_checked_by_an_action(plan, step)
        || step
            .checks
            .iter()
            .any(|check| is_default_in_force(step, check))
    {
        pending.insert(step.index);
    }
    let mut observations = BTreeSet::new();
    // A request reads only earlier steps, so each is taken once.
    while let Some(index) = pending.pop_last() {
        let step = &plan.steps[index];
        match step.action.about().source {
            Source::Request => step.request.steps_read(&mut pending),
            source => observations.extend(source.is_observation().then_some(index)),
        }
    }
    observations
}

fn is_default_in_force(step: &Step, check: &Check) -> bool {
    let Check::Default(default) = check else {
        return false;
    };
    let may_have =
        |key| matches!(step.request, Template::Expression(_)) || step.request.field(key).is_some();
    awaits_answer(step) && default.only_with.is_none_or(may_have) && !is_switched_off(step, default)
}
