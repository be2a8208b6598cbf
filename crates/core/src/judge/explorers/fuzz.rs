//! The checker of `fuzz`. It decides which arguments were valid, and what each call shows.

#[cfg(test)]
mod tests;

use super::checker::{Checking, Conclusion, Finding, HistoryChecker, Observation};
use crate::evidence::{UnitCoverage, Untried};
use crate::journal::history::FuzzRecord;
use crate::journal::json::read;
use crate::journal::redact::MARK;
use crate::journal::{Anomaly, FaultKind, excerpt};
use crate::judge::causes::{BrokenRule, Departure};
use crate::judge::failure::Cause;
use crate::judge::schemas::compile;
use crate::judge::schemas::validator::Validator;
use crate::suite::actions::Action;
use crate::suite::actions::fuzz::{ACCEPTS_INVALID, CRASH, Fuzz, FuzzAction, HANG};
use crate::suite::actions::mcp::Revision;
use crate::suite::rules::{self, Rule, Rulebook};
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

/// A reply that breaks one of these may be dropped, so that its call only seems to hang.
const LOSES_THE_REPLY: [Rule; 4] = [
    rules::INVALID_UTF8,
    rules::INVALID_MESSAGE,
    rules::OVERSIZED_MESSAGE,
    rules::UNKNOWN_ID,
];

