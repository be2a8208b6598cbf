//! Which names of findings a plan can give, so that a misspelt one is refused before the run.

use super::step::Step;
use super::whole::{Phase, Plan};
use crate::suite::actions::explorer::{Explorer, FindingPattern, names_finding};
use crate::suite::actions::with_explorer;
use wildmatch::WildMatch;

impl Step {
    /// The kinds of its findings, and the target that they all lie below. None unless it explores.
    fn findings(&self) -> Option<(impl Iterator<Item = &'static str>, Option<String>)> {
        let request = &self.request;
        with_explorer!(self.action, E => (E::kinds(request).into_iter(), E::root_target(request)))
    }

    /// Whether `--shard` splits its trials.
    pub fn splits(&self) -> bool {
        with_explorer!(self.action, E => E::splits(&self.request)) == Some(true)
    }

    pub fn may_find(&self, pattern: &str) -> bool {
        let both = FindingPattern::parse(pattern).zip(self.findings());
        both.is_some_and(|(pattern, (mut kinds, root))| {
            kinds.any(|kind| pattern.has_kind(kind))
                && root.is_none_or(|root| pattern.may_reach(&root))
        })
    }
}

impl Plan {
    pub fn may_find(&self, pattern: &str) -> bool {
        self.steps.iter().any(|step| step.may_find(pattern))
    }

    /// Whether a pattern of `--only` names the scenario, or a finding that it may give.
    pub fn selects(&self, scenario: &Phase, pattern: &str) -> bool {
        let mut steps = self.steps[scenario.steps.clone()].iter();
        WildMatch::new(pattern).matches(&scenario.name)
            || pattern.contains(':') && steps.any(|step| step.may_find(pattern))
    }

    /// The entries of `waive` that name this finding.
    pub fn waivers_of<'a>(&'a self, finding: &'a str) -> impl Iterator<Item = &'a String> {
        (self.waive.keys()).filter(move |pattern| names_finding(pattern, finding))
    }

    /// Findings that a misspelt name may have meant.
    pub fn findings_like(&self, name: &str) -> Vec<String> {
        let Some(FindingPattern { target, .. }) = FindingPattern::parse(name) else {
            return Vec::new();
        };
        let below = target.find('/').map_or("", |at| &target[at..]);
        let explorers = self.steps.iter().filter_map(Step::findings);
        let names = explorers.flat_map(|(kinds, root)| {
            let target = root.map_or(target.to_owned(), |root| root + below);
            kinds.map(move |kind| format!("{kind}:{target}"))
        });
        names.collect()
    }
}
