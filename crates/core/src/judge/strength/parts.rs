//! Which parts of each action's reply the subject said, and how a changed one is put back.

use super::mutants::{Field, Key};
use crate::journal::json::parse;
use crate::journal::numbers::Precision;
use crate::journal::sha256_hex;
use crate::suite::actions::Action;
use serde_json::{Value, json};

/// A longer text is changed as a whole, not field by field.
const PARSED: usize = 64 << 10;
/// Of a step's `calls`.
const CALLS: usize = 3;

pub(super) struct Part {
    /// Its name in the result, such as `json`.
    pub path: String,
    pub value: Value,
    /// Where the reply has it, and whether as JSON in a text. A tool may say the same twice.
    places: Vec<(String, bool)>,
    report: Option<Report>,
}

/// What an agent's answer is to. The driver refuses an answer to another question, so no journal
/// has one and no check can see one.
#[derive(Clone, Copy, PartialEq)]
enum Report {
    Doctor,
    Verify,
    Reload,
}

impl Part {
    /// Whether the driver has held this field against the request.
    pub fn is_echo(&self, field: &Field<'_>) -> bool {
        let echoes: &[&str] = match self.report {
            Some(Report::Doctor) => &["requestId"],
            Some(Report::Verify) => &["requestId", "className", "expectedSha256"],
            Some(Report::Reload) => &["action"],
            None => &[],
        };
        matches!(&field.keys[..], [Key::Name(name)] if echoes.contains(&&**name))
    }

    /// Whether the driver refuses a reply that lacks a field.
    pub fn has_fixed_fields(&self) -> bool {
        self.report == Some(Report::Reload)
    }

    pub fn put(&self, reply: &mut Value, value: &Value) {
        for (pointer, is_in_text) in &self.places {
            let new = if *is_in_text {
                value.to_string().into()
            } else {
                value.clone()
            };
            let (parent, key) = pointer.rsplit_once('/').unwrap_or_default();
            if let Some(Value::Object(fields)) = reply.pointer_mut(parent) {
                // A file's digest and size follow its text.
                if let (Some(text), true) =
                    (new.as_str(), key == "text" && fields.contains_key("sha256"))
                {
                    (fields["sha256"], fields["size"]) =
                        (sha256_hex(text).into(), text.len().into());
                }
                // Nothing else is known of a file that is not there.
                if key == "exists" && new == false {
                    fields.clear();
                }
                fields.insert(key.to_owned(), new);
            }
        }
    }
}

fn structure(text: &Value) -> Option<Value> {
    let text = text.as_str().filter(|text| text.len() <= PARSED)?;
    parse(text, Precision::Exact)
        .ok()
        .filter(|json| json.is_object() || json.is_array())
}

fn at(reply: &Value, pointer: &str, path: &str) -> Option<Part> {
    let value = reply
        .pointer(pointer)
        .filter(|value| !value.is_null() && **value != "")?;
    let places = vec![(pointer.to_owned(), false)];
    Some(Part {
        path: path.to_owned(),
        value: value.clone(),
        places,
        report: None,
    })
}

/// A text, which checks read as `parsed` if it is JSON.
fn text(reply: &Value, pointer: &str, plain: &str, parsed: &str) -> Option<Part> {
    let part = at(reply, pointer, plain)?;
    Some(match structure(&part.value) {
        Some(value) => Part {
            path: parsed.to_owned(),
            value,
            places: vec![(pointer.to_owned(), true)],
            report: None,
        },
        None => part,
    })
}

pub(super) fn of(action: Action, request: &Value, reply: &Value) -> Vec<Part> {
    let field = |name: &str| at(reply, &format!("/{name}"), name);
    let body = |name: &str| text(reply, &format!("/{name}"), name, "json");
    let parts = match action {
        Action::Run => vec![field("exit"), body("stdout")],
        Action::Http => vec![field("status"), body("text")],
        Action::File => vec![field("exists"), body("text")],
        Action::Send | Action::Log | Action::Receive => vec![body("text"), field("stdout")],
        Action::Rpc => vec![
            at(reply, "/response/result", "data"),
            at(reply, "/response/error/code", "error.code"),
        ],
        Action::Agent => vec![of_agent(request, reply)],
        Action::Build => vec![field("exit"), field("changed")],
        Action::Compare => vec![field("added"), field("removed"), field("changed")],
        Action::Tree => vec![field("digest")],
        Action::Wait | Action::Client => vec![field("exit")],
        Action::Mcp => return of_mcp(reply, "", ""),
        // These report what Proofmark did or recorded, and no word of the subject.
        Action::Write
        | Action::Copy
        | Action::Edit
        | Action::Move
        | Action::Remove
        | Action::Touch
        | Action::Mirror
        | Action::Start
        | Action::Stop
        | Action::Signal
        | Action::Processes
        | Action::Connect
        | Action::Disconnect
        | Action::Closed
        | Action::Value
        | Action::Sleep
        | Action::Wire
        | Action::Coverage
        | Action::Fuzz
        | Action::Rebuild
        | Action::Subject => Vec::new(),
    };
    parts.into_iter().flatten().collect()
}

/// The line of an answer says no more than what the driver has read from it.
fn of_agent(request: &Value, reply: &Value) -> Option<Part> {
    let field = |name: &str| at(reply, &format!("/{name}"), name);
    let reports = [
        ("doctor", Report::Doctor),
        ("verify", Report::Verify),
        ("reload", Report::Reload),
    ];
    let asked = reports.iter().find(|(verb, _)| request.get(verb).is_some());
    let report = asked.map(|(_, report)| *report);
    let data = || field("data").map(|part| Part { report, ..part });
    field("accepted").or_else(data).or_else(|| field("reply"))
}

/// `within` points at one observation in the reply, and `prefix` at its result.
fn of_mcp(reply: &Value, within: &str, prefix: &str) -> Vec<Part> {
    let seen = reply.pointer(within).unwrap_or(&Value::Null);
    let (result, name) = (format!("{within}/reply/result"), |name: &str| {
        format!("{prefix}{name}")
    });
    // A session's opening and its surface are for rules and baselines to judge.
    if seen.get("opened").or(seen.get("cases")).is_some() {
        return Vec::new();
    }
    if let Some(calls) = seen["calls"].as_array() {
        let one = |nth| {
            of_mcp(
                reply,
                &format!("{within}/calls/{nth}"),
                &format!("{prefix}data[{nth}]."),
            )
        };
        return (0..calls.len().min(CALLS)).flat_map(one).collect();
    }
    if seen["tool"].is_null() || seen["reply"]["result"].is_null() {
        let code = at(
            reply,
            &format!("{within}/reply/error/code"),
            &name("error.code"),
        );
        return code
            .or_else(|| at(reply, &result, &name("data")))
            .into_iter()
            .collect();
    }
    let flag = Part {
        path: name("isError"),
        value: json!(seen["reply"]["result"]["isError"] == true),
        places: vec![(format!("{result}/isError"), false)],
        report: None,
    };
    let mut said = text(
        reply,
        &format!("{result}/content/0/text"),
        &name("text"),
        &name("data"),
    );
    let mut data = at(reply, &format!("{result}/structuredContent"), &name("data"));
    if let Some(data) = &mut data {
        let repeats = said.take_if(|said| said.path == data.path || said.value == data.value);
        data.places.extend(
            repeats
                .filter(|said| said.value == data.value)
                .into_iter()
                .flat_map(|said| said.places),
        );
    }
    [Some(flag), data, said].into_iter().flatten().collect()
}
