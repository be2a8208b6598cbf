//! Holds one lane's files against what its journal gives when it is judged again.

use super::contradiction::Contradiction;
use super::folder::{self, Flaw, Folder, is_inside};
use super::lane::{Facts, Lane, Status};
use super::replay::{Replay, Replayed, Replayer};
use super::search::Location;
use super::{
    EVALUATION, EVIDENCE, Evaluation, Evidence, Failure, SIGNATURE, WITNESSES, WitnessOutcome,
    advisories, agreement, earns_no_evidence, signers,
};
use crate::journal::{Begin, Edition, FailureKind, LaneStatus, file, sha256_hex};
use crate::judge::{self, Missed};
use crate::suite::plan::{Phase, Witness};
use crate::suite::rules::{FAILURE_CODES, Rulebook};
use serde::Deserialize;
use std::collections::BTreeMap;

impl Lane {
    pub(super) fn audit(found: &Location, replayer: &mut Replayer) -> Self {
        let mut facts = None;
        let outcome = Folder::list(&found.real)
            .and_then(|folder| LaneAudit { folder, replayer }.run(&mut facts));
        let (status, reason) =
            outcome.unwrap_or_else(|flaw| (Status::Invalid, Some(flaw.to_string())));
        Self {
            dir: found.shown.clone(),
            files: found.real.clone(),
            is_stored: found.is_stored,
            status,
            reason,
            facts,
        }
    }
}

struct LaneAudit<'a> {
    folder: Folder,
    replayer: &'a mut Replayer,
}

type Standing = (Status, Option<String>);

