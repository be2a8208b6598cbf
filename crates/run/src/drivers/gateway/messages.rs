//! Anthropic messages.

use serde_json::{Value, json};

use super::conversation::{
    Answer, Conversation, Format, Offer, Refusal, Say, halves, list, typed_event, word,
};
use super::rules::{self, Pairing};
use crate::protocol::providers;

pub struct Messages;

impl Format for Messages {
    fn name(&self) -> &'static str {
        "messages"
    }

    fn read(&self, body: &Value) -> Result<Conversation, Refusal> {
        let mut talk = Conversation::named_in(body)?;
        if !body["max_tokens"].is_u64() {
            return Err(Refusal::missing("`max_tokens` is required"));
        }
        // A tool with another `type` is one of the provider's own and has no schema.
        let custom = |tool: &&Value| tool["type"].is_null() || tool["type"] == "custom";
        for tool in list(&body["tools"]).iter().filter(custom) {
            let name = word(&tool["name"]);
            rules::of_tool(name, providers::tool_name(name, 128, "_-"))?;
            rules::of_tool(name, providers::anthropic_schema(&tool["input_schema"]))?;
            talk.tools.push(Offer::named(name));
        }
        rules::unique_names(&talk.tools)?;
        let mut pairing = Pairing::default();
        let mut previous = "";
        for message in rules::required_list(body, "messages")? {
            // Consecutive messages of one role are one turn.
            let role = word(&message["role"]);
            if role == "assistant" && previous != role {
                pairing.settled()?;
            }
            previous = role;
            let blocks = match &message["content"] {
                Value::Array(blocks) => blocks.as_slice(),
                text => std::slice::from_ref(text),
            };
            for block in blocks {
                // The results of a turn's calls come before all else in the next.
                if role == "user" && block["type"] != "tool_result" {
                    pairing.settled()?;
                }
                if block["type"] == "tool_use" {
                    pairing.call(word(&block["id"]));
                } else if block["type"] == "tool_result" {
                    let id = word(&block["tool_use_id"]);
                    pairing.result(id)?;
                    talk.add_result(id, &block["content"]);
                }
            }
        }
        pairing.settled()?;
        Ok(talk)
    }

    fn plain(&self, answer: &Answer) -> Value {
        let (block, stop) = match &answer.say {
            Say::Call(id, tool, args) => (
                json!({"type": "tool_use", "id": id, "name": tool.name, "input": args}),
                "tool_use",
            ),
            Say::Text(text) | Say::Search(_, text) => {
                (json!({"type": "text", "text": text}), "end_turn")
            }
        };
        json!({
            "id": format!("msg_{}", answer.serial), "type": "message", "role": "assistant",
            "model": answer.model, "content": [block], "stop_reason": stop, "stop_sequence": null,
            "usage": {"input_tokens": 1, "output_tokens": 1},
        })
    }

    fn stream(&self, answer: &Answer) -> String {
        let mut message = self.plain(answer);
        let mut block = message["content"][0].take();
        let stop = message["stop_reason"].take();
        message["content"] = json!([]);
        let deltas = match &answer.say {
            Say::Call(.., args) => {
                block["input"] = json!({});
                halves(&args.to_string())
                    .map(|piece| json!({"type": "input_json_delta", "partial_json": piece}))
            }
            Say::Text(text) | Say::Search(_, text) => {
                block["text"] = json!("");
                halves(text).map(|piece| json!({"type": "text_delta", "text": piece}))
            }
        };
        let mut events = vec![
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "ping"}),
        ];
        events
            .extend(deltas.map(|d| json!({"type": "content_block_delta", "index": 0, "delta": d})));
        events.extend([
            json!({"type": "content_block_stop", "index": 0}),
            json!({
                "type": "message_delta", "delta": {"stop_reason": stop, "stop_sequence": null},
                "usage": {"output_tokens": 1},
            }),
            json!({"type": "message_stop"}),
        ]);
        events.iter().map(typed_event).collect()
    }

    fn error(&self, refusal: &Refusal) -> Value {
        let kind = match refusal.status {
            401 => "authentication_error",
            413 => "request_too_large",
            _ => "invalid_request_error",
        };
        json!({"type": "error", "error": {"type": kind, "message": refusal.problem}})
    }
}
