//! A model request and its answer, free of any provider's spelling.

use serde_json::Value;

/// A request that the real provider would not accept.
#[derive(Debug, PartialEq)]
pub struct Refusal {
    pub status: u16,
    pub rule: &'static str,
    pub problem: String,
    pub tool: Option<String>,
}

impl Refusal {
    pub fn new(rule: &'static str, problem: impl Into<String>) -> Self {
        Self {
            status: 400,
            rule,
            problem: problem.into(),
            tool: None,
        }
    }

    pub fn missing(problem: impl Into<String>) -> Self {
        Self::new("required-field", problem)
    }

    pub fn of_tool(rule: &'static str, tool: &str, problem: impl AsRef<str>) -> Self {
        Self {
            tool: Some(tool.to_owned()),
            ..Self::new(rule, format!("tool `{tool}`: {}", problem.as_ref()))
        }
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }
}

/// One provider's wire format.
pub trait Format {
    /// The format's name in logs.
    fn name(&self) -> &'static str;
    /// Reads a request, refusing what the provider refuses.
    fn read(&self, body: &Value) -> Result<Conversation, Refusal>;
    /// The answer as one JSON document.
    fn plain(&self, answer: &Answer) -> Value;
    /// The answer as server-sent events.
    fn stream(&self, answer: &Answer) -> String;
    /// The body of an error reply.
    fn error(&self, refusal: &Refusal) -> Value;
}

/// What a request says.
#[derive(Debug, Default)]
pub struct Conversation {
    pub model: String,
    pub stream: bool,
    pub tools: Vec<Offer>,
    /// Earlier tool calls' results, oldest first.
    pub results: Vec<ToolResult>,
    /// The client runs the Responses API's own `tool_search`.
    pub native_search: bool,
    /// The answer that this request continues, when the history is kept by the provider.
    pub continues: Option<String>,
}

impl Conversation {
    /// For the formats that name the model and the choice of streaming in the body.
    pub fn named_in(body: &Value) -> Result<Self, Refusal> {
        match word(&body["model"]) {
            "" => Err(Refusal::missing("`model` is required")),
            model => Ok(Self {
                model: model.to_owned(),
                stream: body["stream"] == true,
                ..Self::default()
            }),
        }
    }

    pub fn add_result(&mut self, id: &str, content: &Value) {
        let (id, text) = (Some(id.to_owned()), text_of(content));
        self.results.push(ToolResult { id, text });
    }
}

/// A tool that the client offers to the model.
#[derive(Debug, Clone, PartialEq)]
pub struct Offer {
    pub namespace: Option<String>,
    pub name: String,
}

impl Offer {
    pub fn named(name: &str) -> Self {
        let (namespace, name) = (None, name.to_owned());
        Self { namespace, name }
    }

    pub fn full_name(&self) -> String {
        match &self.namespace {
            Some(namespace) => format!("{}__{}", namespace.trim_end_matches('_'), self.name),
            None => self.name.clone(),
        }
    }
}

#[derive(Debug, Clone)]
pub struct ToolResult {
    /// The call's id. Gemini's calls need none.
    pub id: Option<String>,
    pub text: String,
}

/// What the model says.
#[derive(Debug, PartialEq)]
pub enum Say {
    Text(String),
    /// With the id of the call, and its arguments.
    Call(String, Offer, Value),
    /// A call of the Responses API's `tool_search`, with its id and its query.
    Search(String, String),
}

#[derive(Debug)]
pub struct Answer {
    /// Unique within a session.
    pub serial: usize,
    pub model: String,
    pub say: Say,
}

/// The elements of a list; none if the value is anything else.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string; empty if the value is anything else.
pub fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The text of a content field, which is a string or a list of parts.
fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => {
            let texts: Vec<&str> = parts.iter().filter_map(|p| p["text"].as_str()).collect();
            texts.join("\n")
        }
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

/// Cuts a text in two, as real streams deliver text and arguments in pieces.
pub fn halves(text: &str) -> [&str; 2] {
    (text.split_at(text.floor_char_boundary(text.len() / 2))).into()
}

/// One server-sent event, named by the `type` of its data.
pub fn typed_event(data: &Value) -> String {
    format!("event: {}\ndata: {data}\n\n", word(&data["type"]))
}
