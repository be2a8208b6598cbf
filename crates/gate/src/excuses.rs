//! Decides which lanes that did not pass can be excused or set aside, given another run of them that
//! passed.

use crate::bundle::lane::{Facts, Lane, LaneKey, Status};
use crate::bundles::Bundles;
use crate::exception::Signed;
use crate::policy::Excusers;
use crate::requirements::DIRTY;
use ssh_key::Fingerprint;
use std::collections::{HashMap, HashSet};

/// The lanes that passed. Repeats on the same terms are kept once.
pub struct Passes<'a>(HashMap<LaneKey<'a>, Vec<&'a Facts>>);

impl<'a> Passes<'a> {
    pub fn among(lanes: &'a [Lane]) -> Self {
        let (mut passes, mut known) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for facts in lanes.iter().filter_map(Lane::accepted) {
            let begin = &facts.begin;
            let terms = (&facts.planned.suite.sha256, &begin.vars, begin.witnesses);
            if known.insert((
                facts.lane_key(),
                begin.paths().map(|kind| kind.name()),
                &facts.tools,
                terms,
            )) {
                passes.entry(facts.lane_key()).or_default().push(facts);
            }
        }
        Self(passes)
    }

    fn beside(&self, facts: &'a Facts) -> impl Iterator<Item = &'a Facts> {
        self.0.get(&facts.lane_key()).into_iter().flatten().copied()
    }

    /// Whether another run of this lane passed on the very terms on which this one failed.
    pub fn repeat_exactly(&self, facts: &'a Facts) -> bool {
        self.beside(facts).any(|pass| pass.repeats_exactly(facts))
    }
}

/// The lanes by the digest with which an exception names their failure.
pub(super) fn failures(lanes: &[Lane]) -> HashMap<&String, Vec<(usize, &Facts)>> {
    let mut failures = HashMap::<_, Vec<_>>::new();
    for (index, lane) in lanes.iter().enumerate() {
        if let Some(
            facts @ Facts {
                failed_journal: Some(digest),
                ..
            },
        ) = &lane.facts
        {
            failures.entry(digest).or_default().push((index, facts));
        }
    }
    failures
}

/// Why an exception does not count.
#[derive(Debug, thiserror::Error)]
enum Void<'a> {
    #[error("no policy allows exceptions")]
    NotAllowed,
    #[error("it is signed by {key}, which may not make exceptions{}", .why.map(|why| format!(": {why}")).unwrap_or_default())]
    OtherSigner {
        key: Fingerprint,
        why: Option<&'a str>,
    },
    #[error("the policy allows none for this lane")]
    OtherLane,
    #[error("the lane has no pass that counts")]
    NoPass,
}

/// Who excuses the lane's failure.
fn excuser<'a, 'l>(
    signed: &Signed,
    allowed: Option<&'a Excusers>,
    (passes, facts): (&Passes<'l>, &'l Facts),
) -> Result<&'a str, Void<'a>> {
    let allowed = allowed.ok_or(Void::NotAllowed)?;
    let signer = allowed.signers.principals(&signed.key).map_err(|why| {
        let key = signed.key.fingerprint(Default::default());
        Void::OtherSigner { key, why }
    })?;
    match () {
        () if !allowed.covers(facts) => Err(Void::OtherLane),
        () if !passes.repeat_exactly(facts) => Err(Void::NoPass),
        () => Ok(signer),
    }
}

/// Excuses each failure that an allowed exception names. Every other exception gets a warning.
pub fn apply_exceptions(bundles: &mut Bundles, allowed: Option<&Excusers>) {
    let Bundles {
        lanes,
        exceptions,
        warnings,
        ..
    } = bundles;
    if exceptions.is_empty() {
        return;
    }
    let (passes, failures, mut excused) = (Passes::among(lanes), failures(lanes), HashMap::new());
    for signed in exceptions {
        let reason = &signed.exception.reason;
        for &(index, facts) in failures
            .get(&signed.exception.excuses)
            .into_iter()
            .flatten()
        {
            let lane = &lanes[index];
            match excuser(signed, allowed, (&passes, facts)) {
                Ok(signer) => {
                    let failure = lane.reason.as_deref().unwrap_or_default();
                    let reason =
                        format!("{signer} made an exception: {reason} (the failure: {failure})");
                    excused.entry(index).or_insert(reason);
                }
                Err(why) => warnings.push(format!(
                    "an exception for {} does not count, since {why}; its reason: {reason}",
                    lane.title()
                )),
            }
        }
    }
    for (index, reason) in excused {
        (lanes[index].status, lanes[index].reason) = (Status::Excused, Some(reason));
    }
}

/// Ignores stored runs that were cancelled or dirty. They cannot be removed as files can, so they would
/// block their commit for good. A damaged lane or a real failure is never ignored.
pub(super) fn set_aside(lanes: &mut [Lane]) {
    let (passes, mut aside) = (Passes::among(lanes), Vec::new());
    for (index, lane) in lanes.iter().enumerate() {
        let Some(facts) = lane.facts.as_ref().filter(|_| lane.is_stored) else {
            continue;
        };
        let cause = match lane.status {
            Status::Invalid => continue,
            _ if lane.is_stored_and_dirty() => DIRTY,
            Status::Error | Status::Interrupted | Status::Refused
                if passes.beside(facts).any(|pass| pass.repeats(facts)) =>
            {
                "another run of it passed"
            }
            _ => continue,
        };
        let own = lane.reason.as_deref().unwrap_or_default();
        aside.push((index, format!("{cause} ({}: {own})", lane.status.name())));
    }
    for (index, reason) in aside {
        (lanes[index].status, lanes[index].reason) = (Status::SetAside, Some(reason));
    }
}
