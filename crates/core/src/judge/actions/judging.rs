//! What the judge must know of every action.

use crate::journal::Anomaly;
use crate::journal::json::{parse, read};
use crate::journal::numbers::Precision;
use crate::judge::causes::Departure;
use crate::judge::checks::Checker;
use crate::judge::domains::Domains;
use crate::judge::failure::Failure;
use crate::judge::stored_results;
use crate::suite::actions::Definition;
use crate::suite::error::Problem;
use crate::suite::plan::{Plan, Step};
use crate::suite::rules::{Rule, UNREAD_JSON};
use crate::suite::template::{Scope, Template};
use serde_json::Value;

pub trait Judging: Definition {
    /// What is refused in a plan that has this action.
    const LINTS: &'static [Lint] = &[];

    /// False for an action that only looks at the journal, whose request reaches no program or file.
    const ACTS: bool = true;

    /// The `result` that checks and later steps see. By default it is the reply.
    fn result(seen: Seen<'_>, _: Self::Reply, _: &Domains) -> Result<Value, Departure> {
        Ok(seen.as_stored())
    }

    /// Counts an attempt, whether or not it got a reply.
    fn count(_request: &Value, _domains: &mut Domains) {}

    /// Takes in what a reply means for the lane beyond its own step. It comes before `result`.
    fn remember(
        _seen: Seen<'_>,
        _reply: &Self::Reply,
        _effects: &mut Effects<'_>,
    ) -> Result<(), Departure> {
        Ok(())
    }

    /// The checks that the action makes by itself, before the step's own.
    fn verify(_seen: Seen<'_>, _result: &Value, _domains: &Domains) -> Result<(), Failure> {
        Ok(())
    }

    /// A rule that the result breaks. It is asked only of an attempt that passes or may be repeated.
    fn rule_broken_despite_checks(_seen: Seen<'_>, _result: &Value, _os: &str) -> Option<Anomaly> {
        None
    }

    /// Whether `verify` checks anything in this step, so that it needs no `expect` or `assert`.
    fn checks_itself(_step: &Step) -> bool {
        false
    }

    /// False for a request that has no answer, which leaves the default checks nothing to read.
    fn awaits_answer(_request: &Template) -> bool {
        true
    }

    /// The files that a result lists, each with its digest, so that a mismatch can name them.
    fn listing(_result: &Value) -> Option<&Value> {
        None
    }

    /// Text from the result that helps to explain any failure of its step.
    fn explanation(_result: &Value) -> Option<String> {
        None
    }

    /// For an action whose claim says what its proof must find.
    const PROOF_CHECK: Option<ProofCheck> = None;
}

/// Takes the claiming step, the proof's attempt, and that attempt's result.
pub type ProofCheck = for<'a> fn(&'a Step, Seen<'a>, &Value) -> Result<(), Failure>;

/// Refuses a plan that could pass without showing anything.
pub struct Lint {
    pub rule: Rule,
    pub check: fn(&Plan) -> Result<(), Problem>,
}

/// One attempt that got a reply.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    pub plan: &'a Plan,
    pub step: &'a Step,
    pub scope: &'a Scope,
    pub request: &'a Value,
    /// As it is stored. [`Judging`] gets it as its own type too.
    pub reply: &'a Value,
}

pub struct Effects<'a> {
    pub domains: &'a mut Domains,
    /// The rules that the reply breaks. The core drops those that the lane's edition lacks.
    pub anomalies: Vec<Anomaly>,
    /// The service that the step ended, whose identity may now change.
    pub stopped: Option<String>,
    /// That change does not count as a restart.
    pub forget: bool,
}

impl<'a> Seen<'a> {
    pub fn request<A: Definition>(self) -> Result<A::Request, Departure> {
        Ok(read(self.request)?)
    }

    /// For `verify`, which comes after `result` has taken the typed reply.
    pub fn reply<A: Definition>(self) -> Result<A::Reply, Departure> {
        Ok(read(self.reply)?)
    }

    pub fn precision(self) -> Precision {
        self.plan.rules.precision()
    }

    pub fn checker(self, result: &'a Value) -> Checker<'a> {
        Checker {
            scope: self.scope,
            request: self.request,
            result,
            rules: self.plan.rules,
        }
    }

    /// The result of the step that the request names, such as a `wire` step's `since`.
    pub fn earlier_result(self) -> Option<std::borrow::Cow<'a, Value>> {
        let earlier = self.step.earlier.as_ref()?;
        earlier.result.render(self.scope, None).ok()
    }

    /// The reply as the result. It keeps the stored order of keys, on which the digest of a large
    /// result depends.
    pub fn as_stored(self) -> Value {
        self.reply.clone()
    }

    /// The JSON that a text holds, for `json` or `data`. Of a long text, only what is read.
    pub fn json_of(self, text: &str) -> Option<Value> {
        match text.len() > stored_results::LARGEST && self.plan.rules.has(UNREAD_JSON) {
            true => (self.step.read.of_parsed()?.parse(text, self.precision())).ok(),
            false => parse(text, self.precision()).ok(),
        }
    }

    /// The reply as the result, with `json` if the text is JSON.
    pub fn with_json(self, text: Option<&str>) -> Value {
        let mut result = self.as_stored();
        if let Some(fields) = result.as_object_mut() {
            fields.shift_remove("json");
            let json = text.and_then(|text| self.json_of(text));
            fields.extend(json.map(|json| ("json".to_owned(), json)));
        }
        result
    }
}
