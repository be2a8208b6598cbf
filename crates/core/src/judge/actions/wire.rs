//! How `wire` and `coverage` are judged.
//!
//! "The actor sent nothing" is also true of an actor that is broken. So such a **silence** needs a
//! **control**: a step with the same `driver`, in which the actor is shown to speak.

use super::judging::{Judging, Lint, Seen};
use crate::journal::json::{WrongShape, parse, read};
use crate::journal::numbers::Precision;
use crate::journal::replies::Done;
use crate::journal::{Direction, Traffic};
use crate::judge::causes::{Departure, OffPlan};
use crate::judge::checks::Checker;
use crate::judge::domains::Domains;
use crate::judge::failure::{Cause, Failure, show};
use crate::suite::actions::Action;
use crate::suite::actions::wire::{Coverage, CoverageAction, Wire, WireAction};
use crate::suite::error::Problem;
use crate::suite::plan::{Plan, Repeat, Step};
use crate::suite::rules::{self, Rulebook};
use crate::suite::template::Scope;
use serde_json::{Value, json};
use std::collections::{BTreeSet, HashSet};

const UNCONTROLLED: &str =
    "this `wire` check holds with no traffic at all, and a silence is valid only with a control";
const HOW: &str = "check for the requests that you expect, or use `silent: true` with a control";

#[derive(Debug, thiserror::Error)]
enum WireFailure {
    #[error("no step gave the endpoint of `{actor}` to anything, so its silence shows nothing")]
    NeverHandedOut { actor: String },
    #[error("`{actor}` was not silent for the driver `{driver}`")]
    NotSilent {
        actor: String,
        driver: String,
        connections: usize,
        requests: usize,
        first: Option<String>,
    },
    #[error("the control for the driver `{driver}` is broken: `{actor}` {lack}")]
    BrokenControl {
        actor: String,
        driver: String,
        lack: &'static str,
    },
    #[error("{UNCONTROLLED}: {HOW}")]
    Uncontrolled,
    #[error("{}", .0.iter().map(Gap::to_string).collect::<Vec<_>>().join("; "))]
    Coverage(Vec<Gap>),
}

#[derive(Debug, thiserror::Error)]
enum Gap {
    #[error("`{0}` is listed but has no driver")]
    Undriven(String),
    #[error("`{0}` is driven but not listed")]
    Unlisted(String),
    #[error("no path is listed")]
    NoPath,
}

impl Cause for WireFailure {
    fn code(&self) -> &str {
        match self {
            Self::NeverHandedOut { .. } => "unused-endpoint",
            Self::NotSilent { .. } => "not-silent",
            Self::BrokenControl { .. } => "broken-control",
            Self::Uncontrolled => rules::UNCONTROLLED_SILENCE.name,
            Self::Coverage(_) => "coverage",
        }
    }

    fn comparison(&self) -> Option<(String, String)> {
        let Self::NotSilent {
            connections,
            requests,
            ..
        } = self
        else {
            return None;
        };
        let actual = format!("{connections} connections and {requests} requests");
        Some(("no connection and no request".to_owned(), actual))
    }

    fn detail(&self) -> Option<String> {
        let Self::NotSilent { first, .. } = self else {
            return None;
        };
        first.as_ref().map(|first| format!("the first: {first}"))
    }

    fn facts(&self) -> Vec<&str> {
        match self {
            Self::NeverHandedOut { actor } => vec![actor],
            Self::NotSilent {
                actor,
                driver,
                first,
                ..
            } => [&**actor, driver]
                .into_iter()
                .chain(first.as_deref())
                .collect(),
            Self::BrokenControl { actor, driver, .. } => vec![actor, driver],
            Self::Uncontrolled | Self::Coverage(_) => Vec::new(),
        }
    }
}

fn is_silence(step: &Step) -> bool {
    step.action == Action::Wire && step.request.known_text("silent").as_deref() == Some("true")
}

fn is_control(step: &Step) -> bool {
    step.action == Action::Wire && step.request.field("control").is_some()
}

/// The recorder and driver of a silence or a control.
fn pairing(step: &Step) -> Option<(String, String)> {
    (step.request.known_text("recorder")).zip(step.request.known_text("driver"))
}

/// Whether a step that is neither a silence nor a control would pass with no traffic.
fn holds_with_no_traffic(step: &Step, scope: &Scope, rules: Rulebook) -> bool {
    let checker = Checker {
        scope,
        request: &Value::Null,
        result: &fields(&[], rules.precision()),
        rules,
    };
    !step.checks.is_empty() && checker.check(&step.checks).is_ok()
}

