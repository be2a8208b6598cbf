//! How an `mcp` step is judged. `judge::mcp` has the protocol's rules.

use super::judging::{Effects, Judging, Lint, Seen};
use crate::journal::json::{parse, stringify};
use crate::journal::replies::mcp::Observed;
use crate::judge::causes::Departure;
use crate::judge::domains::Domains;
use crate::judge::mcp;
use crate::suite::actions::mcp::McpAction;
use crate::suite::rules;
use crate::suite::template::Template;
use serde_json::Value;

impl Judging for McpAction {
    const LINTS: &'static [Lint] = &[];

    fn result(seen: Seen<'_>, reply: Observed, _: &Domains) -> Result<Value, Departure> {
        // What `wait` and `listen` give is a notification's parameters, which no tool sent.
        let is_notified = ["wait", "listen"]
            .iter()
            .any(|key| seen.request.get(key).is_some());
        let may_be_a_tools = seen.plan.rules.has(rules::ANY_TOOL_RESULT) && !is_notified;
        // What the suite reads of `data` is known for the list of `calls`, not for one of them.
        let is_several = reply.calls.is_some();
        let mut result = mcp::result(reply, may_be_a_tools, &|text| match is_several {
            true => parse(text, seen.precision()).ok(),
            false => seen.json_of(text),
        });
        if is_several && seen.request["allowErrors"] == true {
            (result["error"], result["isError"]) = (Value::Null, false.into());
        }
        Ok(result)
    }

    fn count(request: &Value, domains: &mut Domains) {
        let calls = request["calls"].as_array().into_iter().flatten();
        for tool in calls.chain([request]).filter_map(|one| one.get("tool")) {
            *domains
                .mcp
                .tool_calls
                .entry(stringify(tool).into_owned())
                .or_default() += 1;
        }
    }

    fn remember(
        seen: Seen<'_>,
        reply: &Observed,
        effects: &mut Effects<'_>,
    ) -> Result<(), Departure> {
        let request = seen.request::<Self>()?;
        effects.anomalies = effects.domains.mcp.step(&request, reply, seen.plan);
        Ok(())
    }

    fn awaits_answer(request: &Template) -> bool {
        let is = |key, value| request.known_text(key).is_some_and(|known| known == value);
        !(is("close", "true")
            || is("reply", "false")
            || is("allowErrors", "true")
            || is("login", "start"))
    }
}