impl LaneAudit<'_> {
    fn run(&mut self, facts: &mut Option<Facts>) -> Result<Standing, Flaw> {
        let seal = self.folder.has(EVIDENCE).then(|| self.seal()).transpose();
        let stored = match &seal {
            Ok(None) if self.folder.has(EVALUATION) => {
                Some(folder::parse(EVALUATION, &self.folder.bytes(EVALUATION)?))
            }
            _ => None,
        };
        // Even a damaged lane is judged if it can be, so that reports can say which lane it is.
        let replayed = self.replayer.replay(
            &mut self.folder,
            Replay {
                witness: None,
                rules: Rulebook::of,
            },
        );
        *facts = replayed.as_ref().ok().map(Facts::of);
        let (seal, stored, replayed) = (seal?, stored.transpose()?, replayed?);
        let facts = facts.get_or_insert_with(|| Facts::of(&replayed));
        if let Some(witness) = &replayed.begin.witness {
            return Err(Contradiction::IsAWitness(witness.clone()).into());
        }
        match seal {
            Some(seal) => self
                .sealed(seal, replayed, facts)
                .map(|()| (Status::Passed, None)),
            None => {
                let standing = unsealed(stored, facts)?;
                if standing.0 == Status::Failed {
                    facts.failed_journal = Some(self.folder.digest(file::NAME)?.to_owned());
                }
                Ok(standing)
            }
        }
    }

    /// Checks that the folder holds exactly the files that the evidence lists.
    fn seal(&mut self) -> Result<Seal, Flaw> {
        #[derive(Deserialize)]
        struct Listing {
            files: BTreeMap<String, String>,
        }
        let bytes = self.folder.bytes(EVIDENCE)?.into_owned();
        let Listing { files } = folder::parse(EVIDENCE, &bytes)?;
        if let Some(name) = files.keys().find(|name| !is_inside(name)) {
            return Err(Flaw::Escapes(EVIDENCE, name.clone()));
        }
        let is_extra =
            |name: &&str| !files.contains_key(*name) && ![EVIDENCE, SIGNATURE].contains(name);
        if let Some(name) = self.folder.names().find(is_extra) {
            return Err(Flaw::Extra(name.to_owned()));
        }
        for (name, sha256) in &files {
            if self.folder.digest(name)? != sha256 {
                return Err(Flaw::Changed(name.clone()));
            }
        }
        Ok(Seal { bytes, files })
    }

    fn sealed(&mut self, seal: Seal, replayed: Replayed, facts: &mut Facts) -> Result<(), Flaw> {
        let Replayed {
            mut verdict,
            mut unnamed_files,
            ..
        } = replayed;
        let begin = &facts.begin;
        if let Some(run) = earns_no_evidence(begin) {
            return Err(Contradiction::EarnsNoEvidence(run).into());
        }
        if let Some(lack) = facts.planned.plan.lack() {
            return Err(Contradiction::UnusableVars(lack.to_string()).into());
        }
        if verdict.status != LaneStatus::Passed {
            let reason = verdict.reason.unwrap_or_default();
            return Err(Contradiction::NotAPass(reason).into());
        }
        let witnesses = if begin.witnesses {
            facts.planned.plan.witnesses.as_slice()
        } else {
            &[]
        };
        let is_stray = |name: &&String| {
            let within = name
                .strip_prefix(WITNESSES)
                .and_then(|rest| rest.split('/').nth(1));
            within.is_some_and(|within| witnesses.iter().all(|witness| witness.name != within))
        };
        if let Some(name) = seal.files.keys().find(is_stray) {
            return Err(Flaw::Extra(name.clone()));
        }
        for witness in witnesses {
            let (outcome, replayed) = self.witness(witness, facts)?;
            unnamed_files.retain(|name| replayed.unnamed_files.contains(name));
            verdict.checkout_changed |= replayed.verdict.checkout_changed;
            facts.evaluation.witnesses.push(outcome);
        }
        if let Some(name) = unnamed_files.pop_first() {
            return Err(Flaw::Extra(name));
        }
        agreement::require(
            EVALUATION,
            &self.folder.bytes(EVALUATION)?,
            &facts.evaluation,
            begin.edition,
        )?;

        let mut derived = Evidence::of(begin, verdict, &facts.evaluation.witnesses);
        derived.files = seal.files;
        agreement::require(EVIDENCE, &seal.bytes, &derived, begin.edition)?;
        if self.folder.has(SIGNATURE) {
            facts.key = Some(signers::verify(
                &self.folder.bytes(SIGNATURE)?,
                EVIDENCE,
                &seal.bytes,
            )?);
        }
        facts.evidence = Some(sha256_hex(&seal.bytes));
        if begin.edition < Edition::TODAY {
            let (subject, warnings) = (&facts.subject, &facts.evaluation.warnings);
            let lane = advisories::Accepted {
                witnesses,
                subject,
                warnings,
            };
            facts.advisories = advisories::of(&lane, &mut self.folder, self.replayer);
        }
        // A pass does not count for a commit that changed under it. A failure still counts against it.
        facts.begin.commit = derived.commit;
        Ok(())
    }

    fn witness(
        &mut self,
        witness: &Witness,
        lane: &Facts,
    ) -> Result<(WitnessOutcome, Replayed), Flaw> {
        let replay = Replay {
            witness: Some(witness),
            rules: Rulebook::of,
        };
        let replayed = self.replayer.replay(&mut self.folder, replay)?;
        let Replayed { begin, verdict, .. } = &replayed;
        let (name, evaluation) = (&witness.name, replay.path(EVALUATION));
        // All else must be as in the lane's own journal.
        let expected = Begin {
            vars: witness.vars(&lane.begin.vars),
            witness: Some(name.clone()),
            started: begin.started.clone(),
            context: begin.context.clone(),
            ..lane.begin.clone()
        };
        if *begin != expected {
            let (within, name) = (replay.path(""), name.clone());
            return Err(Contradiction::OtherWitness { within, name }.into());
        }
        let failure = match judge::catches(witness, &lane.subject, verdict) {
            Ok(failure) => failure,
            Err(Missed::OtherCause {
                because, failure, ..
            }) if !Rulebook::of(begin.edition).has(FAILURE_CODES)
                && self.once_said(&evaluation, failure, because)? =>
            {
                failure
            }
            Err(reason) => {
                let (name, reason) = (name.clone(), reason.to_string());
                return Err(Contradiction::MissedWitness { name, reason }.into());
            }
        };
        let derived = Evaluation::of(&begin.suite.name, &begin.lane, verdict);
        agreement::require(
            &evaluation,
            &self.folder.bytes(&evaluation)?,
            &derived,
            begin.edition,
        )?;
        Ok((WitnessOutcome::of(witness, Ok(failure)), replayed))
    }

    /// Whether `because` quotes the words that an older release had for this failure. Those are
    /// taken from its evaluation, and count only if they give the facts that the journal gives.
    fn once_said(
        &self,
        evaluation: &str,
        failure: &judge::Failure,
        because: &str,
    ) -> Result<bool, Flaw> {
        let stored: Evaluation = folder::parse(evaluation, &self.folder.bytes(evaluation)?)?;
        let stored = stored
            .failures
            .iter()
            .find(|stored| stored.scenario == failure.scenario);
        Ok(stored.is_some_and(|stored| {
            // As those releases joined the parts, whatever today's does.
            let parts = [
                failure.step.clone(),
                Some(stored.message.clone()),
                stored
                    .expected
                    .as_ref()
                    .map(|text| format!("expected: {text}")),
                stored
                    .actual
                    .as_ref()
                    .map(|text| format!("actual:   {text}")),
                stored.detail.clone(),
            ];
            let said = parts.into_iter().flatten().collect::<Vec<_>>().join("\n");
            said.contains(because) && failure.cause.facts().iter().all(|fact| said.contains(fact))
        }))
    }
}