fn window<'d>(seen: Seen<'_>, request: &Wire, domains: &'d Domains) -> Vec<&'d Traffic> {
    let scenario = seen.plan.phases[seen.step.phase].steps.start;
    let from = (seen.step.earlier.as_ref()).map_or(scenario, |since| since.first);
    (domains.recordings).since(from, &request.recorder, &request.actor)
}

fn going<'t>(direction: Direction, window: &[&'t Traffic]) -> Vec<&'t Traffic> {
    let all = window.iter().copied();
    Vec::from_iter(all.filter(|traffic| traffic.direction == direction))
}

impl Judging for WireAction {
    const LINTS: &'static [Lint] = &[
        Lint {
            rule: rules::SILENCE_AND_CONTROL,
            check: silences_have_controls,
        },
        Lint {
            rule: rules::UNCONTROLLED_SILENCE,
            check: no_silence_in_disguise,
        },
    ];
    const ACTS: bool = false;

    fn result(seen: Seen<'_>, _: Done, domains: &Domains) -> Result<Value, Departure> {
        let window = window(seen, &seen.request::<Self>()?, domains);
        Ok(fields(&window, seen.precision()))
    }

    fn verify(seen: Seen<'_>, result: &Value, domains: &Domains) -> Result<(), Failure> {
        let request = seen.request::<Self>().map_err(OffPlan)?;
        let window = window(seen, &request, domains);
        let of = |direction| going(direction, &window).into_iter();
        let requests = of(Direction::Request).count();
        let actor = request.actor.clone();
        let driver = request.driver.unwrap_or_default().0;
        let failure = if is_silence(seen.step) {
            if !domains.recordings.was_handed_out(&request.recorder, &actor) {
                return Err(WireFailure::NeverHandedOut { actor }.into());
            }
            if of(Direction::Response).count() == window.len() {
                return Ok(());
            }
            let first = of(Direction::Request).next();
            let first = first.map(|first| show(&json!([first.method, first.path, first.text])));
            let connections = of(Direction::Connect).count();
            WireFailure::NotSilent {
                actor,
                driver,
                connections,
                requests,
                first,
            }
        } else if is_control(seen.step) {
            let marker = request.control.unwrap_or_default();
            let lack = if requests == 0 {
                "made no request"
            } else if marker.is_empty() || !holds_text(&result["responses"], &marker) {
                "got no reply with the marker"
            } else if !(seen.earlier_result()).is_some_and(|it| holds_text(&it, &marker)) {
                "did not surface the marker"
            } else {
                return Ok(());
            };
            WireFailure::BrokenControl {
                actor,
                driver,
                lack,
            }
        } else if requests == 0 && holds_with_no_traffic(seen.step, seen.scope, seen.plan.rules) {
            WireFailure::Uncontrolled
        } else {
            return Ok(());
        };
        Err(failure.into())
    }

    fn checks_itself(step: &Step) -> bool {
        is_silence(step) || is_control(step)
    }
}

fn row(traffic: &Traffic, precision: Precision) -> Value {
    let json = parse(&traffic.text, precision).unwrap_or_default();
    let call = json.get("method").filter(|_| json.get("jsonrpc").is_some());
    let is_tool = call.is_some_and(|method| method == "tools/call");
    let of_tool = |key: &str| json["params"].get(key).filter(|_| is_tool);
    json!({
        "connection": traffic.connection,
        "unix_ms": traffic.unix_ms,
        "method": traffic.method,
        "path": traffic.path,
        "status": traffic.status,
        "headers": traffic.headers,
        "text": traffic.text,
        "rpc": call,
        "tool": of_tool("name"),
        "args": of_tool("arguments"),
        "json": json,
    })
}

fn fields(window: &[&Traffic], precision: Precision) -> Value {
    let row = |traffic| row(traffic, precision);
    let of = |direction| going(direction, window).into_iter();
    json!({
        "count": of(Direction::Request).count(),
        "connections": of(Direction::Connect).count(),
        "requests": of(Direction::Request).map(row).collect::<Value>(),
        "responses": of(Direction::Response).map(row).collect::<Value>(),
        "failures": of(Direction::Failed).map(|traffic| traffic.text.as_str()).collect::<Value>(),
    })
}

fn holds_text(value: &Value, text: &str) -> bool {
    match value {
        Value::String(own) => own.contains(text),
        Value::Array(items) => items.iter().any(|item| holds_text(item, text)),
        Value::Object(map) => map.values().any(|item| holds_text(item, text)),
        _ => false,
    }
}

