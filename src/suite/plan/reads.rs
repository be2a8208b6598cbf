//! Which results a step's checks read.

use super::step::{Check, Matcher, Pattern, Step};
use crate::suite::actions::Source;
use crate::suite::template::ResultRead;

type Visit<'v> = dyn FnMut(ResultRead<'_>) + 'v;

impl Matcher {
    /// Visits what its expected values are made from.
    fn each_read(&self, mut visit: &mut Visit<'_>) {
        match &self.pattern {
            Pattern::Like(value)
            | Pattern::Exactly(value)
            | Pattern::Contains(value)
            | Pattern::Matches(value)
            | Pattern::Without(value) => value.each_result_read(&mut visit),
            Pattern::LongInteger(_) => {}
            Pattern::Object(fields) => fields.iter().for_each(|(_, inner)| inner.each_read(visit)),
            Pattern::Array(all) | Pattern::All(all) => {
                all.iter().for_each(|inner| inner.each_read(visit))
            }
            Pattern::Some(inner) | Pattern::Every(inner) => inner.each_read(visit),
        }
    }

    /// For a whole `expect`: visits the fields that it is about.
    fn each_field(&self, visit: &mut Visit<'_>) {
        match &self.pattern {
            Pattern::Object(fields) => (fields.iter()).for_each(|(key, _)| {
                visit(ResultRead {
                    step: None,
                    field: Some(key),
                })
            }),
            Pattern::All(all) => all.iter().for_each(|inner| inner.each_field(visit)),
            _ => visit(ResultRead {
                step: None,
                field: None,
            }),
        }
    }
}

impl Step {
    /// Visits each result that its `expect` and `assert` read.
    pub fn each_checked(&self, mut visit: &mut Visit<'_>) {
        for check in &self.checks {
            match check {
                Check::Default(_) => {}
                Check::Expect(matcher) => {
                    matcher.each_field(visit);
                    matcher.each_read(visit);
                }
                Check::Assert(condition, _) => condition.each_result_read(&mut visit),
            }
        }
    }
}

/// Fills in each step's `read`, and adds to `checked` what the planner does not see step by step.
pub(super) fn mark(steps: &mut [Step]) {
    for own in 0..steps.len() {
        let step = &steps[own];
        let mut reads = Vec::new();
        let mut note = |read: ResultRead<'_>, is_a_check: bool| {
            // A check of `steps.stop.exit` is about `exit`; one of all of `steps` is not.
            let is_about = is_a_check && read.step.is_some() == read.field.is_some();
            reads.push((
                read.step.unwrap_or(own),
                read.field.map(str::to_owned),
                is_about,
            ));
        };
        step.each_checked(&mut |read| note(read, true));
        let is_relayed = step.action.about().source == Source::Request && !step.checks.is_empty();
        step.request
            .each_result_read(&mut |read| note(read, is_relayed));
        let when = step.claim.iter().filter_map(|claim| claim.when.as_ref());
        for template in when.chain(step.identity.iter().map(|(_, value)| value)) {
            template.each_result_read(&mut |read| note(read, false));
        }
        for (index, field, is_checked) in reads {
            let step = &mut steps[index];
            step.read.add(step.action, field.as_deref());
            if is_checked {
                step.checked.add(step.action, field.as_deref());
            }
        }
    }
}
