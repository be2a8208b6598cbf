//! OpenAI chat completions.

use serde_json::{Value, json};

use super::conversation::{Answer, Conversation, Format, Offer, Refusal, Say, halves, list, word};
use super::rules::{self, Pairing};
use crate::protocol::providers;

pub struct Chat;

impl Format for Chat {
    fn name(&self) -> &'static str {
        "chat"
    }

    fn read(&self, body: &Value) -> Result<Conversation, Refusal> {
        let mut talk = Conversation::named_in(body)?;
        for tool in (list(&body["tools"]).iter()).filter(|tool| tool["type"] == "function") {
            let (tool, name) = (&tool["function"], word(&tool["function"]["name"]));
            rules::of_tool(name, providers::tool_name(name, 64, "_-"))?;
            rules::of_tool(name, providers::openai_schema(&tool["parameters"]))?;
            talk.tools.push(Offer::named(name));
        }
        rules::tool_count(&talk.tools, providers::MAX_OPENAI_TOOLS)?;
        let mut pairing = Pairing::default();
        for message in rules::required_list(body, "messages")? {
            if message["role"] == "tool" {
                let id = word(&message["tool_call_id"]);
                pairing.result(id)?;
                talk.add_result(id, &message["content"]);
                continue;
            }
            pairing.settled()?;
            for call in list(&message["tool_calls"]) {
                pairing.call(word(&call["id"]));
            }
        }
        pairing.settled()?;
        Ok(talk)
    }

    fn plain(&self, answer: &Answer) -> Value {
        let mut message = json!({"role": "assistant", "content": null, "refusal": null});
        match &answer.say {
            Say::Call(id, tool, args) => {
                let function = json!({"name": tool.name, "arguments": args.to_string()});
                message["tool_calls"] =
                    json!([{"id": id, "type": "function", "function": function}]);
            }
            Say::Text(text) | Say::Search(_, text) => message["content"] = json!(text),
        }
        let choice = json!({
            "index": 0, "message": message, "logprobs": null, "finish_reason": finish(answer),
        });
        let mut reply = envelope(answer, "chat.completion", choice);
        reply["usage"] = usage();
        reply
    }

    fn stream(&self, answer: &Answer) -> String {
        let mut deltas = vec![json!({"role": "assistant"})];
        match &answer.say {
            Say::Call(id, tool, args) => {
                let function = json!({"name": tool.name, "arguments": ""});
                deltas.push(json!({"tool_calls": [
                    {"index": 0, "id": id, "type": "function", "function": function},
                ]}));
                deltas.extend(halves(&args.to_string()).map(
                    |piece| json!({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}),
                ));
            }
            Say::Text(text) | Say::Search(_, text) => {
                deltas.extend(halves(text).map(|piece| json!({"content": piece})));
            }
        }
        let chunk = |delta: Value, reason: Option<&str>| {
            let choice = json!({"index": 0, "delta": delta, "finish_reason": reason});
            envelope(answer, "chat.completion.chunk", choice)
        };
        let mut last = chunk(json!({}), Some(finish(answer)));
        last["usage"] = usage();
        let chunks = deltas.into_iter().map(|delta| chunk(delta, None));
        let events = chunks.chain([last]).map(|it| format!("data: {it}\n\n"));
        String::from_iter(events) + "data: [DONE]\n\n"
    }

    fn error(&self, refusal: &Refusal) -> Value {
        json!({"error": {
            "message": refusal.problem, "type": "invalid_request_error",
            "param": null, "code": refusal.rule,
        }})
    }
}

fn envelope(answer: &Answer, object: &str, choice: Value) -> Value {
    json!({
        "id": format!("chatcmpl-{}", answer.serial), "object": object, "created": 1,
        "model": answer.model, "choices": [choice],
    })
}

fn finish(answer: &Answer) -> &'static str {
    match answer.say {
        Say::Call(..) => "tool_calls",
        _ => "stop",
    }
}

fn usage() -> Value {
    json!({"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2})
}
