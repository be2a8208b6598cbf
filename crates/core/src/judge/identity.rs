//! A step's `identity` names the running subject, as in `{pid: result.data.pid, session:
//! result.data.sessionId}`. If a later step reads another value under the same key, the subject has
//! restarted and lost its state. That fails the lane, unless the suite stopped it.
//!
//! So each key must be tied to a service. With the services `app` and `proxy`, `stop: proxy` must
//! not excuse a new `session` of `app`. The first of these that finds a service decides:
//!
//! 1. The value is a service's pid, or was read in the same step as such a value.
//! 2. The step's request went to a service. This is weaker, since a proxy can report on the app.
//! 3. Otherwise any `stop` excuses one change.

use super::failure::{Cause, show};
use crate::journal::json::stringify;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub(super) struct Identity(BTreeMap<String, Key>);

#[derive(Default)]
struct Key {
    value: Option<Value>,
    /// The services that the first way above has found.
    by_pid: BTreeSet<String>,
    /// Those that the second has.
    by_request: BTreeSet<String>,
    /// The suite stopped its service, so the next reading may differ.
    may_change: bool,
    /// That `stop` said `forget`, so the next reading is of a new subject.
    forgotten: bool,
}

/// What one step's reading shows.
#[derive(Default)]
pub(super) struct IdentityChange {
    pub restarted: bool,
    /// The changes that no `stop` accounts for.
    pub unasked: Vec<NewValue>,
}

#[derive(Debug, thiserror::Error)]
#[error("{key} changed from {old} to {new}")]
pub(super) struct NewValue {
    key: String,
    old: String,
    new: String,
}

#[derive(Debug, thiserror::Error)]
#[error("a restart, with lost state: {}", .0.iter().map(NewValue::to_string).collect::<Vec<_>>().join(", "))]
pub(super) struct Restart(pub Vec<NewValue>);

impl Cause for Restart {
    fn code(&self) -> &str {
        "restart"
    }

    fn facts(&self) -> Vec<&str> {
        (self.0.iter())
            .flat_map(|change| [&*change.key, &change.old, &change.new])
            .collect()
    }
}

impl Identity {
    /// `services` has each started service's `pid` and `port`. Unless this reading `settles` a
    /// change that nobody asked for, the next one finds that change too.
    pub fn read(
        &mut self,
        values: &[(&String, Value)],
        request: &Value,
        services: &Value,
        settles: bool,
    ) -> IdentityChange {
        let services = || services.as_object().into_iter().flatten();
        let with_pid = |value: &Value| -> BTreeSet<String> {
            let matching = services().filter(|(_, one)| stringify(&one["pid"]) == stringify(value));
            matching.map(|(name, _)| name.clone()).collect()
        };
        let beside: BTreeSet<_> = values.iter().flat_map(|(_, one)| with_pid(one)).collect();
        let asked = services().filter(|(name, one)| addresses(request, name, &one["port"]));
        let asked: Vec<&String> = asked.map(|(name, _)| name).collect();

        let mut reading = IdentityChange::default();
        for (name, value) in values {
            let key = self.0.entry((*name).clone()).or_default();
            let own = with_pid(value);
            key.by_pid
                .extend(if own.is_empty() { &beside } else { &own }.iter().cloned());
            key.by_request.extend(asked.iter().copied().cloned());
            let may_change = std::mem::take(&mut key.may_change);
            let forgotten = std::mem::take(&mut key.forgotten);
            let old = key.value.replace(value.clone());
            if let Some(old) = old.filter(|old| old != value && !forgotten) {
                reading.restarted = true;
                let change = || NewValue {
                    key: (*name).clone(),
                    old: show(&old),
                    new: show(value),
                };
                reading.unasked.extend((!may_change).then(change));
                if !may_change && !settles {
                    key.value = Some(old);
                }
            }
        }
        reading
    }

    /// The suite stopped this service, so each key that is tied to it may change once.
    pub fn release(&mut self, service: &str, forget: bool) {
        for key in self.0.values_mut() {
            let ties = [&key.by_pid, &key.by_request];
            let tie = ties.into_iter().find(|services| !services.is_empty());
            let is_tied = tie.is_none_or(|services| services.contains(service));
            key.may_change |= is_tied;
            key.forgotten |= is_tied && forget;
        }
    }

    /// Takes over the last values of a later, isolated scenario.
    pub fn absorb(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    pub fn into_values(self) -> BTreeMap<String, Value> {
        (self.0.into_iter())
            .filter_map(|(name, key)| Some((name, key.value?)))
            .collect()
    }
}

/// Whether a request goes to a service, by its name or its port.
pub(super) fn addresses(request: &Value, name: &str, port: &Value) -> bool {
    let authority = request["url"]
        .as_str()
        .and_then(|url| url.split('/').nth(2));
    let in_url = authority.and_then(|authority| authority.rsplit_once(':'));
    request.get("service").unwrap_or(request) == name
        || !port.is_null()
            && (request["port"] == *port || in_url.is_some_and(|(_, own)| own == stringify(port)))
}
