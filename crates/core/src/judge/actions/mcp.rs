//! How an `mcp` step is judged. `judge::mcp` has the protocol's rules.

use super::judging::{Effects, Judging, Seen};
use crate::journal::Fault;
use crate::journal::json::{parse, read, stringify};
use crate::journal::replies::mcp::Observed;
use crate::judge::causes::Departure;
use crate::judge::domains::Domains;
use crate::judge::failure::Failure;
use crate::judge::mcp::{self, McpResult};
use crate::judge::surface::{Change, Surface};
use crate::suite::actions::mcp::{McpAction, Revision, Verb};
use crate::suite::rules;
use crate::suite::template::Template;
use serde_json::{Value, json};

impl Judging for McpAction {
    fn result(seen: Seen<'_>, reply: Observed, _: &Domains) -> Result<Value, Departure> {
        // A tool's call is the most common step, and needs nothing from its request.
        let request = reply.tool.is_none().then(|| seen.request::<Self>());
        let verb = request.transpose()?.map(|request| request.verb);
        // What `wait` and `listen` give is a notification's parameters, which no tool sent.
        let is_notified = matches!(verb, Some(Verb::Wait(_) | Verb::Listen(_)));
        let any_tool_result = seen.plan.rules.has(rules::ANY_TOOL_RESULT) && !is_notified;
        // What the suite reads of `data` is known for the list of `calls`, not for one of them.
        let is_several = reply.calls.is_some();
        let changes = changes(seen, &reply);
        let cases = with_validity(&reply, seen);
        let mut result = McpResult::of(reply, any_tool_result, &|text| match is_several {
            true => parse(text, seen.precision()).ok(),
            false => seen.json_of(text),
        });
        if let Some(Verb::Calls { allow_errors, .. }) = verb
            && allow_errors
        {
            (result.error, result.is_error) = (Value::Null, false.into());
        }
        result.data = cases.or(result.data);
        let mut result = Value::from(result);
        if let Some(changes) = changes {
            result["changes"] = json!(changes);
        }
        Ok(result)
    }

    fn count(request: &Value, domains: &mut Domains) {
        let calls = request["calls"].as_array().into_iter().flatten();
        for tool in calls.chain([request]).filter_map(|one| one.get("tool")) {
            let tool = stringify(tool).into_owned();
            *domains.mcp.tool_calls.entry(tool).or_default() += 1;
        }
    }

    fn remember(
        seen: Seen<'_>,
        reply: &Observed,
        effects: &mut Effects<'_>,
    ) -> Result<(), Departure> {
        let request = seen.request::<Self>()?;
        effects.anomalies = effects.domains.mcp.step(&request, reply, seen.plan);
        effects.domains.baselines.add(reply.baseline.as_ref());
        let changes = changes(seen, reply).unwrap_or_default();
        let anomalies = mcp::baseline::anomalies(&changes).into_iter();
        (effects.anomalies).extend(anomalies.map(|anomaly| anomaly.at(&request.service)));
        Ok(())
    }

    fn verify(seen: Seen<'_>, _: &Value, _: &Domains) -> Result<(), Failure> {
        let (file, baseline) = (&seen.request["baseline"], &seen.reply["baseline"]);
        match file.as_str().map(|file| (file, read::<Surface>(baseline))) {
            Some((file, Err(cause))) => Err(Fault::invalid(format!(
                "{file} is not from `proofmark surface`: {cause}"
            ))
            .into()),
            Some((file, Ok(Surface { tools: None, .. }))) => {
                Err(Fault::invalid(format!("{file} has no `tools`")).into())
            }
            _ => Ok(()),
        }
    }

    fn awaits_answer(request: &Template) -> bool {
        let is = |key, value| request.known_text(key).is_some_and(|known| known == value);
        !(is("close", "true")
            || is("reply", "false")
            || is("allowErrors", "true")
            || is("login", "start"))
    }
}

/// None without a baseline. Also for a bad one or a refused list, which fail the step anyway.
fn changes(seen: Seen<'_>, reply: &Observed) -> Option<Vec<Change>> {
    let baseline = reply
        .baseline
        .as_ref()
        .filter(|_| reply.refusal().is_none())?;
    let surface = Surface::of(reply)?.with_lane_values_masked(&seen.scope.context);
    Some(surface.changes_since(&read(baseline).ok()?))
}

/// None if the schema is unusable, which a rule has said.
fn with_validity(reply: &Observed, seen: Seen<'_>) -> Option<Value> {
    let cases = reply.cases.as_ref()?;
    let revision = Revision::parse(reply.revision.as_deref()?)?;
    let schema = crate::judge::schemas::compile(&cases.schema, revision, seen.plan.rules).ok()?;
    let row = |args| json!({ "args": args, "valid": schema.is_valid(args) });
    Some(cases.args.iter().map(row).collect())
}
