//! The steps that ask what a server offers: `surface` and `generate`.

use super::error::Error;
use super::session::Session;
use crate::journal::Fault;
use crate::journal::json::parse;
use crate::journal::numbers::Precision;
use crate::journal::replies::mcp::{Cases, Observed};
use crate::protocol::cases::cases;
use crate::suite::actions::mcp::{Generate, Listing};
use crate::suite::user_files::{decode_lines, read_file};
use serde_json::Value;
use std::fmt::Display;
use std::path::Path;

pub async fn surface(session: &Session) -> Result<Observed, Error> {
    let mut lists = Vec::new();
    let is_declared = |listing: &Listing| session.declares(listing.capability());
    for listing in Listing::ALL.into_iter().filter(is_declared) {
        let seen = Observed::from(session.list(listing).await?);
        // A server with resources need not know of templates.
        let is_unknown = seen.error().is_some_and(|error| error["code"] == -32601);
        lists.extend((!is_unknown || listing != Listing::ResourceTemplates).then_some(seen));
    }
    let mut opened = session.opened.borrow().clone();
    opened.tools = None;
    Ok(Observed {
        opened: Some(opened),
        calls: Some(lists),
        ..Observed::default()
    })
}

/// Any JSON. Whether it is a surface is for the judge to say.
pub fn baseline(file: &Path) -> Result<Value, Fault> {
    let bad = |cause: &dyn Display| {
        Fault::invalid(format!(
            "cannot read the baseline {}: {cause}; `proofmark surface --file` writes one",
            file.display()
        ))
    };
    let text = decode_lines(&read_file(file).map_err(|cause| bad(&cause))?)
        .map_err(|cause| bad(&cause))?;
    parse(text, Precision::Exact).map_err(|cause| bad(&cause))
}

pub async fn generate(session: &Session, wanted: &Generate) -> Result<Observed, Error> {
    let listed = session.list(Listing::Tools).await?;
    let mut tools = listed
        .result()
        .and_then(|result| result["tools"].as_array())
        .into_iter()
        .flatten();
    let tool = tools.find(|tool| tool["name"] == wanted.tool);
    let tool = tool.ok_or_else(|| {
        Error::Protocol(format!(
            "the server does not list the tool `{}`",
            wanted.tool
        ))
    })?;
    let schema = tool["inputSchema"].clone();
    let args = cases(
        &schema,
        &wanted.with,
        &wanted.seed,
        wanted.cases.get().into(),
    );
    Ok(Observed {
        cases: Some(Cases { schema, args }),
        ..Observed::default()
    })
}
