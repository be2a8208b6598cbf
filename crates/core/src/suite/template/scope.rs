//! What is known as a lane runs.

use serde_json::{Map, Value};
use std::collections::{BTreeSet, HashMap};

#[derive(Debug, Clone, Default)]
pub struct Scope {
    /// `work`, `nonce`, `ports`, `secrets`, `services` and the like.
    pub context: Map<String, Value>,
    /// The results that later steps still need, by the index of their step.
    results: HashMap<usize, Value>,
    /// The last step that needs each of those, and the result's own step.
    needed_until: BTreeSet<(usize, usize)>,
    keeps_everything: bool,
}

impl Scope {
    /// Sets `root.key`, such as `services.web`.
    pub fn set(&mut self, root: &str, key: &str, value: Value) {
        let root = self
            .context
            .entry(root)
            .or_insert_with(|| Map::new().into());
        if let Some(members) = root.as_object_mut() {
            members.insert(key.to_owned(), value);
        }
    }

    pub fn result(&self, step: usize) -> Option<&Value> {
        self.results.get(&step)
    }

    pub fn keep(&mut self, step: usize, result: Value, last_reader: usize) {
        self.results.insert(step, result);
        self.needed_until
            .extend((!self.keeps_everything).then_some((last_reader, step)));
    }

    /// From now on no result is forgotten, so that any step can be judged again.
    pub fn keep_everything(&mut self) {
        self.keeps_everything = true;
    }

    /// Gives the result that was there.
    pub fn replace(&mut self, step: usize, result: Option<Value>) -> Option<Value> {
        match result {
            Some(result) => self.results.insert(step, result),
            None => self.results.remove(&step),
        }
    }

    /// Forgets the results that only steps before this one needed.
    pub fn forget_before(&mut self, step: usize) {
        while let Some(&(_, ended)) = self
            .needed_until
            .first()
            .filter(|(reader, _)| *reader < step)
        {
            self.results.remove(&ended);
            self.needed_until.pop_first();
        }
    }

    /// A copy that has the results of these steps alone.
    pub fn with_only(&self, steps: impl Iterator<Item = usize>) -> Self {
        let steps = BTreeSet::from_iter(steps).into_iter();
        Self {
            context: self.context.clone(),
            results: steps
                .filter_map(|step| Some((step, self.result(step)?.clone())))
                .collect(),
            ..Self::default()
        }
    }
}
