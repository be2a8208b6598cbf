//! A server's tool list, held against its revision's rules.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::portability;
use crate::journal::Anomaly;
use crate::journal::excerpt;
use crate::judge::schemas::{Cache, Compiled};
use crate::protocol;
use crate::suite::actions::mcp::Revision;
use crate::suite::actions::mcp::schema::mirrored;
use crate::suite::rules::{self, Kind, Rulebook};

#[derive(Default)]
pub struct Catalog {
    pub definitions: BTreeMap<String, Value>,
    /// Each tool's output schema, if it declares one.
    pub outputs: BTreeMap<String, Option<Compiled>>,
}

/// Reads one listing of a session's tools.
pub struct Reader<'a> {
    pub service: &'a str,
    pub revision: Revision,
    /// The server declared the `tools` capability, so it must be able to list them.
    pub declared: bool,
    pub rules: Rulebook,
    /// The tools as they were listed before, which have had their warnings.
    pub known: &'a BTreeMap<String, Value>,
    pub cache: &'a mut Cache,
    pub anomalies: &'a mut Vec<Anomaly>,
}

impl Reader<'_> {
    /// `pages` are the replies to `tools/list`.
    pub fn read(&mut self, pages: &[Value]) -> Catalog {
        let mut catalog = Catalog::default();
        for page in pages {
            let before = self.anomalies.len();
            let tools = self.page(page);
            // The places that the rules below find fault with.
            let mut faulted = HashSet::new();
            if self.anomalies.len() > before {
                faulted
                    .extend(["/tools", "/nextCursor", "/ttlMs", "/cacheScope"].map(str::to_owned));
            }
            for (index, tool) in tools.iter().enumerate() {
                let Some(name) = tool["name"].as_str().filter(|name| !name.is_empty()) else {
                    self.broken(format!(
                        "a tool has no name: {}",
                        excerpt(&tool.to_string(), 200)
                    ));
                    faulted.insert(format!("/tools/{index}"));
                    continue;
                };
                catalog.definitions.insert(name.to_owned(), tool.clone());
                let (output, mut anomalies) = self.tool(name, tool);
                let is_fatal =
                    |anomaly: &&Anomaly| self.rules.kind(&anomaly.rule) == Some(Kind::Fatal);
                let fatal = Vec::from_iter(anomalies.iter().filter(is_fatal));
                if fatal
                    .iter()
                    .any(|anomaly| anomaly.rule == rules::TOOL_LIST.name)
                {
                    faulted.insert(format!("/tools/{index}"));
                } else if !fatal.is_empty() {
                    faulted.extend(
                        ["input", "output"].map(|kind| format!("/tools/{index}/{kind}Schema")),
                    );
                } else if self.rules.has(rules::WHOLE_SHAPES) && self.known.get(name) != Some(tool)
                {
                    anomalies.extend(portability::refusals(name, tool, &anomalies));
                }
                if catalog.outputs.insert(name.to_owned(), output).is_some() {
                    anomalies.push(Anomaly::new(rules::DUPLICATE_TOOL, "it is listed twice"));
                }
                self.anomalies
                    .extend(anomalies.into_iter().map(|b| b.of_tool(name)));
            }
            self.whole_page(&page["result"], &faulted);
        }
        (self.anomalies).extend(portability::weight(catalog.definitions.values()));
        catalog
    }

    /// Every other field of the page.
    fn whole_page(&mut self, result: &Value, faulted: &HashSet<String>) {
        if !self.rules.has(rules::WHOLE_SHAPES) {
            return;
        }
        let mut misfits = protocol::result(self.revision, "tools/list", &Value::Null, result);
        misfits.all.retain(|misfit| {
            let mut within = misfit.place.match_indices('/').skip(2);
            !faulted.contains(&misfit.place)
                && !within.any(|(end, _)| faulted.contains(&misfit.place[..end]))
        });
        self.anomalies.extend(misfits.anomalies(rules::TOOL_LIST));
    }

    fn broken(&mut self, detail: impl Into<String>) {
        self.anomalies.push(Anomaly::new(rules::TOOL_LIST, detail));
    }

    fn page<'p>(&mut self, page: &'p Value) -> &'p [Value] {
        let result = &page["result"];
        let Some(tools) = result["tools"].as_array() else {
            match page.get("error") {
                Some(error) if self.declared => self.broken(format!("tools/list failed: {error}")),
                Some(_) => {}
                None => self.broken("the result of tools/list has no `tools` array"),
            }
            return &[];
        };
        if !self.declared && !tools.is_empty() {
            self.broken("the server lists tools without declaring the `tools` capability");
        }
        if !result["nextCursor"].is_null() && !result["nextCursor"].is_string() {
            self.broken(format!(
                "nextCursor is {}, not a string",
                result["nextCursor"]
            ));
        }
        let cacheable = result["ttlMs"].as_f64().is_some_and(|ttl| ttl >= 0.0)
            && matches!(result["cacheScope"].as_str(), Some("public" | "private"));
        if !self.revision.has_handshake() && !cacheable {
            let revision = self.revision;
            self.broken(format!(
                "{revision} requires `ttlMs` and `cacheScope` on tools/list"
            ));
        }
        tools
    }

    fn tool(&mut self, name: &str, tool: &Value) -> (Option<Compiled>, Vec<Anomaly>) {
        let input = &tool["inputSchema"];
        let mut anomalies = portability::findings(self.service, name, input);
        let mut broken = |detail: String| anomalies.push(Anomaly::new(rules::TOOL_LIST, detail));
        for field in ["title", "description"] {
            if tool.get(field).is_some_and(|value| !value.is_string()) {
                broken(format!("`{field}` is {}, not a string", tool[field]));
            }
        }
        if tool
            .get("annotations")
            .is_some_and(|value| !sound_annotations(value))
        {
            broken(format!(
                "`annotations` is {}; its hints must be booleans",
                tool["annotations"]
            ));
        }
        if input["type"] != "object" {
            broken("`inputSchema` must be a schema with `type: object`".to_owned());
        }
        match tool.get("outputSchema") {
            Some(output) if !output.is_object() => {
                broken(format!("`outputSchema` is {output}, not an object"));
            }
            Some(output) if output["type"] != "object" && !self.revision.structures_any_value() => {
                broken(format!(
                    "{} requires `type: object` on `outputSchema`",
                    self.revision
                ));
            }
            _ => {}
        }
        if let Some(bad) = mirrored(input)
            .err()
            .filter(|_| !self.revision.has_handshake())
        {
            anomalies.push(Anomaly::new(rules::HEADER_ANNOTATION, bad.to_string()));
        }
        let mut compile = |field: &str| {
            let schema = tool.get(field).filter(|schema| schema.is_object())?;
            let compiled = self.cache.get(schema, self.revision, self.rules);
            if let Err(Anomaly { rule, detail, .. }) = &compiled {
                anomalies.push(Anomaly::new(rule, format!("{field}: {detail}")));
            }
            Some(compiled)
        };
        compile("inputSchema");
        (compile("outputSchema"), anomalies)
    }
}

fn sound_annotations(annotations: &Value) -> bool {
    let hints = [
        "readOnlyHint",
        "destructiveHint",
        "idempotentHint",
        "openWorldHint",
    ];
    annotations.is_object()
        && hints
            .iter()
            .all(|h| annotations.get(h).is_none_or(Value::is_boolean))
}
