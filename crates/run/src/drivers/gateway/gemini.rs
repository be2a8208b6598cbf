//! Gemini generateContent.

use serde_json::{Value, json};

use super::conversation::{
    Answer, Conversation, Format, Offer, Refusal, Say, ToolResult, list, word,
};
use super::rules::{self, Pairing};
use crate::journal::json::stringify;
use crate::protocol::providers;

/// The model and the choice of streaming are in the path, not in the body.
pub struct Gemini {
    pub model: String,
    pub stream: bool,
}

impl Format for Gemini {
    fn name(&self) -> &'static str {
        "gemini"
    }

    fn read(&self, body: &Value) -> Result<Conversation, Refusal> {
        let mut talk = Conversation {
            model: self.model.clone(),
            stream: self.stream,
            ..Conversation::default()
        };
        for tool in list(&body["tools"]) {
            let declarations = either(tool, "functionDeclarations", "function_declarations");
            for declared in list(declarations) {
                check_declaration(declared)?;
                talk.tools.push(Offer::named(word(&declared["name"])));
            }
        }
        rules::tool_count(&talk.tools, providers::MAX_GEMINI_TOOLS)?;
        rules::unique_names(&talk.tools)?;
        let mut pairing = Pairing::default();
        for content in rules::required_list(body, "contents")? {
            for part in list(&content["parts"]) {
                let call = either(part, "functionCall", "function_call");
                let result = either(part, "functionResponse", "function_response");
                if call.is_object() {
                    pairing.call(word(&call["name"]));
                } else if result.is_object() {
                    pairing.result(word(&result["name"]))?;
                    let text = response_text(&result["response"]);
                    talk.results.push(ToolResult { id: None, text });
                }
            }
            if content["role"] != "model" {
                pairing.settled()?;
            }
        }
        pairing.settled()?;
        Ok(talk)
    }

    fn plain(&self, answer: &Answer) -> Value {
        let part = match &answer.say {
            Say::Call(_, tool, args) => {
                json!({"functionCall": {"name": tool.name, "args": args}})
            }
            Say::Text(text) | Say::Search(_, text) => json!({"text": text}),
        };
        json!({
            "candidates": [
                {"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"},
            ],
            "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
            "modelVersion": answer.model, "responseId": format!("r{}", answer.serial),
        })
    }

    fn stream(&self, answer: &Answer) -> String {
        format!("data: {}\r\n\r\n", self.plain(answer))
    }

    fn error(&self, refusal: &Refusal) -> Value {
        let status = match refusal.status {
            401 => "UNAUTHENTICATED",
            _ => "INVALID_ARGUMENT",
        };
        json!({"error": {"code": refusal.status, "message": refusal.problem, "status": status}})
    }
}

/// The API reads each field under both of its protobuf spellings.
fn either<'a>(value: &'a Value, camel: &str, snake: &str) -> &'a Value {
    value.get(camel).unwrap_or(&value[snake])
}

fn response_text(response: &Value) -> String {
    let text = response.get("output").or(response.get("error"));
    stringify(text.unwrap_or(response)).into_owned()
}

fn check_declaration(declared: &Value) -> Result<(), Refusal> {
    let name = word(&declared["name"]);
    rules::of_tool(name, providers::gemini_name(name))?;
    let openapi = &declared["parameters"];
    let json_schema = either(declared, "parametersJsonSchema", "parameters_json_schema");
    if !openapi.is_null() && !json_schema.is_null() {
        let problem = "`parameters` and `parametersJsonSchema` exclude each other";
        return Err(Refusal::of_tool("schema-invalid", name, problem));
    }
    rules::of_tool(name, providers::gemini_schema(openapi, &[]))
}