struct Seal {
    bytes: Vec<u8>,
    files: BTreeMap<String, String>,
}

/// A lane without evidence is never a pass. This finds which other outcome it has.
fn unsealed(stored: Option<Evaluation>, facts: &mut Facts) -> Result<Standing, Flaw> {
    let derived = &mut facts.evaluation;
    match (derived.status, stored) {
        (LaneStatus::Passed | LaneStatus::Skipped, None) => {
            derived.status = LaneStatus::Interrupted;
            derived.reason = Some("the lane did not run to its end".to_owned());
        }
        // A missed witness or a full disk comes after the journal's end.
        (LaneStatus::Passed | LaneStatus::Skipped, Some(stored))
            if !matches!(stored.status, LaneStatus::Passed | LaneStatus::Skipped) =>
        {
            (derived.status, derived.reason, derived.witnesses) =
                (stored.status, stored.reason, stored.witnesses);
        }
        (LaneStatus::Passed, _) => {
            let run = earns_no_evidence(&facts.begin);
            let run = run.ok_or_else(|| Flaw::Missing(EVIDENCE.to_owned()))?;
            return Ok((Status::Skipped, Some(format!("{run} has no evidence"))));
        }
        _ => {}
    }
    // A rerun makes up for an interrupt or an error, so neither may hide a failure that came before
    // it. A teardown that follows an interrupt finds the work half done, and proves nothing.
    let is_real = |failure: &&Failure| {
        let is_its =
            |phase: &Phase| phase.is_teardown() && failure.scenario.as_ref() == Some(&phase.name);
        failure.kind != FailureKind::CouldNotRun && !facts.planned.plan.phases.iter().any(is_its)
    };
    match (derived.status, derived.failures.iter().find(is_real)) {
        (LaneStatus::Interrupted | LaneStatus::Error, Some(failure)) => {
            let (within, ending) = (
                failure.scenario.iter(),
                derived.reason.as_deref().unwrap_or_default(),
            );
            let within = String::from_iter(within.map(|scenario| format!("{scenario}: ")));
            Ok((
                Status::Failed,
                Some(format!("{within}{}; after that, {ending}", failure.message)),
            ))
        }
        _ => Ok((derived.status.into(), derived.reason.clone())),
    }
}
