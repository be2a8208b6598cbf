//! What an MCP server offers, and which changes to that break those who use it.

mod forms;
mod keywords;
mod schemas;
#[cfg(test)]
mod tests;
mod wording;

use crate::journal::replies::mcp::Observed;
use crate::journal::{Prose, excerpt};
use crate::suite::actions::mcp::Listing;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::{BTreeMap, BTreeSet};

/// As `proofmark surface` writes it. A list that is `None` was never asked for, and is not compared.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Surface {
    pub capabilities: Value,
    #[serde(default)]
    pub instructions: Value,
    pub prompts: Option<Vec<Value>>,
    pub resource_templates: Option<Vec<Value>>,
    pub resources: Option<Vec<Value>>,
    pub tools: Option<Vec<Value>>,
}

/// The worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// An old caller can be refused, or an old reader surprised.
    Breaking,
    /// It may be breaking, and counts as that.
    Undecided,
    Compatible,
    Wording,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Breaking => "breaking",
            Self::Undecided => "undecided",
            Self::Compatible => "compatible",
            Self::Wording => "wording",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Change {
    pub class: Class,
    /// As in `tools.search.inputSchema.query`.
    pub what: String,
    pub how: Prose,
}

impl Change {
    fn new(class: Class, what: &str, how: impl Into<Prose>) -> Self {
        let (what, how) = (what.to_owned(), how.into());
        Self { class, what, how }
    }

    fn of_values(class: Class, what: &str, old: Option<&Value>, new: Option<&Value>) -> Self {
        let show = |value: &Value| excerpt(&value.to_string(), 80);
        let [old, new] = [old, new].map(|value| value.filter(|value| !value.is_null()).map(show));
        let how = match (old, new) {
            (Some(old), Some(new)) => format!("was {old}, and is {new}"),
            (Some(old), None) => format!("was {old}, and is gone"),
            (None, new) => format!("is new: {}", new.unwrap_or_default()),
        };
        Self::new(class, what, how)
    }
}

/// The field by which callers name an item.
fn key(listing: Listing) -> &'static str {
    match listing {
        Listing::Tools | Listing::Prompts => "name",
        Listing::Resources => "uri",
        Listing::ResourceTemplates => "uriTemplate",
    }
}

fn by_key<'a>(items: &'a [Value], key: &str) -> BTreeMap<&'a str, &'a Value> {
    let named = |item: &'a Value| (item[key].as_str().unwrap_or_default(), item);
    items.iter().map(named).collect()
}

impl Surface {
    pub fn of_hello(hello: &Value) -> Self {
        let sorted = |key: &str| {
            let mut value = hello[key].clone();
            value.sort_all_objects();
            value
        };
        Self {
            capabilities: sorted("capabilities"),
            instructions: sorted("instructions"),
            ..Self::default()
        }
    }

    /// From the reply of a `surface` step. What the server does not list, it does not have.
    pub fn of(seen: &Observed) -> Option<Self> {
        let (opened, lists) = seen.opened.as_ref().zip(seen.calls.as_ref())?;
        let mut surface = Self::of_hello(&opened.hello);
        for listing in Listing::ALL {
            let items = lists
                .iter()
                .find_map(|list| list.result()?[listing.field()].as_array());
            surface.set(listing, items.cloned().unwrap_or_default());
        }
        Some(surface)
    }

    /// Takes from `other` what this one has not seen.
    pub fn fill_from(&mut self, other: Self) {
        if self.capabilities.is_null() {
            (self.capabilities, self.instructions) = (other.capabilities, other.instructions);
        }
        self.prompts = self.prompts.take().or(other.prompts);
        self.resource_templates = self.resource_templates.take().or(other.resource_templates);
        self.resources = self.resources.take().or(other.resources);
        self.tools = self.tools.take().or(other.tools);
    }

    fn list(&self, listing: Listing) -> Option<&Vec<Value>> {
        match listing {
            Listing::Tools => self.tools.as_ref(),
            Listing::Prompts => self.prompts.as_ref(),
            Listing::Resources => self.resources.as_ref(),
            Listing::ResourceTemplates => self.resource_templates.as_ref(),
        }
    }

    pub fn set(&mut self, listing: Listing, mut items: Vec<Value>) {
        for item in &mut items {
            item.sort_all_objects();
            // These tell of a resource's content, not of what is offered.
            if let Some(fields) = item
                .as_object_mut()
                .filter(|_| listing == Listing::Resources)
            {
                fields.shift_remove("size");
                let notes = fields.get_mut("annotations").and_then(Value::as_object_mut);
                notes.map(|notes| notes.shift_remove("lastModified"));
            }
        }
        items.sort_by(|a, b| a[key(listing)].as_str().cmp(&b[key(listing)].as_str()));
        *match listing {
            Listing::Tools => &mut self.tools,
            Listing::Prompts => &mut self.prompts,
            Listing::Resources => &mut self.resources,
            Listing::ResourceTemplates => &mut self.resource_templates,
        } = Some(items);
    }

    /// With placeholders for the lane's own folder, nonce and ports.
    pub fn with_lane_values_masked(&self, context: &Map<String, Value>) -> Self {
        let mut value = serde_json::json!(self);
        super::varying::mask_lane_values(&mut value, context);
        serde_json::from_value(value).unwrap_or_else(|_| self.clone())
    }

