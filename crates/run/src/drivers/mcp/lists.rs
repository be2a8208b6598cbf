//! Lists that come in pages, and what a session knows of its server's tools.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::error::Error;
use super::reply::Reply;
use super::session::{Sending, Session};
use crate::journal::Topic;
use crate::journal::replies::mcp::SessionNote;
use crate::journal::replies::mcp_log::ProtocolEvent;
use crate::protocol::session::{MAX_PAGES, next_cursor};
use crate::suite::actions::mcp::Listing;
use crate::suite::actions::mcp::schema::{self, BadAnnotation, Mirrored};

/// What the client must know of a tool to call it.
pub struct KnownTool {
    pub mirrored: Result<Vec<Mirrored>, BadAnnotation>,
    pub is_task_only: bool,
}

/// A session's latest list of tools.
#[derive(Default)]
pub struct KnownTools {
    pub by_name: HashMap<String, KnownTool>,
    /// As they were journaled.
    pages: Vec<Value>,
    /// The inbox's count of changes when it was fetched.
    changes: u64,
    /// By its `ttlMs`.
    stale_at: Option<Instant>,
}

impl Session {
    /// Fetches the tools again if they have changed, are stale or lack this one, so that the judge
    /// holds each result against the schema that was current.
    pub async fn know_tool(&self, tool: &str) -> Result<(), Error> {
        let is_current = |known: &KnownTools| {
            known.changes == self.link.inbox.tool_changes.get()
                && known.stale_at.is_none_or(|stale| Instant::now() < stale)
                && known.by_name.contains_key(tool)
        };
        if !is_current(&self.tools.borrow()) && self.declares("tools") {
            self.list(Listing::Tools).await?;
        }
        Ok(())
    }

    /// All pages of a list as one result, or the reply that refused a page.
    pub async fn list(&self, listing: Listing) -> Result<Reply, Error> {
        let (changes, sending) = (self.link.inbox.tool_changes.get(), Sending::default());
        let pages = self.pages(listing, async |m, p| self.exchange(m, p, &sending).await);
        let pages = pages.await?;
        match listing {
            Listing::Tools => self.record_tools(&pages, changes),
            _ => self.link.inbox.log(ProtocolEvent::Pages {
                session: self.name.clone(),
                method: listing.method().to_owned(),
                pages: bodies(&pages),
            }),
        }
        let last = pages.last().cloned().unwrap_or_default();
        if items(&last, listing).is_none() {
            return Ok(last);
        }
        let is_usable = |item: &&Value| listing != Listing::Tools || self.mirrored(item).is_ok();
        let all = pages.iter().filter_map(|page| items(page, listing));
        let result = json!({listing.field(): Vec::from_iter(all.flatten().filter(is_usable))});
        Ok(Reply::new("result", result, last.status))
    }

    fn mirrored(&self, tool: &Value) -> Result<Vec<Mirrored>, BadAnnotation> {
        match self.mirrors() {
            true => schema::mirrored(&tool["inputSchema"]),
            false => Ok(Vec::new()),
        }
    }

    /// If the list does not end, the last of these still has a cursor.
    pub(super) async fn pages(
        &self,
        listing: Listing,
        send: impl AsyncFn(&str, Option<&Value>) -> Result<Reply, Error>,
    ) -> Result<Vec<Reply>, Error> {
        let (mut pages, mut params) = (Vec::<Reply>::new(), None);
        loop {
            let page = send(listing.method(), params.as_ref()).await?;
            // A cursor is opaque, so it may repeat; the same page with it means a loop.
            if pages.iter().any(|earlier| earlier.body == page.body) {
                return Ok(pages);
            }
            let cursor = page.result().and_then(|it| next_cursor(it, listing));
            params = cursor.map(|cursor| json!({"cursor": cursor}));
            pages.push(page);
            if params.is_none() || pages.len() == MAX_PAGES {
                return Ok(pages);
            }
        }
    }

    pub(super) fn record_tools(&self, pages: &[Reply], changes: u64) {
        let ttl = |page: &Reply| page.result()?["ttlMs"].as_u64();
        let ttl = pages.iter().map(|page| ttl(page).unwrap_or_default()).min();
        let ttl = ttl.filter(|_| !self.revision().has_handshake());
        let (mut known, bodies) = (self.tools.borrow_mut(), bodies(pages));
        known.changes = changes;
        known.stale_at = ttl.and_then(|ttl| Instant::now().checked_add(Duration::from_millis(ttl)));
        // With `ttlMs: 0` the list is fetched for every call, and mostly says nothing new.
        if known.pages == bodies {
            return;
        }
        let tools = pages.iter().filter_map(|page| items(page, Listing::Tools));
        known.by_name = HashMap::from_iter(tools.flatten().filter_map(|tool| {
            let known = KnownTool {
                mirrored: self.mirrored(tool),
                is_task_only: tool["execution"]["taskSupport"] == "required",
            };
            Some((tool["name"].as_str()?.to_owned(), known))
        }));
        known.pages.clone_from(&bodies);
        let note = SessionNote {
            session: self.name.clone(),
            opened: None,
            tools: Some(bodies),
        };
        self.link.inbox.reporter.note(Topic::Mcp, &note);
    }
}

fn bodies(pages: &[Reply]) -> Vec<Value> {
    Vec::from_iter(pages.iter().map(|page| page.body.clone().into()))
}

fn items(page: &Reply, listing: Listing) -> Option<&Vec<Value>> {
    page.result()?[listing.field()].as_array()
}
