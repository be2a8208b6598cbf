//! The lanes without a pass that need not hold a commit back, since a pass of the same lane stands beside them.

use super::bundles::Bundles;
use super::exception::Signed;
use super::lane::{Facts, Lane, Status};
use super::policy::Excusers;
use ssh_key::Fingerprint;

/// Whether another run of this lane passed on the very terms on which this one failed.
pub fn has_passed(lanes: &[Lane], facts: &Facts) -> bool {
    let mut passes = lanes.iter().filter_map(Lane::accepted);
    passes.any(|pass| pass.repeats_exactly(facts))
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
fn excuser<'a>(
    signed: &Signed,
    allowed: Option<&'a Excusers>,
    (lanes, facts): (&[Lane], &Facts),
) -> Result<&'a str, Void<'a>> {
    let allowed = allowed.ok_or(Void::NotAllowed)?;
    let signer = allowed.signers.principals(&signed.key).map_err(|why| {
        let key = signed.key.fingerprint(Default::default());
        Void::OtherSigner { key, why }
    })?;
    match () {
        () if !allowed.covers(facts) => Err(Void::OtherLane),
        () if !has_passed(lanes, facts) => Err(Void::NoPass),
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
    for signed in exceptions {
        let reason = &signed.exception.reason;
        for index in 0..lanes.len() {
            let lane = &lanes[index];
            let Some(facts) = lane.facts.as_ref().filter(|facts| signed.names(facts)) else {
                continue;
            };
            match excuser(signed, allowed, (lanes, facts)) {
                Ok(_) if lane.status != Status::Failed => {}
                Ok(signer) => {
                    let failure = lane.reason.as_deref().unwrap_or_default();
                    let reason =
                        format!("{signer} made an exception: {reason} (the failure: {failure})");
                    (lanes[index].status, lanes[index].reason) = (Status::Excused, Some(reason));
                }
                Err(why) => warnings.push(format!(
                    "an exception for {} does not count, since {why}; its reason: {reason}",
                    lane.title()
                )),
            }
        }
    }
}

/// Nothing can be taken out of the store as it can out of a folder, so a cancelled job or a trial
/// in a dirty tree would hold its commit back for good. Damage, and a failure of the commit, always do.
pub(super) fn set_aside(lanes: &mut [Lane]) {
    for index in 0..lanes.len() {
        let lane = &lanes[index];
        let Some(facts) = lane.facts.as_ref().filter(|_| lane.is_stored) else {
            continue;
        };
        let mut passes = lanes.iter().filter_map(Lane::accepted);
        let cause = match lane.status {
            Status::Invalid => continue,
            _ if facts.is_dirty() => "it ran in a dirty tree, with changed or untracked files",
            Status::Error | Status::Interrupted | Status::Refused
                if passes.any(|pass| pass.repeats(facts)) =>
            {
                "another run of it passed"
            }
            _ => continue,
        };
        let own = lane.reason.as_deref().unwrap_or_default();
        let reason = format!("{cause} ({}: {own})", lane.status.name());
        (lanes[index].status, lanes[index].reason) = (Status::SetAside, Some(reason));
    }
}
