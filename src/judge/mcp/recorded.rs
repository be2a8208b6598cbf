//! What a server says to another client, through a recorder, held to the same shapes.

use std::collections::HashMap;

use serde_json::Value;

use crate::journal::{Anomaly, Direction, Traffic};
use crate::protocol;
use crate::suite::actions::mcp::Revision;
use crate::suite::rules;

/// Nothing is checked until the traffic has named a revision of MCP, so other JSON-RPC passes.
#[derive(Default)]
pub struct Recorded {
    /// By recorder, connection and id.
    open: HashMap<(String, u64, String), (Value, Option<Revision>)>,
    /// Of the latest handshake, by recorder and actor.
    agreed: HashMap<(String, String), Revision>,
}

fn revision(name: &Value) -> Option<Revision> {
    Revision::parse(name.as_str()?)
}

impl Recorded {
    pub fn add(&mut self, traffic: &Traffic) -> Option<Vec<Anomaly>> {
        let message: Value = serde_json::from_str(&traffic.text).ok()?;
        let actor = (traffic.recorder.clone(), traffic.actor.clone());
        let key = |id: &Value| (traffic.recorder.clone(), traffic.connection, id.to_string());
        let agreed = self.agreed.get(&actor).copied();
        let (id, params) = (message.get("id"), &message["params"]);
        let misfits = match (traffic.direction, message["method"].as_str()) {
            (Direction::Request, Some(_)) => {
                let stamped = revision(&params["_meta"]["io.modelcontextprotocol/protocolVersion"]);
                let named = traffic.headers.get("mcp-protocol-version");
                let revision = named.and_then(revision).or(agreed).or(stamped);
                self.open.insert(key(id?), (message, revision));
                return None;
            }
            (Direction::Response, Some(method)) if params.is_object() => match id {
                Some(_) => protocol::request(agreed?, method, params),
                None => protocol::notification(agreed?, method, params),
            },
            (Direction::Response, None) => {
                let (request, named) = self.open.remove(&key(id?))?;
                return self.result(actor, &request, named, message.get("result")?);
            }
            _ => return None,
        };
        Some(misfits.anomalies(rules::MESSAGE_SHAPE))
    }

    fn result(
        &mut self,
        actor: (String, String),
        request: &Value,
        named: Option<Revision>,
        result: &Value,
    ) -> Option<Vec<Anomaly>> {
        let method = request["method"].as_str()?;
        let (revision, rule) = match method {
            "initialize" => {
                let revision = revision(&result["protocolVersion"])?;
                self.agreed.insert(actor, revision);
                (revision, rules::HANDSHAKE)
            }
            // An older server may make anything of the probe.
            "server/discover" => (
                result.get("supportedVersions").and(named)?,
                rules::HANDSHAKE,
            ),
            "tools/list" => (named?, rules::TOOL_LIST),
            "tools/call" => (named?, rules::RESULT_SHAPE),
            _ => (named?, rules::MESSAGE_SHAPE),
        };
        let mut misfits = protocol::result(revision, method, &request["params"], result);
        // What is inside a schema has rules of its own, which a suite may have waived.
        (misfits.all).retain(|misfit| !misfit.place.contains("putSchema/"));
        Some(misfits.anomalies(rule))
    }
}
