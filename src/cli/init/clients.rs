//! The part of a first suite that has real agent clients use the server.

use serde_json::Value;

use super::draft;
use super::starter::SERVICE;
use super::yaml::{flow, line, string};
use crate::drivers::host::random_hex;
use crate::judge::mcp::schemas::compile;
use crate::suite::actions::mcp::Revision;
use crate::suite::clients::built_in;
use crate::suite::rules::Rulebook;

const MARKER: &str = "\"marker-${{ nonce }}\"";

/// A tool that stores something, and one that finds it again.
#[derive(Debug, Clone)]
pub struct Tools {
    store: String,
    find: String,
}

#[derive(Debug, thiserror::Error)]
pub enum NoClientLanes {
    #[error("name a tool that stores text and one that finds it, as in add_note,list_notes")]
    NotTwoTools,
    #[error("client lanes need stdio or Streamable HTTP")]
    Transport,
    #[error("`{}` requires no argument that can hold a marker's text", line(.0))]
    NoPlaceForMarker(String),
    #[error("the server has no tool `{}`; it has: {}", line(name), known.join(", "))]
    NoSuchTool { name: String, known: Vec<String> },
    #[error(transparent)]
    Machine(#[from] crate::journal::Fault),
}

impl Tools {
    pub fn parse(text: &str) -> Result<Self, NoClientLanes> {
        let (store, find) = text.split_once(',').ok_or(NoClientLanes::NotTwoTools)?;
        Ok(Self {
            store: store.trim().into(),
            find: find.trim().into(),
        })
    }

    /// Text to append to the suite: a last scenario, and the keys that it needs.
    pub fn lanes(&self, session: &Value) -> Result<String, NoClientLanes> {
        let protocol = match session["transport"].as_str() {
            Some("stdio") => "stdio",
            Some("http") => "http",
            _ => return Err(NoClientLanes::Transport),
        };
        let (store_args, marked) = arguments(session, &self.store)?;
        if !marked {
            return Err(NoClientLanes::NoPlaceForMarker(self.store.clone()));
        }
        let (find_args, _) = arguments(session, &self.find)?;
        let (store, find) = (string(&self.store), string(&self.find));
        let query = format!("mcp: {{ service: {SERVICE}, tool: {find}, args: {find_args} }}");
        let (stop, start) = match protocol {
            "stdio" => (
                format!("      - stop: {SERVICE} # the client starts a copy of its own\n"),
                format!("      - start: {SERVICE}\n"),
            ),
            _ => Default::default(),
        };
        let clients = Vec::from_iter(built_in()).join(", ");
        Ok(format!(
            r#"
  # Each installed client stores a marker, which a direct query must find afterwards and not before.
  # The arguments are drafted from the tools' schemas. Proofmark's docs/clients.md has the reference.
  - name: real-client
    if: matrix.client != 'direct'
    steps:
      - id: before
        {query}
{stop}      - client:
          name: "${{{{ matrix.client }}}}"
          recorder: tap
          actor: client
          marker: {MARKER}
          before: before
          script:
            - {{ tool: {store}, args: {store_args} }}
        claim: stored
{start}      - {query}
        proves: stored

# A lane whose client is not installed is skipped; `--require NAME` makes that an error.
matrix: {{ client: [direct, {clients}] }}
recorders:
  tap: {{ service: {SERVICE}, protocol: {protocol}, actors: [client] }}
"#
        ))
    }
}

/// A tool's drafted arguments as YAML, and whether one of them could take the marker.
fn arguments(session: &Value, name: &str) -> Result<(String, bool), NoClientLanes> {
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
    let args = draft::arguments(schema);
    let mut places = Vec::new();
    strings(&args, String::new(), &mut places);
    let marked = places.iter().find_map(|place| {
        let mut marked = args.clone();
        *marked.pointer_mut(place)? = stand_in.as_str().into();
        validator.as_ref()?.is_valid(&marked).then_some(marked)
    });
    Ok(match marked {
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
