//! Compares a stored file with the one that its journal gives. Facts must agree; prose need not.

use super::contradiction::Contradiction;
use super::folder::{self, Flaw};
use crate::editions;
use crate::evidence::{Evaluation, Evidence};
use crate::journal::numbers::Precision;
use crate::journal::{Edition, ProseFields, differences, excerpt};
use crate::judge::stored_results;
use serde::Serialize;
use serde_json::Value;
use std::sync::LazyLock;

/// A file that `audit` makes again from the journal.
pub trait Derived: Serialize {
    /// Removes from its JSON all that a journal cannot vouch for. Digests and signatures cover that.
    fn keep_facts(file: &mut Value);
}

impl Derived for Evidence {
    fn keep_facts(file: &mut Value) {
        static PROSE: LazyLock<ProseFields> = LazyLock::new(ProseFields::of::<Evidence>);
        PROSE.remove_from(file);
        let results = items(file, "results").filter_map(|step| step.get_mut("result"));
        results.for_each(stored_results::keep_facts);
    }
}

impl Derived for Evaluation {
    fn keep_facts(file: &mut Value) {
        static PROSE: LazyLock<ProseFields> = LazyLock::new(ProseFields::of::<Evaluation>);
        PROSE.remove_from(file);
        // No journal says whether the work folder was kept, or by which folder the suite was named.
        if let Some(work) = file.get_mut("work").filter(|work| work.is_string()) {
            work.take();
        }
        let places = items(file, "failures").flat_map(|failure| items(failure, "places"));
        for path in places.filter_map(|place| place.get_mut("file")) {
            *path = (path.as_str().and_then(|path| path.rsplit('/').next())).into();
        }
    }
}

fn items<'a>(value: &'a mut Value, key: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    let list = value.get_mut(key).and_then(Value::as_array_mut);
    list.into_iter().flatten()
}

fn facts<T: Derived>(name: &str, bytes: &[u8]) -> Result<Value, Flaw> {
    let mut file: Value = folder::parse(name, bytes)?;
    Precision::Exact
        .settle(&mut file)
        .map_err(|error| Flaw::unreadable(name, error))?;
    T::keep_facts(&mut file);
    Ok(file)
}

pub fn require<T: Derived>(
    name: &str,
    stored: &[u8],
    derived: &T,
    edition: Edition,
) -> Result<(), Flaw> {
    let mut written = Vec::with_capacity(stored.len());
    serde_json::to_writer_pretty(&mut written, derived)
        .map_err(|error| Flaw::unreadable(name, error))?;
    if stored.trim_ascii_end() == written {
        return Ok(());
    }
    let (stored, derived) = (facts::<T>(name, stored)?, facts::<T>(name, &written)?);
    let show = |value: Option<&Value>| {
        value.map_or("nothing".to_owned(), |value| {
            excerpt(&value.to_string(), 120)
        })
    };
    let mut differences = differences(&stored, &derived).into_iter();
    match differences.find(|one| !(edition.is_first() && editions::one::allows(one))) {
        None => Ok(()),
        Some(first) => Err(Flaw::Contradiction(Contradiction::OtherFact {
            file: name.to_owned(),
            field: first.path,
            stored: show(first.left),
            derived: show(first.right),
        })),
    }
}
