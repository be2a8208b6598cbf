//! `proofmark call`.

mod expectation;

use super::server::variables::Variables;
use super::server::{Answer, Server};
use super::{Error, Exit};
use crate::journal::json::parse;
use crate::journal::numbers::Precision;
use crate::journal::redact::places;
use crate::judge;
use crate::report::text;
use crate::suite::writing::{flow, inert, scalar, with_lane_values};
use serde_json::{Map, Value, json};

const EXAMPLES: &str = "\
Examples:
  proofmark call get_current_time timezone=UTC -- mcp-server-time
  proofmark call --resource docs://readme --url http://127.0.0.1:8000/mcp --json
  proofmark call add_note 'title=note {nonce}' --save notes";

#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The tool, then its arguments. A value is JSON if it reads as that, and else text; {work} and {nonce} are the lane's
    #[arg(value_name = "TOOL] [KEY=VALUE", required_unless_present_any = ["resource", "prompt"])]
    words: Vec<String>,
    /// The arguments as one JSON object
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
    /// Read this resource, in place of a tool
    #[arg(long, value_name = "URI", conflicts_with_all = ["words", "args", "prompt"])]
    resource: Option<String>,
    /// Get this prompt, in place of a tool
    #[arg(long, value_name = "NAME")]
    prompt: Option<String>,
    /// The reply must be an error
    #[arg(long)]
    fails: bool,
    /// With --save, call once; a second run otherwise shows what varies
    #[arg(long, requires = "save")]
    once: bool,
    /// Print the whole result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    server: Server,
}

impl Args {
    fn request(&self) -> Result<Value, Error> {
        let (verb, name, pairs) = match (&self.resource, &self.prompt, self.words.split_first()) {
            (Some(uri), ..) => return Ok(json!({ "resource": uri })),
            (_, Some(prompt), _) => ("prompt", prompt, &self.words[..]),
            (.., Some((tool, pairs))) => ("tool", tool, pairs),
            _ => {
                return Err(Error::Usage(
                    "name a tool, a --resource or a --prompt".to_owned(),
                ));
            }
        };
        let given = self
            .args
            .as_deref()
            .map(serde_json::from_str::<Map<String, Value>>)
            .transpose();
        let mut args = given
            .map_err(|cause| Error::Usage(format!("--args takes a JSON object: {cause}")))?
            .unwrap_or_default();
        for pair in pairs {
            let (key, text) = pair.split_once('=').ok_or_else(|| {
                Error::Usage(format!(
                    "`{pair}` is no KEY=VALUE; the server's command comes after `--`"
                ))
            })?;
            // A prompt's arguments are always text.
            let value = parse(text, Precision::Exact)
                .ok()
                .filter(|_| verb == "tool");
            args.insert(key.to_owned(), value.unwrap_or_else(|| text.into()));
        }
        Ok(json!({ verb: name, "args": args }))
    }
}

/// What the user typed stays text, but for `{work}` and `{nonce}`.
fn as_in_a_suite(value: &Value) -> Value {
    match value {
        Value::String(text) => with_lane_values(&inert(text)).into(),
        Value::Array(items) => items.iter().map(as_in_a_suite).collect(),
        Value::Object(map) => (map.iter())
            .map(|(key, value)| (key, as_in_a_suite(value)))
            .collect(),
        other => other.clone(),
    }
}

/// As [`flow`], with a variable in place of each credential.
fn without_credentials(label: &str, value: &Value, variables: &mut Variables) -> String {
    match value {
        Value::String(text) => scalar(&variables.under(label, text).written),
        Value::Number(number) => {
            let written = variables.under(label, &number.to_string()).written;
            match written
                .strip_prefix("${{ ")
                .and_then(|it| it.strip_suffix(" }}"))
            {
                Some(read) => scalar(&format!("${{{{ parseJson({read}) }}}}")),
                None => written,
            }
        }
        Value::Array(items) => {
            let before = items
                .iter()
                .map(|item| item.as_str().and_then(places::option));
            let each = ([None].into_iter().chain(before).zip(items))
                .map(|(option, item)| without_credentials(option.unwrap_or(""), item, variables));
            format!("[{}]", Vec::from_iter(each).join(", "))
        }
        Value::Object(map) if !map.is_empty() => {
            let each = map.iter().map(|(key, item)| {
                let label = places::label(map, key);
                format!(
                    "{}: {}",
                    scalar(key),
                    without_credentials(label, item, variables)
                )
            });
            format!("{{ {} }}", Vec::from_iter(each).join(", "))
        }
        other => flow(other),
    }
}

fn result(answer: &Answer) -> Value {
    judge::mcp::result(answer.seen.clone(), true, &|text| {
        parse(text, Precision::Exact).ok()
    })
}

fn is_error(result: &Value) -> bool {
    result["isError"] != false || !result["error"].is_null()
}

pub fn run(args: Args) -> Result<Exit, Error> {
    let request = args.request()?;
    let target = args.server.open()?;
    let step = as_in_a_suite(&request);
    let first = match target.ask(&step, false)? {
        Ok(answer) => answer,
        Err(exit) => return Ok(exit),
    };
    let shown = result(&first);
    print(&shown, args.json);
    if is_error(&shown) != args.fails {
        return Err(Error::Failed(match args.fails {
            true => "the reply is no error".to_owned(),
            false => "the reply is an error; if it should be, give --fails".to_owned(),
        }));
    }
    let Some(scenario) = args.server.save.as_deref().filter(|_| first.is_sound) else {
        if args.server.save.is_some() {
            text::err("nothing was saved");
        }
        return Ok(Exit::of(first.is_sound));
    };
    let second = match (!args.once).then(|| target.ask(&step, true)).transpose()? {
        Some(Err(exit)) => return Ok(exit),
        Some(Ok(second)) if !second.is_sound || is_error(&result(&second)) != args.fails => {
            return Err(Error::Failed(
                "a second run ended otherwise, so the suite could pass only once; keep the server's \
                 state below `work`, or give --once. Nothing was saved"
                    .to_owned(),
            ));
        }
        second => second.and_then(Result::ok),
    };
    let [first, second] = [&first, second.as_ref().unwrap_or(&first)].map(|answer| {
        let mut result = result(answer);
        judge::varying::mask_lane_values(&mut result, &answer.context);
        result
    });
    let expect = with_lane_values(&flow(&expectation::of(&first, &second)));
    let mut variables = Variables::new(false, |text| with_lane_values(&inert(text)));
    let keys = request.as_object().into_iter().flatten();
    let keys = keys
        .map(|(key, value)| format!("{key}: {}", without_credentials("", value, &mut variables)));
    let step = target.step(&Vec::from_iter(keys).join(", "));
    target.save(scenario, &format!("{step}\nexpect: {expect}"))?;
    variables.say_which_to_set();
    Ok(Exit::Passed)
}

fn print(result: &Value, as_json: bool) {
    let said = result["text"].as_str().filter(|text| !text.is_empty());
    let structured = result
        .get("data")
        .filter(|data| data.is_object() || data.is_array());
    let error = Some(&result["error"]).filter(|error| !error.is_null());
    match (error.or(structured), said) {
        _ if as_json => text::json(result),
        (None, Some(said)) => text::out(&text::inert(said)),
        (value, _) => text::out(&text::inert(&format!(
            "{:#}",
            value.unwrap_or(&result["content"])
        ))),
    }
}