impl Checking for FuzzAction {
    fn checker(request: Fuzz, rules: Rulebook) -> Box<dyn HistoryChecker> {
        Box::new(FuzzChecker {
            request,
            rules,
            schema: None,
            cases: Vec::new(),
            more: 0,
            next: None,
            calls: Vec::new(),
            first_since_start: 0,
            unverifiable: 0,
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("by the input schema: {0}")]
struct AcceptsInvalid(String);

impl Cause for AcceptsInvalid {
    fn code(&self) -> &str {
        "accepts-invalid"
    }
}

struct FuzzChecker {
    request: Fuzz,
    rules: Rulebook,
    schema: Option<InputSchema>,
    cases: Vec<Case>,
    /// How many cases the generator left out for the budget.
    more: u64,
    /// The case that the next call belongs to.
    next: Option<usize>,
    calls: Vec<Call>,
    /// The first of the calls since the server's latest start.
    first_since_start: usize,
    unverifiable: u64,
}

/// As the server first listed it.
struct InputSchema {
    json: Value,
    revision: Revision,
    /// None if it is unusable, which a rule has said.
    validator: Option<Arc<Validator>>,
}

struct Case {
    args: Value,
    target: String,
    is_tried: bool,
}

struct Call {
    case: usize,
    args: Value,
    first_since_start: usize,
    is_invalid: bool,
    has_succeeded: bool,
    /// What it shows, by the kind of finding.
    shown: BTreeMap<String, Box<dyn Cause>>,
}

fn is_redacted(value: &Value) -> bool {
    value.to_string().contains(MARK)
}

impl Call {
    /// The kinds of its findings, one for each cause.
    fn kinds(&self) -> impl Iterator<Item = &String> {
        let was_lost = (LOSES_THE_REPLY.iter()).any(|rule| self.shown.contains_key(rule.name));
        (self.shown.keys()).filter(move |kind| !(was_lost && *kind == HANG))
    }

    fn take_rules(&mut self, broken: &mut Vec<Anomaly>) {
        for anomaly in broken.drain(..) {
            let kind = match anomaly.rule == rules::SERVICE_EXIT.name {
                true => CRASH.to_owned(),
                false => anomaly.rule.clone(),
            };
            let cause = || Box::new(BrokenRule(anomaly)) as _;
            self.shown.entry(kind).or_insert_with(cause);
        }
    }
}

impl HistoryChecker for FuzzChecker {
    fn note(&mut self, record: &Value) -> Result<Vec<String>, Departure> {
        match read(record)? {
            FuzzRecord::Chosen { cases, more } if self.cases.is_empty() => {
                // Repeating one case must not use up the budget.
                let mut distinct = HashSet::new();
                if !(cases.iter()).all(|args| distinct.insert(args) || is_redacted(args)) {
                    return Err(Departure::OtherRequest);
                }
                let case = |args: &Value| Case {
                    args: args.clone(),
                    target: self.request.target(&cases[0], args),
                    is_tried: false,
                };
                (self.cases, self.more) = (cases.iter().map(case).collect(), more);
            }
            FuzzRecord::Trying(case) if case < self.cases.len() => self.next = Some(case),
            _ => return Err(Departure::OtherRequest),
        }
        Ok(Vec::new())
    }

    fn observe(
        &mut self,
        seen: Observation<'_>,
        broken: &mut Vec<Anomaly>,
    ) -> Result<Vec<String>, Departure> {
        let request = seen.request;
        match seen.action {
            _ if request["service"] != *self.request.service => {
                return Err(Departure::OtherRequest);
            }
            Action::Mcp if request["tool"] == *self.request.tool => return self.call(seen, broken),
            Action::Mcp if request["list"] == "tools" => {
                self.schema = (self.schema.take()).or_else(|| self.listed(seen.result.ok()?));
            }
            // The exit of a server may be reported only after the call that it broke.
            Action::Stop => {
                (self.calls.last_mut().into_iter()).for_each(|it| it.take_rules(broken))
            }
            Action::Start => self.first_since_start = self.calls.len(),
            _ => return Err(Departure::OtherRequest),
        }
        Ok(Vec::new())
    }

    fn conclude(mut self: Box<Self>, why_left: &dyn Fn(&str) -> &'static str) -> Conclusion {
        let mut targets = BTreeMap::new();
        for case in &self.cases {
            *targets.entry(case.target.clone()).or_default() |= case.is_tried;
        }
        let shortfall = if !targets.values().any(|is_tried| *is_tried) {
            Some("nothing was tried")
        } else if self.validator().is_none() {
            Some("the tool's input schema is unusable, so no case is known to be invalid")
        } else if !self.calls.iter().any(|call| call.has_succeeded) {
            Some("the tool refuses everything; give the arguments that must be real in `with`")
        } else {
            None
        };
        Conclusion {
            coverage: self.coverage(why_left),
            findings: self.findings(),
            targets,
            shortfall: shortfall.map(str::to_owned),
            unverifiable: self.unverifiable,
            ..Conclusion::default()
        }
    }
}

impl FuzzChecker {
    fn listed(&self, result: &Value) -> Option<InputSchema> {
        let mut tools = result["data"]["tools"].as_array()?.iter();
        let json = tools.find(|tool| tool["name"] == *self.request.tool)?["inputSchema"].clone();
        let revision = Revision::parse(result["revision"].as_str()?)?;
        Some(InputSchema {
            validator: compile(&json, revision, self.rules).ok(),
            json,
            revision,
        })
    }

    fn validator(&self) -> Option<&Validator> {
        self.schema.as_ref()?.validator.as_deref()
    }

    /// What makes the arguments invalid. A placeholder need not fit as its secret did, so an
    /// argument that holds one is not held to its schema.
    fn invalidity(&self, args: &Value) -> Option<String> {
        let fault = self.validator()?.fault(args)?;
        let fields = args.as_object().into_iter().flatten();
        let hidden = Vec::from_iter(fields.filter(|(_, value)| is_redacted(value)));
        let schema = self.schema.as_ref()?;
        if hidden.is_empty() {
            return Some(fault);
        }
        let mut relaxed = schema.json.clone();
        if let Some(Value::Object(properties)) = relaxed.get_mut("properties") {
            properties.extend(hidden.iter().map(|(key, _)| ((*key).clone(), json!({}))));
        }
        match compile(&relaxed, schema.revision, self.rules) {
            Ok(relaxed) => relaxed.fault(args),
            Err(_) => Some(fault),
        }
    }

    fn call(
        &mut self,
        seen: Observation<'_>,
        broken: &mut Vec<Anomaly>,
    ) -> Result<Vec<String>, Departure> {
        let (case, args) = (self.next.take(), &seen.request["args"]);
        let case = case.ok_or(Departure::OtherRequest)?;
        let invalidity = self.invalidity(args);
        let mut call = Call {
            case,
            args: args.clone(),
            first_since_start: self.first_since_start,
            is_invalid: invalidity.is_some(),
            has_succeeded: (seen.result)
                .is_ok_and(|result| result["isError"] == false && result["error"].is_null()),
            shown: BTreeMap::new(),
        };
        call.args.sort_all_objects();
        call.take_rules(broken);
        let own: Option<(&str, Box<dyn Cause>)> = match (seen.result, invalidity) {
            (Err(fault), _) => match fault.kind {
                FaultKind::Broke | FaultKind::Unreachable => Some((CRASH, Box::new(fault.clone()))),
                FaultKind::TimedOut => Some((HANG, Box::new(fault.clone()))),
                // It was never sent.
                FaultKind::CouldNotRun | FaultKind::Invalid if call.shown.is_empty() => {
                    return Ok(Vec::new());
                }
                FaultKind::CouldNotRun | FaultKind::Invalid => None,
            },
            (Ok(_), Some(why)) if call.has_succeeded => {
                Some((ACCEPTS_INVALID, Box::new(AcceptsInvalid(why))))
            }
            (Ok(_), _) => None,
        };
        if let Some((kind, cause)) = own {
            call.shown.entry(kind.to_owned()).or_insert(cause);
        }
        let looks_invalid = || self.validator().is_some_and(|it| !it.is_valid(args));
        self.unverifiable += u64::from(call.has_succeeded && !call.is_invalid && looks_invalid());
        // A secret may have been learnt since the case was chosen.
        self.cases[case].is_tried |= self.cases[case].args == *args || is_redacted(args);
        let kinds = call.shown.keys().cloned().collect();
        self.calls.push(call);
        Ok(kinds)
    }

    /// One for each kind and target, with the shortest calls that show it.
    fn findings(&mut self) -> Vec<Finding> {
        let survived = (self.calls.iter()).filter(|call| !call.shown.contains_key(CRASH));
        let survived: HashSet<&Value> = survived.map(|call| &call.args).collect();
        let plainest = self.calls.first().filter(|call| call.case == 0);
        let mut shortest = BTreeMap::new();
        for (last, call) in self.calls.iter().enumerate() {
            for kind in call.kinds() {
                // If the same arguments did no harm at another time, the earlier calls did.
                let needs_earlier = kind == CRASH && survived.contains(&call.args);
                let first = match needs_earlier {
                    true => call.first_since_start,
                    false => last,
                };
                // What the plainest arguments show too is no fault of one argument.
                let target = match needs_earlier
                    || plainest.is_some_and(|it| it.kinds().any(|own| own == kind))
                {
                    true => &self.request.tool,
                    false => &self.cases[call.case].target,
                };
                let size = (last - first, call.args.to_string().len());
                let found = (size, last, first, kind.clone());
                let known = shortest.entry(format!("{kind}:{target}"));
                let known = known.or_insert_with(|| found.clone());
                *known = found.min(known.clone());
            }
        }
        let mut shortest = Vec::from_iter(shortest);
        shortest.sort_by_key(|(_, (_, last, ..))| *last);
        let findings = (shortest.into_iter()).filter_map(|(name, (_, last, first, kind))| {
            Some(Finding {
                name,
                summary: summary(&kind, &self.request.tool, &self.calls[first..=last]),
                reproduction: reproduction(&self.request, &self.calls[first..=last]),
                cause: self.calls[last].shown.remove(&kind)?,
                only_warns: false,
                graph: Vec::new(),
            })
        });
        findings.collect()
    }

    /// The arguments are read from the schema, so that a generator cannot overlook one.
    fn coverage(&self, why_left: &dyn Fn(&str) -> &'static str) -> Vec<UnitCoverage> {
        let Some(plainest) = self.cases.first() else {
            return Vec::new();
        };
        let hung = (self.calls.iter()).filter(|call| call.shown.contains_key(HANG));
        let hung = HashSet::<_>::from_iter(hung.map(|call| &self.cases[call.case].target));
        let is_full = self.cases.len() >= self.request.most_cases();
        let why_not_tried =
            |target: &String| match hung.contains(target) || hung.contains(&plainest.target) {
                true => HANG,
                false => why_left(target),
            };
        let why_not_chosen = |target: &str| match is_full {
            true => Untried::BUDGET,
            false => why_left(target),
        };

        let mut cases = UnitCoverage::new("case");
        for case in &self.cases {
            match case.is_tried {
                true => cases.tried += 1,
                false => cases.leave(why_not_tried(&case.target), 1, None),
            }
        }
        cases.leave(why_not_chosen(&plainest.target), self.more, None);

        let mut arguments = UnitCoverage::new("argument");
        let properties = self.schema.as_ref().map(|it| &it.json["properties"]);
        for (name, _) in properties.and_then(Value::as_object).into_iter().flatten() {
            let changes_it = |case: &&Case| case.args.get(name) != plainest.args.get(name);
            let mut own = self.cases.iter().filter(changes_it);
            let reason = match own.clone().next() {
                _ if self.request.with.contains_key(name) => "fixed",
                Some(_) if own.any(|case| case.is_tried) => {
                    arguments.tried += 1;
                    continue;
                }
                Some(case) => why_not_tried(&case.target),
                None => why_not_chosen(&format!("{}/{name}", plainest.target)),
            };
            arguments.leave(reason, 1, Some(name));
        }
        vec![cases, arguments]
    }
}

fn summary(kind: &str, tool: &str, calls: &[Call]) -> String {
    let what = match calls {
        [call] => excerpt(&call.args.to_string(), 120),
        _ => format!("{} calls in a row", calls.len()),
    };
    match kind {
        CRASH => format!("the server died or broke off when `{tool}` got {what}"),
        HANG => format!("`{tool}` did not answer {what} in time"),
        ACCEPTS_INVALID => format!("`{tool}` accepted {what}, which its input schema forbids"),
        rule => format!("the server broke the rule `{rule}` when `{tool}` got {what}"),
    }
}

/// A step to paste into the suite.
fn reproduction(request: &Fuzz, calls: &[Call]) -> String {
    let (service, tool) = (json!(request.service), json!(request.tool));
    let one = |call: &Call| format!("tool: {tool}, args: {}", call.args);
    match calls {
        [call] if call.is_invalid => format!(
            "  - mcp: {{ service: {service}, {} }}\n    assert: result.isError || result.error != null",
            one(call)
        ),
        [call] => format!("  - mcp: {{ service: {service}, {} }}", one(call)),
        _ => {
            let each = Vec::from_iter(calls.iter().map(|call| format!("{{ {} }}", one(call))));
            format!(
                "  - mcp: {{ service: {service}, allowErrors: true, calls: [{}] }}\n    assert: size(result.data) == {}",
                each.join(", "),
                calls.len()
            )
        }
    }
}
