//! Lists that come in pages, and what a session knows of its server's tools.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::error::Error;
use super::reply::Reply;
use super::session::{Sending, Session};
use super::tools::{KnownTool, KnownTools};
use crate::journal::Anomaly;
use crate::journal::replies::mcp::SessionNote;
use crate::suite::actions::mcp::Listing;
use crate::suite::actions::mcp::schema;
use crate::suite::rules;

const MAX_PAGES: usize = 1000;

impl Session {
    /// Fetches the tools again if they have changed, are stale or lack this one, so that the judge
    /// holds each result against the schema that was current.
    pub async fn know_tool(&self, tool: &str) -> Result<(), Error> {
        let changes = self.link.inbox.tool_changes.get();
        if !self.tools.borrow().is_current(tool, changes) && self.declares("tools") {
            self.list(Listing::Tools).await?;
        }
        Ok(())
    }

    /// All pages of a list as one result, or the reply that refused a page.
    pub async fn list(&self, listing: Listing) -> Result<Reply, Error> {
        let changes = self.link.inbox.tool_changes.get();
        let pages = self.pages(listing, async |m, p| {
            self.exchange(m, p, &Sending::default()).await
        });
        let pages = pages.await?;
        match listing {
            Listing::Tools => self.record_tools(&pages, changes),
            _ => (pages.iter()).for_each(|page| self.check(listing.method(), None, page)),
        }
        let last = pages.last().cloned().unwrap_or_default();
        if items(&last, listing).is_none() {
            return Ok(last);
        }
        let usable = |item: &&Value| {
            !(listing == Listing::Tools
                && self.mirrors()
                && schema::mirrored(&item["inputSchema"]).is_err())
        };
        let all = pages
            .iter()
            .filter_map(|page| items(page, listing))
            .flatten();
        let result = json!({listing.field(): all.filter(usable).collect::<Vec<_>>()});
        let body = Map::from_iter([("result".to_owned(), result)]);
        Ok(Reply { body, ..last })
    }

    pub(super) async fn pages(
        &self,
        listing: Listing,
        send: impl AsyncFn(&str, Option<&Value>) -> Result<Reply, Error>,
    ) -> Result<Vec<Reply>, Error> {
        let method = listing.method();
        let report = |rule, detail| self.link.inbox.watch.report(Anomaly::new(rule, detail));
        let (mut pages, mut params) = (Vec::<Reply>::new(), None);
        let endless = loop {
            let page = send(method, params.as_ref()).await?;
            if let Some((first, this)) = pages.first().and_then(scope).zip(scope(&page))
                && first != this
                && !self.revision().has_handshake()
            {
                let detail = format!("the pages of {method} are both {first} and {this}");
                report(rules::CACHING, detail);
            }
            let cursor = page.result().map(|result| result["nextCursor"].clone());
            let cursor = cursor.filter(|c| !c.is_null() && items(&page, listing).is_some());
            let Some(cursor) = cursor else {
                pages.push(page);
                return Ok(pages);
            };
            // A cursor is opaque, so it may repeat; the same page with it means a loop.
            if pages.iter().any(|earlier| earlier.body == page.body) {
                break format!("{method} gave the same page again, with cursor {cursor}");
            }
            pages.push(page);
            if pages.len() == MAX_PAGES {
                break format!("{method} has not ended after {MAX_PAGES} pages");
            }
            params = Some(json!({"cursor": cursor}));
        };
        report(rules::ENDLESS_PAGES, endless);
        Ok(pages)
    }

    pub(super) fn record_tools(&self, pages: &[Reply], changes: u64) {
        let bodies = Vec::from_iter(pages.iter().map(|page| Value::from(page.body.clone())));
        let ttl = pages.iter().map(|page| {
            let ttl = page.result().and_then(|result| result["ttlMs"].as_u64());
            Duration::from_millis(ttl.unwrap_or_default())
        });
        let ttl = ttl.min().filter(|_| !self.revision().has_handshake());
        let mut known = self.tools.borrow_mut();
        known.changes = changes;
        known.stale_at = ttl.and_then(|ttl| Instant::now().checked_add(ttl));
        // With `ttlMs: 0` the list is fetched for every call, and mostly says nothing new.
        if known.pages == bodies {
            return;
        }
        let tools = pages.iter().filter_map(|page| items(page, Listing::Tools));
        let by_name = tools.flatten().filter_map(|tool| {
            let name = tool["name"].as_str()?.to_owned();
            Some((name, KnownTool::of(tool, self.mirrors())))
        });
        *known = KnownTools {
            by_name: HashMap::from_iter(by_name),
            pages: bodies.clone(),
            ..*known
        };
        self.link.inbox.watch.note(&SessionNote {
            session: self.name.clone(),
            opened: None,
            tools: Some(bodies),
        });
    }
}

fn items(page: &Reply, listing: Listing) -> Option<&Vec<Value>> {
    page.result()?[listing.field()].as_array()
}

fn scope(page: &Reply) -> Option<&str> {
    page.result()?["cacheScope"].as_str()
}
