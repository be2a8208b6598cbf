//! One script, the provider endpoints that play it, and the log of what was asked.

use hyper::HeaderMap;
use serde_json::{Value, json};

use super::chat::Chat;
use super::conversation::{Format, Offer, Refusal};
use super::gemini::Gemini;
use super::messages::Messages;
use super::player::Player;
use super::responses::Responses;
use crate::journal::gateway::{Decision, Turn};
use crate::journal::json::parse;
use crate::journal::numbers::Precision;

/// The model that discovery lists. Any other name is served too.
const MODEL: &str = "scripted";

/// A request, with its path relative to the session.
pub struct Asked<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    pub headers: &'a HeaderMap,
    pub body: Result<&'a [u8], Refusal>,
}

pub struct Reply {
    pub status: u16,
    pub content_type: &'static str,
    pub body: String,
}

impl Reply {
    pub fn json(status: u16, body: &Value) -> Self {
        Self {
            status,
            content_type: "application/json",
            body: body.to_string(),
        }
    }

    pub fn problem(status: u16, message: &str) -> Self {
        Self::json(status, &json!({"error": {"message": message}}))
    }
}

/// Answers a request with the player's script, and says what it did for the log.
pub fn answer(player: &mut Player, asked: Asked) -> (Reply, Turn) {
    let mut turn = Turn {
        method: asked.method.into(),
        path: asked.path.into(),
        status: 0,
        format: None,
        model: None,
        stream: false,
        offered: Vec::new(),
        returned: None,
        decision: Decision::Side,
        body: None,
    };
    let reply = if let Some(format) = format_of(&asked) {
        turn.format = Some(format.name().into());
        generate(player, &*format, asked, &mut turn).unwrap_or_else(|refusal| {
            let reply = Reply::json(refusal.status, &format.error(&refusal));
            turn.decision = Decision::Refused {
                rule: refusal.rule.into(),
                problem: refusal.problem,
                tool: refusal.tool,
            };
            reply
        })
    } else if let Some(body) = side_answer(&asked) {
        Reply::json(200, &body)
    } else {
        turn.decision = Decision::Unknown;
        Reply::problem(404, "the gateway has no such endpoint")
    };
    turn.status = reply.status;
    (reply, turn)
}

fn generate(
    player: &mut Player,
    format: &dyn Format,
    asked: Asked,
    turn: &mut Turn,
) -> Result<Reply, Refusal> {
    let credentials = check_headers(format, &asked);
    let body = parse(asked.body?, Precision::Exact)
        .map_err(|error| Refusal::new("json", format!("the body is not JSON: {error}")))?;
    let answer = credentials.and_then(|()| {
        let talk = format.read(&body)?;
        (turn.model, turn.stream) = (Some(talk.model.clone()), talk.stream);
        turn.offered = talk.tools.iter().map(Offer::full_name).collect();
        player.play(&talk, &body, turn)
    });
    turn.body = Some(body);
    Ok(if !turn.stream {
        Reply::json(200, &format.plain(&answer?))
    } else if format.name() == "gemini" && !has_pair(asked.query, "alt=sse") {
        Reply::json(200, &json!([format.plain(&answer?)]))
    } else {
        Reply {
            status: 200,
            content_type: "text/event-stream",
            body: format.stream(&answer?),
        }
    })
}

fn has_pair(query: &str, start: &str) -> bool {
    query.split('&').any(|pair| pair.starts_with(start))
}

/// The part of a Gemini path after `models`.
fn gemini_models(path: &str) -> Option<&str> {
    let roots = ["/v1beta/models", "/v1alpha/models", "/v1/models"];
    roots.iter().find_map(|root| path.strip_prefix(root))
}

fn format_of(asked: &Asked) -> Option<Box<dyn Format>> {
    match (asked.method, asked.path) {
        ("POST", "/v1/chat/completions") => Some(Box::new(Chat)),
        ("POST", "/v1/responses") => Some(Box::new(Responses)),
        ("POST", "/v1/messages") => Some(Box::new(Messages)),
        ("POST", path) => {
            let (model, verb) = gemini_models(path)?.strip_prefix('/')?.rsplit_once(':')?;
            let stream = match verb {
                "generateContent" => false,
                "streamGenerateContent" => true,
                _ => return None,
            };
            let model = model.to_owned();
            Some(Box::new(Gemini { model, stream }))
        }
        _ => None,
    }
}

/// Any key will do, but as with the real provider there must be one, in that provider's header.
fn check_headers(format: &dyn Format, asked: &Asked) -> Result<(), Refusal> {
    let has = |name: &str| asked.headers.get(name).is_some_and(|it| !it.is_empty());
    let own_key = match format.name() {
        "messages" => has("x-api-key"),
        "gemini" => has("x-goog-api-key") || has_pair(asked.query, "key="),
        _ => false,
    };
    if !own_key && !has("authorization") {
        return Err(Refusal::new("api-key", "the request has no API key").status(401));
    }
    if format.name() == "messages" && !has("anthropic-version") {
        return Err(Refusal::missing(
            "the `anthropic-version` header is required",
        ));
    }
    Ok(())
}

/// Model discovery and token counts.
fn side_answer(asked: &Asked) -> Option<Value> {
    if asked.method == "POST" {
        return match asked.path {
            "/v1/messages/count_tokens" | "/v1/responses/input_tokens" => {
                Some(json!({"input_tokens": 1}))
            }
            path if gemini_models(path)?.ends_with(":countTokens") => {
                Some(json!({"totalTokens": 1}))
            }
            _ => None,
        };
    }
    let rest = gemini_models(asked.path).filter(|_| asked.method == "GET")?;
    let one = rest.strip_prefix('/');
    let id = one.or(rest.is_empty().then_some(MODEL))?;
    let google = !asked.path.starts_with("/v1/") || asked.headers.contains_key("x-goog-api-key");
    let (model, list) = if google {
        let model = json!({
            "name": format!("models/{id}"), "displayName": id, "version": "1",
            "inputTokenLimit": 1_000_000, "outputTokenLimit": 65_536,
            "supportedGenerationMethods": ["generateContent", "countTokens"],
        });
        (model.clone(), json!({"models": [model]}))
    } else if asked.headers.contains_key("anthropic-version") {
        let model = json!({
            "type": "model", "id": id, "display_name": id, "created_at": "1970-01-01T00:00:01Z",
        });
        let list = json!({"data": [model], "has_more": false, "first_id": id, "last_id": id});
        (model, list)
    } else {
        let model = json!({"object": "model", "id": id, "created": 1, "owned_by": "proofmark"});
        (model.clone(), json!({"object": "list", "data": [model]}))
    };
    Some(if one.is_some() { model } else { list })
}
