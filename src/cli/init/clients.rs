//! The part of a first suite that has real agent clients use the server.

use serde_json::Value;

use crate::cli::server::Server;
use crate::cli::{Error, Exit};
use crate::drivers::host::random_hex;
use crate::judge::schemas::compile;
use crate::protocol::examples;
use crate::report::text;
use crate::suite::actions::mcp::Revision;
use crate::suite::clients::built_in;
use crate::suite::rules::Rulebook;
use crate::suite::writing::{flow, line, string};
use crate::suite::{Suite, appending};

const MARKER: &str = "\"marker-${{ nonce }}\"";

/// A tool that only reads; or one that stores something, and one that finds it again.
#[derive(Debug, Clone)]
pub struct Tools {
    store: Option<String>,
    find: String,
}

#[derive(Debug, thiserror::Error)]
pub enum NoClientLanes {
    #[error(
        "name a tool that only reads; or one that stores text and one that finds it, as in add_note,list_notes"
    )]
    NotTwoTools,
    #[error("client lanes need stdio or Streamable HTTP")]
    Transport,
    #[error("`{}` requires no argument that can hold a marker's text", line(.0))]
    NoPlaceForMarker(String),
    #[error("the server has no tool `{}`; it has: {}", line(name), known.join(", "))]
    NoSuchTool { name: String, known: Vec<String> },
    #[error("the suite has `matrix` or `recorders` already, or {0}")]
    NoPlace(#[from] appending::NoPlace),
    #[error(transparent)]
    Machine(#[from] crate::journal::Fault),
}

impl From<NoClientLanes> for Error {
    fn from(problem: NoClientLanes) -> Self {
        Self::Usage(format!("--clients: {problem}"))
    }
}

impl Tools {
    pub fn parse(text: &str) -> Result<Self, NoClientLanes> {
        match Vec::from_iter(text.split(',').map(|name| name.trim().to_owned())).as_slice() {
            names if names.iter().any(String::is_empty) => Err(NoClientLanes::NotTwoTools),
            [find] => Ok(Self {
                store: None,
                find: find.clone(),
            }),
            [store, find] => Ok(Self {
                store: Some(store.clone()),
                find: find.clone(),
            }),
            _ => Err(NoClientLanes::NotTwoTools),
        }
    }

    /// For a suite that exists.
    pub fn add_to(&self, args: &super::Args) -> Result<Exit, Error> {
        let server = Server::of_suite(&args.file, args.server.clone());
        let target = server.open()?;
        let answer = match target.ask(&serde_json::json!({ "connect": {} }), true)? {
            Ok(answer) => answer,
            Err(exit) => return Ok(exit),
        };
        let session = crate::judge::mcp::result(answer.seen, false, &|_| None)["data"].take();
        let suite = Suite::open(&args.file.to_string_lossy())?;
        target.replace(self.with_lanes(
            &target.text,
            &target.service,
            &session,
            Some(&suite),
        )?)?;
        if args.json {
            text::json(&serde_json::json!({ "file": args.file.to_string_lossy() }));
        } else {
            text::out(&format!(
                "added a lane for each client to {}",
                args.file.display()
            ));
            super::next(&args.file);
        }
        Ok(Exit::Passed)
    }

    /// The text of a suite with a last scenario for clients, and the keys that it needs.
    pub fn with_lanes(
        &self,
        text: &str,
        service: &str,
        session: &Value,
        suite: Option<&Suite>,
    ) -> Result<String, NoClientLanes> {
        let protocol = match session["transport"].as_str() {
            Some("stdio") => "stdio",
            Some("http") => "http",
            _ => return Err(NoClientLanes::Transport),
        };
        let (drafted, _) = arguments(session, &self.find, self.store.is_some())?;
        // Those of a step of the suite are known to work.
        let known = suite
            .filter(|_| self.store.is_none())
            .and_then(|suite| suite.arguments_of(&self.find));
        let read = format!(
            "tool: {}, args: {}",
            string(&self.find),
            known.map_or(drafted, |args| args.to_string())
        );
        let (about, marker, call) = match &self.store {
            None => (
                "makes the call, and must be given what a direct call gives",
                String::new(),
                read.clone(),
            ),
            Some(store) => {
                let (args, true) = arguments(session, store, true)? else {
                    return Err(NoClientLanes::NoPlaceForMarker(store.clone()));
                };
                let about =
                    "stores a marker, which a direct query must find afterwards and not before";
                (
                    about,
                    format!("      marker: {MARKER}\n"),
                    format!("tool: {}, args: {args}", string(store)),
                )
            }
        };
        let service = string(service);
        let query = format!("mcp: {{ service: {service}, {read} }}");
        let (stop, start) = match protocol {
            "stdio" => (
                format!("  - stop: {service} # the client starts a copy of its own\n"),
                format!("  - start: {service}\n"),
            ),
            _ => Default::default(),
        };
        let scenario = format!(
            r#"name: real-client
# Each installed client {about}.
# Proofmark's docs/clients.md has the reference.
if: matrix.client != 'direct'
steps:
  - id: before
    {query}
{stop}  - client:
      name: "${{{{ matrix.client }}}}"
      recorder: tap
      actor: client
{marker}      before: before
      script:
        - {{ {call} }}
    claim: called
{start}  - {query}
    proves: called"#
        );
        let clients = Vec::from_iter(built_in()).join(", ");
        let keys = format!(
            "# A lane whose client is not installed is skipped; `--require NAME` makes that an error.\n\
             matrix: {{ client: [direct, {clients}] }}\n\
             recorders:\n  tap: {{ service: {service}, protocol: {protocol}, actors: [client] }}\n"
        );
        Ok(appending::keys(
            &appending::scenario(text, &scenario)?,
            &keys,
        )?)
    }
}

/// A tool's drafted arguments as YAML, and whether one of them could take the marker.
fn arguments(
    session: &Value,
    name: &str,
    takes_marker: bool,
) -> Result<(String, bool), NoClientLanes> {
    let tools = session["tools"].as_array().map_or(&[][..], Vec::as_slice);
    let tool = tools
        .iter()
        .find(|tool| tool["name"] == name)
        .ok_or_else(|| {
            let known = Vec::from_iter(
                tools
                    .iter()
                    .filter_map(|tool| tool["name"].as_str().map(line)),
            );
            NoClientLanes::NoSuchTool {
                name: name.to_owned(),
                known,
            }
        })?;
    let schema = &tool["inputSchema"];
    let revision = session["revision"].as_str().and_then(Revision::parse);
    let validator = compile(
        schema,
        revision.unwrap_or(Revision::NEWEST),
        Rulebook::TODAY,
    )
    .ok();
    // Random, so that nothing in the server's schema can be mistaken for it.
    let stand_in = format!("marker-{}", random_hex(8)?);
    let args = examples::arguments(schema);
    let mut places = Vec::new();
    strings(&args, String::new(), &mut places);
    let marked = places.iter().find_map(|place| {
        let mut marked = args.clone();
        *marked.pointer_mut(place)? = stand_in.as_str().into();
        validator.as_ref()?.is_valid(&marked).then_some(marked)
    });
    Ok(match marked.filter(|_| takes_marker) {
        Some(marked) => (flow(&marked).replace(&stand_in, MARKER), true),
        None => (flow(&args), false),
    })
}

/// Collects the JSON pointer of each string.
fn strings(value: &Value, at: String, places: &mut Vec<String>) {
    match value {
        Value::String(_) => places.push(at),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                strings(item, format!("{at}/{index}"), places);
            }
        }
        Value::Object(map) => {
            for (key, item) in map {
                let key = key.replace('~', "~0").replace('/', "~1");
                strings(item, format!("{at}/{key}"), places);
            }
        }
        _ => {}
    }
}