fn silences_have_controls(plan: &Plan) -> Result<(), Problem> {
    // A control in a scenario that may fail counts only for that scenario.
    let serves = |step: &Step| (!plan.phases[step.phase].is_binding()).then_some(step.phase);
    let controls: HashSet<_> = (plan.steps.iter().filter(|step| is_control(step)))
        .filter_map(|step| Some((pairing(step)?, serves(step), step.condition)))
        .collect();
    let has_control = |step: &Step| {
        let is_served = |phase| {
            let is_under =
                |when| pairing(step).is_some_and(|own| controls.contains(&(own, phase, when)));
            is_under(None) || is_under(step.condition)
        };
        is_served(None) || is_served(Some(step.phase))
    };
    for step in plan.steps.iter().filter(|it| WireAction::checks_itself(it)) {
        let (message, help) = match pairing(step) {
            None => (
                "a silence and its control need a `driver`, which pairs them",
                "add `driver: NAME` to both",
            ),
            _ if is_control(step) && (is_silence(step) || step.earlier.is_none()) => (
                "a control needs `since`, and cannot be `silent`",
                "name the step that must surface the marker",
            ),
            _ if is_silence(step) && !matches!(step.repeat, Repeat::Holds(_)) => (
                "a silence needs a window that outlasts the action",
                "add `holds: 1s`",
            ),
            Some(_) if !has_control(step) => (
                "this silence has no control, so a broken driver would pass it too",
                "add a `wire` step with the same `recorder` and `driver`, and `control: MARKER`, in this scenario or one that must pass",
            ),
            Some(_) => continue,
        };
        return Err(step.span.problem(message).help(help));
    }
    Ok(())
}

/// Refuses a check that only silence satisfies, such as `expect: { count: 0 }`.
fn no_silence_in_disguise(plan: &Plan) -> Result<(), Problem> {
    let is_disguised = |step: &&Step| {
        step.action == Action::Wire
            && !WireAction::checks_itself(step)
            && holds_with_no_traffic(step, &Scope::default(), plan.rules)
    };
    match plan.steps.iter().find(is_disguised) {
        Some(step) => Err(step.span.problem(UNCONTROLLED).help(HOW)),
        None => Ok(()),
    }
}

/// The listed pairs, and the drivers that the plan has a silence for, each of which has a control.
fn listed_and_driven(seen: Seen<'_>) -> Result<[BTreeSet<String>; 2], WrongShape> {
    let Coverage { paths } = read(seen.request)?;
    let listed = (paths.iter()).flat_map(|path| {
        (path.applies_to.iter()).map(|integration| format!("{integration}/{}", path.id))
    });
    Ok([listed.collect(), drivers_of(seen.plan.steps.iter())])
}

/// The drivers of the silences among these steps.
fn drivers_of<'p>(steps: impl Iterator<Item = &'p Step>) -> BTreeSet<String> {
    let silences = steps.filter(|step| is_silence(step));
    silences
        .filter_map(|step| step.request.known_text("driver"))
        .collect()
}

impl Judging for CoverageAction {
    const ACTS: bool = false;

    fn result(seen: Seen<'_>, _: Done, _: &Domains) -> Result<Value, Departure> {
        let [listed, driven] = listed_and_driven(seen)?;
        Ok(json!({ "listed": listed, "driven": driven }))
    }

    fn verify(seen: Seen<'_>, _: &Value, _: &Domains) -> Result<(), Failure> {
        let [listed, driven] = listed_and_driven(seen).map_err(|error| OffPlan(error.into()))?;
        // Silences in another scenario count only if that scenario must run and pass.
        let counts = |step: &&Step| {
            seen.plan.counts_for(step, seen.step) || !seen.plan.rules.has(rules::BINDING_COVERAGE)
        };
        let shown = drivers_of(seen.plan.steps.iter().filter(counts));
        let undriven = listed.difference(&shown).cloned().map(Gap::Undriven);
        let unlisted = driven.difference(&listed).cloned().map(Gap::Unlisted);
        let gaps: Vec<Gap> = (undriven.chain(unlisted))
            .chain(listed.is_empty().then_some(Gap::NoPath))
            .collect();
        match gaps.is_empty() {
            true => Ok(()),
            false => Err(WireFailure::Coverage(gaps).into()),
        }
    }

    fn checks_itself(_: &Step) -> bool {
        true
    }
}
