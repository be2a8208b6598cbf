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
pub struct ToolListReader<'a> {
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

impl ToolListReader<'_> {
    /// `pages` are the replies to `tools/list`.
    pub fn read(&mut self, pages: &[Value]) -> Catalog {
        let mut catalog = Catalog::default();
        for page in pages {
            let before = self.anomalies.len();
            let tools = self.page(page);
            // The places that have been reported, and that `whole_page` is to leave alone.
            let mut faulted = HashSet::new();
            if self.anomalies.len() > before {
                faulted.extend(["/tools", "/nextCursor", "/ttlMs", "/cacheScope"].map(Into::into));
            }
            for (index, tool) in tools.iter().enumerate() {
                let Some(name) = tool["name"].as_str().filter(|name| !name.is_empty()) else {
                    let shown = excerpt(&tool.to_string(), 200);
                    self.broken(format!("a tool has no name: {shown}"));
                    faulted.insert(format!("/tools/{index}"));
                    continue;
                };
                catalog.definitions.insert(name.to_owned(), tool.clone());
                let (output, mut anomalies) = self.tool(name, tool);
                let is_fatal = |it: &Anomaly| self.rules.kind(&it.rule) == Some(Kind::Fatal);
                let is_new = self.known.get(name) != Some(tool);
                if anomalies.iter().any(|it| it.rule == rules::TOOL_LIST.name) {
                    faulted.insert(format!("/tools/{index}"));
                } else if anomalies.iter().any(is_fatal) {
                    faulted.insert(format!("/tools/{index}/inputSchema"));
                    faulted.insert(format!("/tools/{index}/outputSchema"));
                } else if is_new && self.rules.has(rules::WHOLE_SHAPES) {
                    anomalies.extend(portability::refusals(name, tool, &anomalies));
                }
                if catalog.outputs.insert(name.to_owned(), output).is_some() {
                    anomalies.push(Anomaly::new(rules::DUPLICATE_TOOL, "it is listed twice"));
                }
                (self.anomalies).extend(anomalies.into_iter().map(|it| it.of_tool(name)));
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
        let cursor = &result["nextCursor"];
        if !cursor.is_null() && !cursor.is_string() {
            self.broken(format!("nextCursor is {cursor}, not a string"));
        }
        let cacheable = result["ttlMs"].as_f64().is_some_and(|ttl| ttl >= 0.0)
            && matches!(result["cacheScope"].as_str(), Some("public" | "private"));
        if !self.revision.has_handshake() && !cacheable {
            let problem = "requires `ttlMs` and `cacheScope` on tools/list";
            self.broken(format!("{} {problem}", self.revision));
        }
        tools
    }

    fn tool(&mut self, name: &str, tool: &Value) -> (Option<Compiled>, Vec<Anomaly>) {
        let (input, revision) = (&tool["inputSchema"], self.revision);
        let mut anomalies = portability::findings(self.service, name, input);
        let mut broken = |detail: String| anomalies.push(Anomaly::new(rules::TOOL_LIST, detail));
        for field in ["title", "description"] {
            if tool.get(field).is_some_and(|value| !value.is_string()) {
                broken(format!("`{field}` is {}, not a string", tool[field]));
            }
        }
        if let Some(bad) = tool.get("annotations").filter(|it| !are_sound(it)) {
            broken(format!(
                "`annotations` is {bad}; its hints must be booleans"
            ));
        }
        if input["type"] != "object" {
            broken("`inputSchema` must be a schema with `type: object`".to_owned());
        }
        match tool.get("outputSchema") {
            Some(output) if !output.is_object() => {
                broken(format!("`outputSchema` is {output}, not an object"));
            }
            Some(output) if output["type"] != "object" && !revision.structures_any_value() => {
                broken(format!(
                    "{revision} requires `type: object` on `outputSchema`"
                ));
            }
            _ => {}
        }
        if let Some(bad) = mirrored(input).err().filter(|_| !revision.has_handshake()) {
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

fn are_sound(annotations: &Value) -> bool {
    let hints = ["readOnly", "destructive", "idempotent", "openWorld"];
    let is_sound = |hint| (annotations.get(format!("{hint}Hint"))).is_none_or(Value::is_boolean);
    annotations.is_object() && hints.into_iter().all(is_sound)
}
