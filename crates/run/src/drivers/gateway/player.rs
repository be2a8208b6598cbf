//! Plays a script. The place in the script is read from the conversation that each request carries,
//! so a retry gets the same answer and a side request moves nothing.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::conversation::{Answer, Conversation, Offer, Refusal, Say, ToolResult};
use super::responses::response_id;
use crate::journal::gateway::{Decision, Returned, Turn};
use crate::suite::clients::names;
use crate::suite::clients::script::{self, Call};

// Letters and digits only: some clients strip everything else from a call's id.
const CALL_ID: &str = "pmcall";
const SEARCH_ID: &str = "pmfind";

/// What a session plays.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Programme {
    /// The server's name in the client's configuration. When given, only tools that carry it are
    /// called, never a client's own tool of the same name.
    #[serde(default)]
    pub server: Option<String>,
    pub script: Vec<Call>,
}

#[derive(Default)]
pub struct Player {
    programme: Programme,
    /// Whether a new conversation starts the script again.
    repeat: bool,
    /// The most results that any request has carried.
    reached: usize,
    answers: usize,
    /// Each answer's history, for a client that leaves the keeping of it to the provider.
    histories: HashMap<String, Vec<ToolResult>>,
}

impl Player {
    pub fn new(programme: Programme, repeat: bool) -> Self {
        Self {
            programme,
            repeat,
            ..Self::default()
        }
    }

    /// Notes in `turn` what it decided.
    pub fn play(
        &mut self,
        talk: &Conversation,
        body: &Value,
        turn: &mut Turn,
    ) -> Result<Answer, Refusal> {
        let mut history = match &talk.continues {
            None => Vec::new(),
            Some(id) => self.histories.get(id).cloned().ok_or_else(|| {
                let problem = format!("no response has the id `{id}`");
                Refusal::new("previous-response", problem)
            })?,
        };
        history.extend(talk.results.iter().cloned());
        let results: Vec<&str> = history
            .iter()
            .filter(|result| result.id.as_ref().is_none_or(|id| id.contains(CALL_ID)))
            .map(|result| result.text.as_str())
            .collect();
        let index = results.len();
        let has_tools = !talk.tools.is_empty() || talk.native_search;
        let (say, decision) =
            if (!has_tools && index == 0) || (index < self.reached && !self.repeat) {
                (Say::Text("Proofmark acceptance run".into()), Decision::Side)
            } else {
                if index > self.reached || self.repeat {
                    self.reached = index;
                    turn.returned = results.last().map(|text| Returned {
                        index: index - 1,
                        text: (*text).to_owned(),
                    });
                }
                self.decide(talk, body, &history, &results)
            };
        self.answers += 1;
        if body.get("input").is_some() && body["store"] != false {
            self.histories.insert(response_id(self.answers), history);
        }
        turn.decision = decision;
        let (serial, model) = (self.answers, talk.model.clone());
        Ok(Answer { serial, model, say })
    }

    fn decide(
        &self,
        talk: &Conversation,
        body: &Value,
        history: &[ToolResult],
        results: &[&str],
    ) -> (Say, Decision) {
        let index = results.len();
        let Some(call) = self.programme.script.get(index) else {
            return (Say::Text("The script is complete.".into()), Decision::Done);
        };
        let server = self.programme.server.as_deref();
        let offered: Vec<String> = talk.tools.iter().map(Offer::full_name).collect();
        let found = names::resolve(&offered, server, &call.tool).and_then(|at| talk.tools.get(at));
        let Some(tool) = found else {
            let id = format!("{SEARCH_ID}{index}x");
            let searched = (history.iter().flat_map(|it| &it.id)).any(|seen| seen.contains(&id));
            return match search(talk, body, server, &call.tool, id).filter(|_| !searched) {
                Some((say, query)) => (say, Decision::Search { index, query }),
                None => {
                    let text = format!("The tool {} was not offered.", call.tool);
                    (Say::Text(text), Decision::NotOffered { index })
                }
            };
        };
        match script::arguments(&self.programme.script, index, results) {
            Ok(args) => {
                let call = Say::Call(format!("{CALL_ID}{index}x"), tool.clone(), args.clone());
                let name = tool.full_name();
                (call, Decision::Call { index, name, args })
            }
            Err(error) => {
                let problem = error.problem.to_string();
                let text = format!("Stopped: {problem}.");
                (Say::Text(text), Decision::Stuck { index, problem })
            }
        }
    }
}

/// A request that makes the client reveal a hidden tool, if the client has a way, and its query.
fn search(
    talk: &Conversation,
    body: &Value,
    server: Option<&str>,
    tool: &str,
    id: String,
) -> Option<(Say, String)> {
    if talk.native_search {
        let query = names::plain(tool);
        return Some((Say::Search(id, query.clone()), query));
    }
    let is_search = |offer: &&Offer| matches!(offer.name.as_str(), "ToolSearch" | "tool_search");
    let searcher = talk.tools.iter().find(is_search)?.clone();
    // These clients name their hidden tools somewhere in the prompt, and load one by that name.
    let mut words = Vec::new();
    collect_words(body, &mut words);
    words.sort_unstable();
    words.dedup();
    let query = match names::resolve(&words, server, tool).and_then(|at| words.get(at)) {
        Some(name) => format!("select:{name}"),
        None => tool.to_owned(),
    };
    Some((Say::Call(id, searcher, json!({"query": query})), query))
}

fn collect_words<'a>(value: &'a Value, words: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => {
            words.extend(text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-'));
        }
        Value::Array(items) => items.iter().for_each(|item| collect_words(item, words)),
        Value::Object(fields) => fields.values().for_each(|item| collect_words(item, words)),
        _ => {}
    }
}
