//! The credentials that a lane meets as it runs: in a request, a reply, traffic, a log or a project.
//!
//! Hiding one that the journal shows elsewhere would guard nothing, and cost the audit a verdict.

use super::planned::Planned;
use crate::journal::redact::Redactor;
use crate::journal::redact::env_files::{self, Reach};
use crate::journal::redact::places::{self, Author, Credential};
use crate::suite::actions::Action;
use crate::suite::plan::Plan;
use serde_json::{Map, Value};
use std::collections::{BTreeSet, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Of one reply's credentials, how many are tried singly to find those that its checks examine.
const MOST_TRIALS: usize = 32;
/// More than a process is allowed to log.
const LONGEST_LOG: u64 = 32 << 20;

pub struct MetCredentials {
    planned: Arc<Planned>,
    /// The expressions that take text apart.
    parsers: Vec<String>,
    nonce: Option<String>,
    work: Option<PathBuf>,
    /// What a check has examined or the plan has worked out, and what is therefore in the journal.
    examined: HashSet<String>,
    searched: BTreeSet<(PathBuf, Reach)>,
}

impl MetCredentials {
    pub fn new(planned: Arc<Planned>, plan: &Plan) -> Self {
        let sources = plan.expressions.iter().map(|(program, _)| &program.source);
        let parses = |source: &&String| source.contains(".split(") || source.contains(".capture(");
        Self {
            planned,
            parsers: sources.filter(parses).cloned().collect(),
            nonce: None,
            work: None,
            examined: HashSet::new(),
            searched: BTreeSet::new(),
        }
    }

    pub fn begin(&mut self, context: &Map<String, Value>) {
        let text = |key| context.get(key).and_then(Value::as_str);
        self.nonce = text("nonce").map(str::to_owned);
        self.work = text("work").map(PathBuf::from);
    }

    /// Those that are neither hidden already, nor the lane's own, nor in the journal anyway.
    pub fn new_among(&self, mut found: Vec<Credential>, redactor: &Redactor) -> Vec<Credential> {
        found.retain(|Credential { value, .. }| {
            let is_own = |own: &str| value.contains(own) || own.contains(value);
            !redactor.knows(value)
                && !self.nonce.as_deref().is_some_and(is_own)
                && !(self.work.as_ref()).is_some_and(|work| is_own(&work.to_string_lossy()))
                && !self.examined.contains(value)
                && !self.planned.spells(value)
        });
        found
    }

    /// The same for what a subject has said. What the suite cuts out of a text by its label, as in
    /// `split('token=')`, is its data, and is hidden if it goes on to use it as a credential.
    pub fn said(&self, found: Vec<Credential>, redactor: &Redactor) -> Vec<Credential> {
        let mut found = self.new_among(found, redactor);
        found.retain(|Credential { label, .. }| {
            let pair = format!("{label}=");
            label.is_empty() || !self.parsers.iter().any(|source| source.contains(&pair))
        });
        found
    }

    /// `planned` gives the request as an audit will work it out.
    pub fn in_request(
        &mut self,
        request: &Value,
        planned: impl FnOnce() -> Option<Value>,
        redactor: &mut Redactor,
    ) {
        let mut found = self.new_among(places::in_value("", request, Author::User), redactor);
        // With a known secret in it, it must stay as the plan pieces it together.
        found.retain(|found| !redactor.finds(found.value.as_bytes()));
        if !found.is_empty() {
            let planned = planned().unwrap_or_default();
            let derived = places::in_value("", &planned, Author::User);
            let derived: HashSet<_> = derived.iter().map(|found| &found.value).collect();
            for found in found {
                if derived.contains(&found.value) {
                    // A subject may say it back, as it is or within JSON.
                    let json = Value::from(&*found.value).to_string();
                    let escaped = json[1..json.len() - 1].to_owned();
                    self.examined.extend([escaped, found.value]);
                } else {
                    redactor.learn_all([&found]);
                }
            }
        }
    }

    /// `passes` says whether the step's checks hold for a reply. What they hold for only as it is,
    /// as by its form, stays.
    pub fn in_reply(
        &mut self,
        reply: &Value,
        passes: impl Fn(&Value) -> bool,
        redactor: &mut Redactor,
    ) {
        let found = self.said(places::in_value("", reply, Author::Subject), redactor);
        let passes_without = |hidden: &[Credential]| {
            let (mut trial, mut reply) = (Redactor::default(), reply.clone());
            trial.learn_all(hidden);
            trial.value(&mut reply);
            passes(&reply)
        };
        if !found.is_empty() && !passes_without(&found) && passes(reply) {
            let examined = found.chunks(1).take(MOST_TRIALS);
            let examined = examined.filter(|one| !passes_without(one)).flatten();
            self.examined.extend(examined.map(|one| one.value.clone()));
        }
        redactor.learn_all(found.iter().filter(|it| !self.examined.contains(&it.value)));
    }

    /// Reads the `.env` files of a folder of the user's that a request copies, or starts a program in.
    pub fn in_project(&mut self, action: Action, request: &Value, redactor: &mut Redactor) {
        let (folder, reach) = match action {
            Action::Copy | Action::Mirror => (&request["from"], Reach::Whole),
            Action::Rebuild => (&request["build"]["project"], Reach::Whole),
            Action::Start => (&request["spec"]["cwd"], Reach::Near),
            _ => (&request["cwd"], Reach::Near),
        };
        let Some(folder) = folder.as_str().map(Path::new) else {
            return;
        };
        let lanes_own = self.work.as_deref().and_then(Path::parent);
        if folder.is_absolute()
            && lanes_own.is_none_or(|own| !folder.starts_with(own))
            && self.searched.insert((folder.to_owned(), reach))
        {
            let found = self.new_among(env_files::around(folder, reach).to_vec(), redactor);
            found.iter().for_each(|found| redactor.guess(found));
        }
    }

    /// Output that no step has read is in no reply.
    pub fn in_logs(&self, folder: &Path, redactor: &mut Redactor) -> std::io::Result<()> {
        for entry in folder.read_dir()?.flatten() {
            let mut log = Vec::new();
            if entry.file_type()?.is_file() {
                let file = std::fs::File::open(entry.path())?;
                file.take(LONGEST_LOG).read_to_end(&mut log)?;
            }
            let found = places::in_text(&String::from_utf8_lossy(&log), Author::Subject);
            redactor.learn_all(&self.said(found, redactor));
        }
        Ok(())
    }
}
