//! Holds one lane's files against what its journal gives when it is judged again.

use super::folder::{self, Flaw, Folder, is_inside};
use super::lane::{Facts, Lane, Status};
use super::replay::{Replayed, Replayer};
use super::{
    EVALUATION, EVIDENCE, Evaluation, Evidence, SIGNATURE, WITNESSES, WitnessOutcome, differences,
    signers,
};
use crate::journal::{Begin, excerpt, sha256_hex};
use crate::judge::{LaneStatus, Verdict};
use crate::suite::plan::Witness;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

impl Lane {
    pub(super) fn audit(dir: &Path, replayer: &mut Replayer) -> Self {
        let mut facts = None;
        let outcome =
            Folder::list(dir).and_then(|folder| Audit { folder, replayer }.run(&mut facts));
        let (status, reason) =
            outcome.unwrap_or_else(|flaw| (Status::Invalid, Some(flaw.to_string())));
        Self {
            dir: dir.to_owned(),
            status,
            reason,
            facts,
        }
    }
}

struct Audit<'a> {
    folder: Folder,
    replayer: &'a mut Replayer,
}

type Standing = (Status, Option<String>);

fn unsupported<T>(message: impl Into<String>) -> Result<T, Flaw> {
    Err(Flaw::Unsupported(message.into()))
}

impl Audit<'_> {
    fn run(&mut self, facts: &mut Option<Facts>) -> Result<Standing, Flaw> {
        let seal = self.folder.has(EVIDENCE).then(|| self.seal()).transpose();
        let stored = match &seal {
            Ok(None) if self.folder.has(EVALUATION) => {
                Some(folder::parse(EVALUATION, &self.folder.bytes(EVALUATION)?))
            }
            _ => None,
        };
        // Even a damaged lane is judged if it can be, so that reports can say which lane it is.
        let replayed = self.replayer.replay(&mut self.folder, "");
        *facts = replayed.as_ref().ok().map(Facts::of);
        let (seal, stored, replayed) = (seal?, stored.transpose()?, replayed?);
        let facts = facts.get_or_insert_with(|| Facts::of(&replayed));
        if let Some(witness) = &replayed.begin.witness {
            return unsupported(format!(
                "this is the run of the witness `{witness}`, not a lane"
            ));
        }
        match seal {
            Some(seal) => self
                .sealed(seal, replayed.verdict, facts)
                .map(|()| (Status::Passed, None)),
            None => unsealed(stored, facts),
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

    fn sealed(&mut self, seal: Seal, verdict: Verdict, facts: &mut Facts) -> Result<(), Flaw> {
        let begin = &facts.begin;
        if !begin.only.is_empty() {
            return unsupported("the run was narrowed by --only, which earns no evidence");
        }
        if let Some(lack) = facts.planned.plan.lack() {
            return unsupported(format!("the suite cannot run with these vars: it {lack}"));
        }
        if verdict.status != LaneStatus::Passed {
            let reason = verdict.reason.unwrap_or_default();
            return unsupported(format!(
                "the journal does not support the evidence: {reason}"
            ));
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
        let outcomes = witnesses.iter().map(|witness| self.witness(witness, facts));
        facts.evaluation.witnesses = outcomes.collect::<Result<_, _>>()?;
        self.same_evaluation(EVALUATION, &facts.evaluation)?;

        let mut derived = Evidence::of(begin, verdict, &facts.evaluation.witnesses);
        derived.files = seal.files;
        same(EVIDENCE, &seal.bytes, &derived, |_| {})?;
        if self.folder.has(SIGNATURE) {
            facts.key = Some(signers::verify(
                &self.folder.bytes(SIGNATURE)?,
                &seal.bytes,
            )?);
        }
        facts.evidence = Some(sha256_hex(&seal.bytes));
        Ok(())
    }

    fn witness(&mut self, witness: &Witness, lane: &Facts) -> Result<WitnessOutcome, Flaw> {
        let (name, within) = (&witness.name, format!("{WITNESSES}/{}/", witness.name));
        let Replayed { begin, verdict, .. } = self.replayer.replay(&mut self.folder, &within)?;
        // All else must be as in the lane's own journal.
        let expected = Begin {
            vars: witness.vars(&lane.begin.vars),
            witness: Some(name.clone()),
            started: begin.started.clone(),
            context: begin.context.clone(),
            ..lane.begin.clone()
        };
        if begin != expected {
            return unsupported(format!(
                "the journal in {within} is not of this lane's witness `{name}`"
            ));
        }
        let outcome = WitnessOutcome::of(witness, &lane.subject, &verdict);
        if outcome.caught_by.is_none() {
            return unsupported(format!(
                "the witness `{name}` was not caught: {}",
                outcome.message
            ));
        }
        let evaluation = Evaluation::of(&begin.suite.name, &begin.lane, &verdict);
        self.same_evaluation(&(within + EVALUATION), &evaluation)
            .map(|()| outcome)
    }

    /// The kept work folder, and the folder that the user named the suite by, are not in the journal.
    fn same_evaluation(&self, name: &str, derived: &Evaluation) -> Result<(), Flaw> {
        same(name, &self.folder.bytes(name)?, derived, |evaluation| {
            if let Some(work) = evaluation.get_mut("work") {
                work.take();
            }
            let places = items(evaluation, "failures").flat_map(|failure| items(failure, "places"));
            for file in places.filter_map(|place| place.get_mut("file")) {
                *file = file
                    .as_str()
                    .and_then(|path| path.rsplit('/').next())
                    .into();
            }
        })
    }
}

struct Seal {
    bytes: Vec<u8>,
    files: BTreeMap<String, String>,
}

fn items<'a>(value: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    value
        .get_mut(key)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
}

/// Requires a stored file to say what was derived, apart from what `level` takes out of both.
fn same(
    name: &str,
    stored: &[u8],
    derived: &impl Serialize,
    level: impl Fn(&mut Value),
) -> Result<(), Flaw> {
    let mut written = Vec::with_capacity(stored.len());
    serde_json::to_writer_pretty(&mut written, derived)
        .map_err(|error| Flaw::unreadable(name, error))?;
    if stored.trim_ascii_end() == written {
        return Ok(());
    }
    let (mut stored, mut derived) = (folder::parse(name, stored)?, folder::parse(name, &written)?);
    level(&mut stored);
    level(&mut derived);
    let show = |value: Option<&Value>| {
        value.map_or("nothing".to_owned(), |value| {
            excerpt(&value.to_string(), 120)
        })
    };
    match differences(&stored, &derived).first() {
        None => Ok(()),
        Some(first) => unsupported(format!(
            "the journal does not support {name}: `{}` is {} there, and the journal gives {}",
            first.path,
            show(first.left),
            show(first.right)
        )),
    }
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
        (LaneStatus::Passed, _) if facts.begin.only.is_empty() => {
            return Err(Flaw::Missing(EVIDENCE.to_owned()));
        }
        (LaneStatus::Passed, _) => {
            return Ok((
                Status::Skipped,
                Some("a run that --only narrows has no evidence".to_owned()),
            ));
        }
        _ => {}
    }
    Ok((derived.status.into(), derived.reason.clone()))
}
