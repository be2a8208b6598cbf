//! Which results a step's checks read.

use super::step::{Check, PARSED_FIELDS, Step};
use super::whole::Plan;
use crate::suite::actions::Source;
use crate::suite::cel::Reads;
use crate::suite::template::ResultRead;

type Visit<'v> = dyn FnMut(ResultRead<'_>) + 'v;

impl Step {
    /// Visits each result that its `expect` and `assert` read.
    pub fn each_checked(&self, mut visit: &mut Visit<'_>) {
        for check in &self.checks {
            match check {
                Check::Default(_) => {}
                Check::Expect(matcher) => {
                    matcher.each_field(visit);
                    matcher.each_template(&mut |value| value.each_result_read(&mut visit));
                }
                Check::Assert(condition, _) => condition.each_result_read(&mut visit),
                Check::Snapshot(snapshot) => snapshot.of.each_result_read(&mut visit),
            }
        }
    }

    pub fn reads_earlier_steps(&self) -> bool {
        let mut reads = false;
        self.each_needed(&mut |_| reads = true);
        reads
    }

    /// Visits each earlier step whose result it needs.
    pub fn each_needed(&self, visit: &mut dyn FnMut(usize)) {
        for check in &self.checks {
            match check {
                Check::Default(_) => {}
                Check::Expect(matcher) => {
                    matcher.each_template(&mut |value| value.each_step(visit))
                }
                Check::Assert(condition, _) => condition.each_step(visit),
                Check::Snapshot(snapshot) => snapshot.of.each_step(visit),
            }
        }
        let when = self.claim.iter().filter_map(|claim| claim.when.as_ref());
        let earlier = self.earlier.iter().map(|named| &named.result);
        let others = when
            .chain(earlier)
            .chain(self.identity.iter().map(|(_, value)| value));
        others
            .chain(&self.hint)
            .chain([&self.request])
            .for_each(|template| template.each_step(visit));
    }
}

/// Fills in each step's `last_reader`.
pub(super) fn mark_readers(steps: &mut [Step]) {
    let mut last = vec![None; steps.len()];
    for step in steps.iter() {
        step.each_needed(&mut |index| last[index] = last[index].max(Some(step.index)));
        // The proof of a client that only read compares what that client was given.
        for &claim in &step.proves {
            last[claim] = last[claim].max(Some(step.index));
            (steps[claim].earlier.iter())
                .for_each(|named| last[named.first] = last[named.first].max(Some(step.index)));
        }
        // The check of a proof works out these requests again.
        if step.claim.is_some() {
            let before = step
                .earlier
                .as_ref()
                .and_then(|named| steps.get(named.first));
            for again in before.into_iter().chain([step]) {
                again
                    .request
                    .each_step(&mut |index| last[index] = Some(usize::MAX));
            }
        }
    }
    steps
        .iter_mut()
        .zip(last)
        .for_each(|(step, last)| step.last_reader = last);
}

/// Fills in each step's `read`, and adds to `checked` what the planner does not see step by step.
pub(super) fn mark(plan: &mut Plan) {
    for own in 0..plan.steps.len() {
        let steps = &mut plan.steps;
        let step = &steps[own];
        let mut reads = Vec::new();
        let mut note = |read: ResultRead<'_>, is_a_check: bool| {
            // A check of `steps.stop.exit` is about `exit`; one of all of `steps` is not.
            let is_about = is_a_check && read.step.is_some() == read.field.is_some();
            reads.push((
                read.step.unwrap_or(own),
                read.field.map(str::to_owned),
                is_about,
                read.field
                    .filter(|field| PARSED_FIELDS.contains(field))
                    .map(|_| read.reads.clone()),
            ));
        };
        step.each_checked(&mut |read| note(read, true));
        let is_relayed = step.action.about().source == Source::Request && !step.checks.is_empty();
        step.request
            .each_result_read(&mut |read| note(read, is_relayed));
        let when = step.claim.iter().filter_map(|claim| claim.when.as_ref());
        let identity = step.identity.iter().map(|(_, value)| value);
        for template in when.chain(identity).chain(&step.hint) {
            template.each_result_read(&mut |read| note(read, false));
        }
        // A proof is compared whole with the step before its claim.
        let mut compared = Vec::from_iter((!step.proves.is_empty()).then_some(own));
        step.earlier
            .iter()
            .for_each(|named| named.result.each_step(&mut |index| compared.push(index)));
        for index in compared {
            steps[index].read.parsed = Some(Box::new(Reads::Whole));
        }
        for (index, field, is_checked, parsed) in reads {
            // A check takes the place of a step's default one, so it must be as sure to count.
            let counts = plan.counts_for(&plan.steps[own], &plan.steps[index]);
            let step = &mut plan.steps[index];
            if let Some(parsed) = parsed {
                step.read.parsed.get_or_insert_default().add(&[], &parsed);
            }
            step.read.add(step.action, field.as_deref());
            if is_checked && counts {
                step.checked.add(step.action, field.as_deref());
            }
        }
    }
}
