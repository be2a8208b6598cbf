//! Pairs a client's recorded JSON-RPC requests with the server's replies.

use serde_json::Value;

use crate::journal::json::parse;
use crate::journal::numbers::Precision;
use crate::journal::{Direction, Traffic};

/// One JSON-RPC request that the recorder saw, with the server's reply if there was one.
#[derive(Debug, Clone)]
pub struct Rpc {
    pub method: String,
    pub params: Value,
    pub reply: Option<Value>,
    /// The HTTP status, over HTTP.
    pub status: Option<u16>,
}

/// The client's traffic with the server during the step.
#[derive(Debug, Clone, Default)]
pub struct Wire {
    /// Whether the client made any attempt at all, even an empty connection.
    pub contacted: bool,
    pub requests: Vec<Rpc>,
    /// Why the recorder could not reach the server, or lost it.
    pub trouble: Option<String>,
    /// How its numbers were read.
    pub precision: Precision,
}

impl Wire {
    pub fn requests_of(&self, method: &str) -> impl Iterator<Item = &Rpc> {
        (self.requests.iter()).filter(move |rpc| rpc.method == method)
    }
}

pub fn decode(traffic: &[&Traffic], precision: Precision) -> Wire {
    let mut wire = Wire {
        contacted: !traffic.is_empty(),
        precision,
        ..Wire::default()
    };
    // Each request's connection and id. A client can have several sessions, whose ids repeat.
    let mut keys: Vec<(u64, Value)> = Vec::new();
    for row in traffic {
        match row.direction {
            Direction::Connect => {}
            Direction::Failed => wire.trouble = Some(row.text.clone()),
            Direction::Request => {
                for message in messages(&row.text, precision) {
                    // A `tools/call` without an id is still a call that the server may act on.
                    let wanted =
                        |method: &&str| message.get("id").is_some() || *method == "tools/call";
                    if let Some(method) = message["method"].as_str().filter(wanted) {
                        keys.push((row.connection, message["id"].clone()));
                        let params = message["params"].clone();
                        wire.requests.push(Rpc {
                            method: method.into(),
                            params,
                            reply: None,
                            status: None,
                        });
                    }
                }
            }
            Direction::Response => {
                let latest = keys.iter().rposition(|key| key.0 == row.connection);
                if let Some(rpc) = latest.and_then(|at| wire.requests.get_mut(at)) {
                    rpc.status = rpc.status.or(row.status);
                }
                for reply in messages(&row.text, precision) {
                    if reply.get("method").is_some() || reply["id"].is_null() {
                        continue;
                    }
                    let open = wire.requests.iter_mut().zip(&keys);
                    let open =
                        open.filter(|(rpc, (_, id))| rpc.reply.is_none() && *id == reply["id"]);
                    // A resumed HTTP stream brings the reply on another connection.
                    if let Some((rpc, _)) = open.max_by_key(|(_, key)| key.0 == row.connection) {
                        rpc.reply = Some(reply);
                    }
                }
            }
        }
    }
    wire
}

fn messages(text: &str, precision: Precision) -> Vec<Value> {
    match parse(text, precision) {
        Ok(Value::Array(batch)) => batch,
        Ok(message) => vec![message],
        Err(_) => Vec::new(),
    }
}
