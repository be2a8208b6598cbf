//! OpenAI Responses.

use serde_json::{Value, json};

use super::chat::Chat;
use super::conversation::{
    Answer, Conversation, Format, Offer, Refusal, Say, halves, list, typed_event, word,
};
use super::rules::{self, Pairing};
use crate::protocol::providers;

pub struct Responses;

/// The id of an answer, by which a later request can continue it.
pub fn response_id(serial: usize) -> String {
    format!("resp_{serial}")
}

impl Format for Responses {
    fn name(&self) -> &'static str {
        "responses"
    }

    fn read(&self, body: &Value) -> Result<Conversation, Refusal> {
        let mut talk = Conversation::named_in(body)?;
        talk.continues = body["previous_response_id"].as_str().map(str::to_owned);
        read_tools(&body["tools"], None, &mut talk)?;
        if body["input"].is_string() {
            return Ok(talk);
        }
        let mut pairing = Pairing::default();
        for item in rules::required_list(body, "input")? {
            let id = word(&item["call_id"]);
            match word(&item["type"]) {
                "function_call" | "tool_search_call" => pairing.call(id),
                "function_call_output" | "tool_search_output" => {
                    // The call of a continued conversation is in the answer that it continues.
                    if let (Err(refusal), None) = (pairing.result(id), &talk.continues) {
                        return Err(refusal);
                    }
                    talk.add_result(id, &item["output"]);
                    read_tools(&item["tools"], None, &mut talk)?;
                }
                "additional_tools" => read_tools(&item["tools"], None, &mut talk)?,
                _ => {}
            }
        }
        pairing.settled()?;
        Ok(talk)
    }

    fn plain(&self, answer: &Answer) -> Value {
        let mut response = opening(answer);
        response["status"] = json!("completed");
        response["output"] = json!([item(answer)]);
        response["usage"] = json!({
            "input_tokens": 1, "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": 1, "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 2,
        });
        response
    }

    fn stream(&self, answer: &Answer) -> String {
        let whole = item(answer);
        let mut empty = whole.clone();
        empty["status"] = json!("in_progress");
        let mut inner = Vec::new();
        match &answer.say {
            Say::Text(text) => {
                empty["content"] = json!([]);
                inner.push(("content_part.added", json!({"part": part("")})));
                for delta in halves(text) {
                    inner.push(("output_text.delta", json!({"delta": delta, "logprobs": []})));
                }
                inner.push(("output_text.done", json!({"text": text, "logprobs": []})));
                inner.push(("content_part.done", json!({"part": part(text)})));
                for (_, data) in &mut inner {
                    data["content_index"] = json!(0);
                }
            }
            Say::Call(_, tool, args) => {
                let args = args.to_string();
                empty["arguments"] = json!("");
                inner.extend(
                    halves(&args).map(|d| ("function_call_arguments.delta", json!({"delta": d}))),
                );
                let done = json!({"name": tool.name, "arguments": args});
                inner.push(("function_call_arguments.done", done));
            }
            Say::Search(..) => {}
        }
        for (_, data) in &mut inner {
            data["item_id"] = whole["id"].clone();
            data["output_index"] = json!(0);
        }
        let only_item = |item| json!({"output_index": 0, "item": item});
        let mut events = vec![
            ("created", json!({"response": opening(answer)})),
            ("in_progress", json!({"response": opening(answer)})),
            ("output_item.added", only_item(empty)),
        ];
        events.extend(inner);
        events.push(("output_item.done", only_item(whole)));
        events.push(("completed", json!({"response": self.plain(answer)})));
        let numbered = (0..).zip(events).map(|(number, (name, mut data))| {
            data["type"] = json!(format!("response.{name}"));
            data["sequence_number"] = json!(number);
            typed_event(&data)
        });
        numbered.collect()
    }

    fn error(&self, refusal: &Refusal) -> Value {
        Chat.error(refusal)
    }
}

fn read_tools(
    tools: &Value,
    namespace: Option<&str>,
    talk: &mut Conversation,
) -> Result<(), Refusal> {
    for tool in list(tools) {
        let name = word(&tool["name"]);
        match word(&tool["type"]) {
            "namespace" => read_tools(&tool["tools"], Some(name), talk)?,
            "tool_search" => talk.native_search |= tool["execution"] == "client",
            "function" => {
                let offer = Offer {
                    namespace: namespace.map(str::to_owned),
                    name: name.into(),
                };
                let checked = providers::tool_name(name, 128, "_-")
                    .and_then(|()| providers::openai_schema(&tool["parameters"]));
                rules::of_tool(name, checked).map_err(|refusal| Refusal {
                    tool: Some(offer.full_name()),
                    ..refusal
                })?;
                talk.tools.push(offer);
            }
            _ => {}
        }
    }
    Ok(())
}

fn opening(answer: &Answer) -> Value {
    json!({
        "id": response_id(answer.serial), "object": "response", "created_at": 1,
        "status": "in_progress", "model": answer.model, "output": [], "error": null,
        "incomplete_details": null, "parallel_tool_calls": false, "tool_choice": "auto", "tools": [],
    })
}

fn part(text: &str) -> Value {
    json!({"type": "output_text", "text": text, "annotations": []})
}

fn item(answer: &Answer) -> Value {
    let (prefix, mut item) = match &answer.say {
        Say::Text(text) => (
            "msg",
            json!({"type": "message", "role": "assistant", "content": [part(text)]}),
        ),
        Say::Call(id, tool, args) => {
            let mut call = json!({
                "type": "function_call", "call_id": id, "name": tool.name,
                "arguments": args.to_string(),
            });
            if let Some(namespace) = &tool.namespace {
                call["namespace"] = json!(namespace);
            }
            ("fc", call)
        }
        Say::Search(id, query) => (
            "tsc",
            json!({
                "type": "tool_search_call", "call_id": id, "execution": "client",
                "arguments": {"query": query},
            }),
        ),
    };
    item["id"] = json!(format!("{prefix}_{}", answer.serial));
    item["status"] = json!("completed");
    item
}