    /// The worst first.
    pub fn changes_since(&self, old: &Self) -> Vec<Change> {
        let mut found = Vec::new();
        capabilities(
            "capabilities",
            &old.capabilities,
            &self.capabilities,
            &mut found,
        );
        if old.instructions != self.instructions {
            let (old, new) = (Some(&old.instructions), Some(&self.instructions));
            found.push(Change::of_values(Class::Wording, "instructions", old, new));
        }
        for listing in Listing::ALL {
            let Some((old, new)) = old.list(listing).zip(self.list(listing)) else {
                continue;
            };
            let (old, new) = (by_key(old, key(listing)), by_key(new, key(listing)));
            for name in BTreeSet::from_iter(old.keys().chain(new.keys())) {
                let what = format!("{}.{name}", listing.field());
                match (old.get(name), new.get(name)) {
                    (Some(old), Some(new)) => item(&what, old, new, &mut found),
                    (Some(_), None) => found.push(Change::new(Class::Breaking, &what, "is gone")),
                    _ => found.push(Change::new(Class::Compatible, &what, "is new")),
                }
            }
        }
        found.sort();
        found.dedup();
        found
    }
}

/// Each key of either, with the two values, if those differ.
fn differing<'a>(
    old: &'a Value,
    new: &'a Value,
) -> impl Iterator<Item = (&'a str, &'a Value, &'a Value)> {
    let keys = [old, new]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(Map::keys);
    let all = BTreeSet::from_iter(keys)
        .into_iter()
        .map(|key| (&**key, &old[key], &new[key]));
    all.filter(|(_, old, new)| old != new)
}

fn capabilities(what: &str, old: &Value, new: &Value, found: &mut Vec<Change>) {
    for (key, old, new) in differing(old, new) {
        let what = format!("{what}.{key}");
        let is_off = |value: &Value| value.is_null() || *value == false;
        let class = match (is_off(old), is_off(new)) {
            _ if old.is_object() && new.is_object() => {
                capabilities(&what, old, new, found);
                continue;
            }
            (true, true) => continue,
            (true, false) => Class::Compatible,
            // SDKs declare an empty `experimental`, which offers nothing.
            (false, true) if key == "experimental" && *old == serde_json::json!({}) => {
                Class::Compatible
            }
            (false, true) => Class::Breaking,
            (false, false) => Class::Undecided,
        };
        found.push(Change::of_values(class, &what, Some(old), Some(new)));
    }
}

/// A tool, prompt, resource or template that both sides have.
fn item(what: &str, old_item: &Value, new_item: &Value, found: &mut Vec<Change>) {
    for (key, old, new) in differing(old_item, new_item) {
        let what = format!("{what}.{key}");
        let class = match key {
            "inputSchema" => {
                found.extend(schemas::changes(&what, old, new, schemas::Side::Input));
                continue;
            }
            "outputSchema" if !old.is_null() && !new.is_null() => {
                found.extend(schemas::changes(&what, old, new, schemas::Side::Output));
                continue;
            }
            "annotations" => {
                hints(&what, old, new, found);
                continue;
            }
            "arguments" => {
                arguments(&what, old, new, found);
                continue;
            }
            "outputSchema" | "mimeType" if !old.is_null() => Class::Breaking,
            "execution" => {
                let support =
                    |of: &Value| of["taskSupport"].as_str().unwrap_or("forbidden").to_owned();
                match support(old) == support(new) || support(new) == "optional" {
                    true => Class::Compatible,
                    false => Class::Breaking,
                }
            }
            "name" | "title" | "description" | "icons" => Class::Wording,
            _ => Class::Compatible,
        };
        found.push(Change::of_values(class, &what, Some(old), Some(new)));
    }
}

/// Clients rely on these hints to run a tool unasked or to repeat it, so withdrawing one breaks them.
fn hints(what: &str, old_hints: &Value, new_hints: &Value, found: &mut Vec<Change>) {
    for (key, old, new) in differing(old_hints, new_hints) {
        let promise = match key {
            "readOnlyHint" | "idempotentHint" => Some(true),
            "destructiveHint" | "openWorldHint" => Some(false),
            _ => None,
        };
        // These two mean nothing for a tool that only reads.
        let is_moot = ["idempotentHint", "destructiveHint"].contains(&key)
            && new_hints["readOnlyHint"] == true;
        let class = match promise {
            Some(promise) if *old == promise && !is_moot => Class::Breaking,
            _ if key == "title" => Class::Wording,
            _ => Class::Compatible,
        };
        found.push(Change::of_values(
            class,
            &format!("{what}.{key}"),
            Some(old),
            Some(new),
        ));
    }
}

/// Of a prompt.
fn arguments(what: &str, old: &Value, new: &Value, found: &mut Vec<Change>) {
    let [old, new] =
        [old, new].map(|list| by_key(list.as_array().map_or(&[], Vec::as_slice), "name"));
    for name in BTreeSet::from_iter(old.keys().chain(new.keys())) {
        let what = format!("{what}.{name}");
        let [old, new] = [&old, &new].map(|side| side.get(name).copied().unwrap_or(&Value::Null));
        let change = match (old["required"] == true, new["required"] == true) {
            (false, true) => Some((Class::Breaking, "is now required")),
            _ if old.is_null() => Some((Class::Compatible, "is new")),
            _ if new.is_null() => Some((Class::Compatible, "is gone")),
            (true, false) => Some((Class::Compatible, "is no longer required")),
            _ => None,
        };
        found.extend(change.map(|(class, how)| Change::new(class, &what, how)));
        let words = differing(old, new).filter(|(key, ..)| *key != "required");
        for (key, old, new) in words.filter(|_| !old.is_null() && !new.is_null()) {
            found.push(Change::of_values(
                Class::Wording,
                &format!("{what}.{key}"),
                Some(old),
                Some(new),
            ));
        }
    }
}
