//! `isolate: scenario`. Each part of such a lane is judged as if it were alone, so its steps get the
//! same verdicts in the part's own run as in the lane's journal.

use super::actions::SubjectChanged;
use super::causes::Departure;
use super::domains::Domains;
use super::identity::Identity;
use super::state::Judge;
use crate::suite::plan::IsolatedPart;
use std::mem::take;
use std::ops::Range;

#[derive(Default)]
pub(super) struct EarlierParts {
    pub current: Option<usize>,
    /// What the parts before it have shown.
    domains: Domains,
    identity: Identity,
}

impl Judge {
    pub(super) fn part(&self) -> Option<&IsolatedPart> {
        self.plan.parts.get(self.parts.current?)
    }

    /// The phases of the part that is under way, or else all.
    pub fn own_phases(&self) -> Range<usize> {
        self.part()
            .map_or(0..self.phases.len(), |part| part.phases.clone())
    }

    pub fn begin_part(&mut self, part: usize) {
        let next = self
            .plan
            .parts
            .get(part)
            .filter(|_| Some(part) > self.parts.current);
        let Some(first) = next.map(|part| part.phases.start) else {
            return self.reject(Departure::OutOfOrder(self.next_seq.saturating_sub(1)));
        };
        self.end_part();
        (self.parts.current, self.phase) = (Some(part), first);
    }

    fn end_part(&mut self) {
        self.end_open_explorations();
        self.lasting.clear();
        self.parts.identity.absorb(take(&mut self.identity));
        if !self.parts.domains.absorb(take(&mut self.domains)) {
            self.fail(None, SubjectChanged.into());
        }
    }

    /// From now on the judge knows the lane as a whole.
    pub(super) fn join_parts(&mut self) {
        if self.parts.current.is_some() {
            self.end_part();
            EarlierParts {
                current: _,
                domains: self.domains,
                identity: self.identity,
            } = take(&mut self.parts);
        }
    }
}
