//! What a server says to another client, through a recorder, held to the same shapes.

use std::collections::{HashMap, HashSet};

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
    /// Those whose server has shown that it speaks a revision with no handshake.
    discovered: HashSet<(String, String)>,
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
        if result.get("resultType").is_some() || result.get("supportedVersions").is_some() {
            self.discovered.insert(actor.clone());
        }
        // A client may only be trying a newer revision, which an older server takes no notice of.
        let named = named.filter(|named| named.has_handshake() || self.discovered.contains(&actor));
        let (revision, rule) = match method {
            "initialize" => {
                let revision = revision(&result["protocolVersion"])?;
                self.agreed.insert(actor, revision);
                (revision, rules::HANDSHAKE)
            }
            // An older server may make anything of the probe.
            "server/discover" if result.get("supportedVersions").is_none() => return None,
            "server/discover" => (named?, rules::HANDSHAKE),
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

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_reply_is_held_to_the_newest_revision_only_once_the_server_has_spoken_it() {
        let mut recorded = Recorded::default();
        let mut exchange = |result: Value| {
            let meta = json!({"io.modelcontextprotocol/protocolVersion": Revision::NEWEST.name()});
            let request = json!({"id": 1, "method": "tools/call", "params": {"_meta": meta}});
            let messages = [
                ("request", request),
                ("response", json!({"id": 1, "result": result})),
            ];
            let found = messages.into_iter().filter_map(|(direction, message)| {
                let traffic = json!({"recorder": "r", "actor": "a", "direction": direction,
                    "connection": 1, "unix_ms": 0, "text": message.to_string()});
                recorded.add(&serde_json::from_value(traffic).unwrap())
            });
            found.flatten().count()
        };
        assert_eq!(exchange(json!({"content": []})), 0);
        assert_eq!(
            exchange(json!({"content": [], "resultType": "complete"})),
            0
        );
        assert_eq!(exchange(json!({"content": []})), 1);
    }
}
