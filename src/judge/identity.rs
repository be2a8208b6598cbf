//! What names the running subject, and whether a change of it is a restart that the suite asked for.

use super::checks::show;
use crate::suite::template::stringify;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct Identity(BTreeMap<String, Part>);

#[derive(Default)]
struct Part {
    value: Option<Value>,
    /// The services whose process id it is, or was read together with.
    owners: BTreeSet<String>,
    /// The services that were asked for it. One may speak of another, so `owners` come first.
    asked: BTreeSet<String>,
    /// It may change once, because the suite stopped its service.
    released: bool,
}

/// What one observation shows.
#[derive(Default)]
pub(super) struct Sighting {
    pub restarted: bool,
    /// The changes that no `stop` accounts for.
    pub unasked: Vec<String>,
}

impl Identity {
    /// `services` has each started service's `pid` and `port`.
    pub fn observe(
        &mut self,
        values: &[(&String, Value)],
        request: &Value,
        services: &Value,
    ) -> Sighting {
        let services = || services.as_object().into_iter().flatten();
        let with_pid = |value: &Value| -> BTreeSet<String> {
            let matching = services().filter(|(_, one)| stringify(&one["pid"]) == stringify(value));
            matching.map(|(name, _)| name.clone()).collect()
        };
        let beside: BTreeSet<_> = values.iter().flat_map(|(_, one)| with_pid(one)).collect();
        let asked = services().filter(|(name, one)| addresses(request, name, &one["port"]));
        let asked: Vec<&String> = asked.map(|(name, _)| name).collect();

        let mut sighting = Sighting::default();
        for (key, value) in values {
            let part = self.0.entry((*key).clone()).or_default();
            let own = with_pid(value);
            part.owners
                .extend(if own.is_empty() { &beside } else { &own }.iter().cloned());
            part.asked.extend(asked.iter().copied().cloned());
            let released = std::mem::take(&mut part.released);
            if let Some(old) = part.value.replace(value.clone()).filter(|old| old != value) {
                sighting.restarted = true;
                let change = || format!("{key} changed from {} to {}", show(&old), show(value));
                sighting.unasked.extend((!released).then(change));
            }
        }
        sighting
    }

    /// The suite stopped this service. A part that is tied to no service may be any one's.
    pub fn release(&mut self, service: &str) {
        for part in self.0.values_mut() {
            let ties = [&part.owners, &part.asked];
            let tie = ties.into_iter().find(|services| !services.is_empty());
            part.released |= tie.is_none_or(|services| services.contains(service));
        }
    }

    pub fn into_values(self) -> BTreeMap<String, Value> {
        let parts = self.0.into_iter();
        parts
            .filter_map(|(key, part)| Some((key, part.value?)))
            .collect()
    }
}

/// Whether a request goes to a service, by its name or its port.
fn addresses(request: &Value, name: &str, port: &Value) -> bool {
    let authority = request["url"]
        .as_str()
        .and_then(|url| url.split('/').nth(2));
    let in_url = authority.and_then(|authority| authority.rsplit_once(':'));
    request.get("service").unwrap_or(request) == name
        || !port.is_null()
            && (request["port"] == *port || in_url.is_some_and(|(_, own)| own == stringify(port)))
}
