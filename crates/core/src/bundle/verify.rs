//! Compares one lane's files with what its journal gives when it is judged again.

use super::contradiction::Contradiction;
use super::folder::{self, Flaw, Folder, is_inside};
use super::lane::{Facts, Lane, Status};
use super::replay::{Replay, Replayed, Replayer};
use super::unsealed::{self, Remains, Standing};
use super::{Location, derive};
use super::{advisories, agreement, earns_no_evidence, has_summary, signers, witnesses};
use crate::editions;
use crate::evidence::{EVALUATION, EVIDENCE, SIGNATURE, WITNESSES, WitnessOutcome};
use crate::journal::{Begin, Edition, LaneStatus, file, sha256_hex};
use crate::suite::plan::Witness;
use crate::suite::rules::{RESULT_FACTS, STOPPED_LANE};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;

impl Lane {
    pub fn audit(found: &Location, replayer: &mut Replayer) -> Self {
        let mut facts = None;
        let outcome = Folder::list(&found.real)
            .and_then(|folder| LaneAudit { folder, replayer }.run(&found.real, &mut facts));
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

impl LaneAudit<'_> {
    fn run(&mut self, dir: &Path, facts: &mut Option<Facts>) -> Result<Standing, Flaw> {
        if unsealed::never_began(&self.folder) && !has_summary(dir) {
            return Ok((Status::Interrupted, Some("the lane never began".to_owned())));
        }
        let seal = self.folder.has(EVIDENCE).then(|| self.seal()).transpose();
        // Even a damaged lane is judged if it can be, so that reports can say which lane it is.
        let replayed = self
            .replayer
            .replay_what_is_readable(&mut self.folder, Replay::of(None));
        *facts = replayed.as_ref().ok().map(Facts::of);
        let (seal, replayed) = (seal?, replayed?);
        let facts = facts.get_or_insert_with(|| Facts::of(&replayed));
        if let Some(witness) = &replayed.begin.witness {
            return Err(Contradiction::IsAWitness(witness.clone()).into());
        }
        if let Some(seal) = seal {
            self.sealed(seal, replayed.whole()?, facts)?;
            return Ok((Status::Passed, None));
        }
        let read = || folder::parse(EVALUATION, &self.folder.bytes(EVALUATION)?);
        let (ending, has_kills) = (&replayed.ending, !replayed.ending.kills.is_empty());
        let mut remains = Remains {
            damage: ending.unreadable.clone().filter(|_| !ending.is_torn),
            has_end: ending.has_end,
            failed_teardowns: replayed.ending.failed_teardowns,
            kills: replayed.ending.kills,
            evaluation: self.folder.has(EVALUATION).then(read),
            must_be_sealed: has_summary(dir),
            missed_witness: self.missed_witness(facts),
        };
        if !facts.planned.plan.rules.has(STOPPED_LANE) {
            editions::two::stopped_lane(&mut remains);
        }
        let standing = remains.standing(facts)?;
        // Edition 2 took a kill for a failure, so a stored exception may name such a journal.
        if standing.0 == Status::Failed || has_kills {
            facts.failed_journal = Some(self.folder.digest(file::NAME)?.to_owned());
        }
        Ok(standing)
    }

    /// A lane that was killed among its witnesses has no evaluation to say that one was missed.
    fn missed_witness(&mut self, lane: &Facts) -> Option<String> {
        let plan = &lane.planned.plan;
        let were_run = lane.begin.witnesses && lane.evaluation.status == LaneStatus::Passed;
        let mut witnesses = plan.witnesses.iter().filter(|_| were_run);
        witnesses.find_map(|witness| {
            let replay = Replay::of(Some(witness));
            let verdict = self.replayer.replay(&mut self.folder, replay).ok()?.verdict;
            let has_ended = matches!(verdict.status, LaneStatus::Passed | LaneStatus::Failed);
            let reason = witnesses::caught(&self.folder, witness, lane, &verdict)
                .err()
                .filter(|_| has_ended)?;
            let (name, reason) = (witness.name.clone(), reason.to_string());
            Some(Contradiction::MissedWitness { name, reason }.to_string())
        })
    }

    /// Checks that the folder holds exactly the files that the evidence lists.
    fn seal(&mut self) -> Result<Seal, Flaw> {
        #[derive(Deserialize)]
        struct Listed {
            files: BTreeMap<String, String>,
        }
        let bytes = self.folder.bytes(EVIDENCE)?.into_owned();
        let Listed { files } = folder::parse(EVIDENCE, &bytes)?;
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

        let mut derived = derive::evidence(begin, verdict, &facts.evaluation.witnesses);
        derived.files = seal.files;
        if !facts.planned.plan.rules.has(RESULT_FACTS) {
            editions::two::adopt_worded_digests(&mut derived, &seal.bytes, &facts.planned.plan);
        }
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
            facts.advisories = advisories::of(facts, witnesses, &mut self.folder, self.replayer);
        }
        // The evidence also knows of a checkout that changed during the run, and of the baselines.
        (facts.begin.commit, facts.begin.suite) = (derived.commit, derived.suite);
        Ok(())
    }

    fn witness(
        &mut self,
        witness: &Witness,
        lane: &Facts,
    ) -> Result<(WitnessOutcome, Replayed), Flaw> {
        let replay = Replay::of(Some(witness));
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
        let failure =
            witnesses::caught(&self.folder, witness, lane, verdict).map_err(|reason| {
                let (name, reason) = (name.clone(), reason.to_string());
                Contradiction::MissedWitness { name, reason }
            })?;
        let derived = derive::evaluation(&begin.suite.name, &begin.lane, verdict);
        agreement::require(
            &evaluation,
            &self.folder.bytes(&evaluation)?,
            &derived,
            begin.edition,
        )?;
        Ok((derive::witness(witness, Ok(failure)), replayed))
    }
}

struct Seal {
    bytes: Vec<u8>,
    files: BTreeMap<String, String>,
}
