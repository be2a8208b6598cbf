//! The rules for a result that depend on what its session has negotiated.

use serde_json::{Map, Value};

use super::{capabilities, messages, tasks};
use crate::journal::Anomaly;
use crate::suite::actions::mcp::{Listing, Revision};
use crate::suite::rules;

/// The methods whose result may ask for input.
pub const MAY_ASK: [&str; 3] = ["tools/call", "prompts/get", "resources/read"];
/// A client fetches no more pages of one list.
pub const MAX_PAGES: usize = 1000;
/// The extensions whose types of result are known.
const KNOWN: [&str; 2] = [tasks::EXTENSION, capabilities::CLIENT_CREDENTIALS];

pub struct SessionFacts {
    pub revision: Revision,
    /// The capabilities of each side.
    pub server: Value,
    pub client: Value,
}

/// The cursor of the page that follows this result.
pub fn next_cursor(result: &Value, listing: Listing) -> Option<&Value> {
    let cursor = result.get("nextCursor");
    cursor.filter(|cursor| !cursor.is_null() && result[listing.field()].is_array())
}

impl SessionFacts {
    /// Any result, apart from the shape that its method gives it.
    pub fn result(&self, method: &str, params: &Value, result: &Value) -> Vec<Anomaly> {
        if self.revision.has_handshake() {
            return Vec::new();
        }
        let mut found = Vec::from_iter(self.result_type(method, self.client(params), result));
        let misfits = messages::task(self.revision, method, result);
        found.extend(misfits.anomalies(rules::MESSAGE_SHAPE));
        found
    }

    /// A result that is not a step's own.
    pub fn interim(&self, method: &str, params: &Value, result: &Value) -> Vec<Anomaly> {
        let mut found = self.result(method, params, result);
        let misfits = messages::result(self.revision, method, params, result);
        found.extend(misfits.anomalies(rules::MESSAGE_SHAPE));
        let asks = result["resultType"] == "input_required" || result["status"] == "input_required";
        let requests = result["inputRequests"].as_object().filter(|_| asks);
        found.extend(requests.into_iter().flatten().filter_map(|(_, request)| {
            let method = request["method"].as_str()?;
            let name = capabilities::lacking(self.client(params), method, &request["params"])?;
            let detail = format!(
                "the server asks for {method}, but the client did not declare `{name}`; \
                 that is error -32021"
            );
            Some(Anomaly::new(rules::UNDECLARED_CAPABILITY, detail))
        }));
        found
    }

    /// All the replies that the client took for one list.
    pub fn pages(&self, listing: Listing, pages: &[Value]) -> Vec<Anomaly> {
        let (method, mut found) = (listing.method(), Vec::new());
        let results = || pages.iter().filter_map(|page| page.get("result"));
        for result in results() {
            found.extend(match listing {
                // Their shape is the concern of `tool-list`.
                Listing::Tools => self.result(method, &Value::Null, result),
                _ => self.interim(method, &Value::Null, result),
            });
        }
        let mut scopes = results().filter_map(|result| result["cacheScope"].as_str());
        if let Some(first) = scopes.next().filter(|_| !self.revision.has_handshake())
            && let Some(other) = scopes.find(|scope| *scope != first)
        {
            let detail = format!("the pages of {method} are both {first} and {other}");
            found.push(Anomaly::new(rules::CACHING, detail));
        }
        // The client leaves a cursor unused only after a repeated page, or at the limit.
        if let Some(cursor) = (pages.last()).and_then(|page| next_cursor(&page["result"], listing))
        {
            let detail = match pages.len() < MAX_PAGES {
                true => format!("{method} gave the same page again, for cursor {cursor}"),
                false => format!("{method} has not ended after {MAX_PAGES} pages"),
            };
            found.push(Anomaly::new(rules::ENDLESS_PAGES, detail));
        }
        found
    }

    /// The client's capabilities for one request, whose `_meta` may replace the session's.
    fn client<'a>(&'a self, params: &'a Value) -> &'a Value {
        let own = params["_meta"].get("io.modelcontextprotocol/clientCapabilities");
        own.unwrap_or(&self.client)
    }

    fn result_type(&self, method: &str, client: &Value, result: &Value) -> Option<Anomaly> {
        let is_empty = result["inputRequests"]
            .as_object()
            .is_none_or(Map::is_empty)
            && result.get("requestState").is_none();
        let has_others = || {
            let mut names = client["extensions"].as_object().into_iter().flatten();
            names.any(|(name, _)| !KNOWN.contains(&name.as_str()))
        };
        let (rule, problem) = match result["resultType"].as_str()? {
            "complete" => return None,
            "task" if method != "tools/call" => (
                rules::RESULT_TYPE,
                "is a task, which only that of a tool's call may be".to_owned(),
            ),
            "task" if !tasks::is_declared(client) => (
                rules::RESULT_TYPE,
                "is a task, but the request did not declare that extension".to_owned(),
            ),
            "task" if !tasks::is_declared(&self.server) => (
                rules::UNDECLARED_CAPABILITY,
                "is a task, but the server does not declare that extension".to_owned(),
            ),
            "task" => return None,
            "input_required" if !MAY_ASK.contains(&method) => (
                rules::INPUT_REQUIRED,
                "asks for input, which only calls, prompts and reads may".to_owned(),
            ),
            "input_required" if is_empty => (
                rules::INPUT_REQUIRED,
                "asks for input, with neither `inputRequests` nor `requestState`".to_owned(),
            ),
            "input_required" => return None,
            // An extension may add types.
            _ if has_others() => return None,
            other => (
                rules::RESULT_TYPE,
                format!("has the unknown `resultType` {other:?}"),
            ),
        };
        Some(Anomaly::new(
            rule,
            format!("the result of {method} {problem}"),
        ))
    }
}
