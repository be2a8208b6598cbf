//! Seeded messages from samples.json: sound ones, and ones with a single damage.

use proofmark_core::suite::actions::mcp::Revision;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Map, Value, json};

#[derive(Debug)]
pub struct Case {
    pub revision: Revision,
    pub kind: &'static str,
    pub method: String,
    pub asked: Value,
    pub body: Value,
    /// The pointer to what was damaged. Empty for a sound message.
    pub place: String,
    /// What stands there now. None if it was removed.
    pub put: Option<Value>,
}

/// The name without its marks, if the revision has it.
fn in_revision(marked: &str, revision: Revision) -> Option<&str> {
    let mut parts = marked.split('@');
    let of = |letter: &str| Revision::ALL[usize::from(letter.as_bytes()[0] - b'A')];
    parts.next().filter(|_| {
        parts.all(|mark| match mark.strip_prefix('-') {
            Some(last) => revision <= of(last),
            None => revision >= of(mark),
        })
    })
}

fn fill(sample: &Value, parts: &Value, revision: Revision, rng: &mut TestRng) -> Option<Value> {
    Some(match sample {
        Value::String(name) if name.starts_with('$') => fill(
            &parts[in_revision(&name[1..], revision)?],
            parts,
            revision,
            rng,
        )?,
        Value::Array(items) => items
            .iter()
            .filter_map(|item| fill(item, parts, revision, rng))
            .collect(),
        Value::Object(fields) => {
            Value::Object(Map::from_iter(fields.iter().filter_map(|(key, field)| {
                let key = in_revision(key, revision)
                    .filter(|key| !key.ends_with('?') || rng.random_bool(0.75))?;
                Some((
                    key.trim_end_matches('?').to_owned(),
                    fill(field, parts, revision, rng)?,
                ))
            })))
        }
        other => other.clone(),
    })
}

/// The parent and key of every value within.
fn places(value: &Value, at: &str, found: &mut Vec<(String, String)>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key.clone(), field))
            .collect(),
        Value::Array(items) => (0..).map(|n: usize| n.to_string()).zip(items).collect(),
        _ => Vec::new(),
    };
    for (key, child) in children {
        places(child, &format!("{at}/{}", key.replace('/', "~1")), found);
        found.push((at.to_owned(), key));
    }
}

fn damage(case: &mut Case, rng: &mut TestRng) {
    let mut all = Vec::new();
    places(&case.body, "", &mut all);
    all.push((String::new(), "unknown".to_owned()));
    let (parent, key) = all.swap_remove(rng.random_range(0..all.len()));
    let pool = json!([null, 7, -1, 1.5, "7", "no such!", true, [], [7], {}, {"_odd": 7}]);
    case.put = pool.get(rng.random_range(0..14)).cloned();
    case.place = format!("{parent}/{}", key.replace('/', "~1"));
    match (case.body.pointer_mut(&parent).unwrap(), case.put.clone()) {
        (Value::Array(items), Some(put)) => items[key.parse::<usize>().unwrap()] = put,
        (Value::Array(items), None) => drop(items.remove(key.parse().unwrap())),
        (Value::Object(fields), Some(put)) => drop(fields.insert(key, put)),
        (fields, _) => drop(fields.as_object_mut().unwrap().remove(&key)),
    }
}

pub fn cases(seed: u8) -> Vec<Case> {
    let samples: Value = serde_json::from_str(include_str!("samples.json")).unwrap();
    let rng = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
    let mut all = Vec::new();
    for kind in ["result", "notification", "request"] {
        let of_kind = samples[kind].as_object().unwrap().iter();
        for ((name, sample), revision) in of_kind.flat_map(|one| Revision::ALL.map(|r| (one, r))) {
            let Some(name) = in_revision(name, revision) else {
                continue;
            };
            let mut size = Vec::new();
            places(
                &fill(sample, &samples["parts"], revision, rng).unwrap(),
                "",
                &mut size,
            );
            for round in 0..20 + 12 * size.len() {
                let mut case = Case {
                    revision,
                    kind,
                    method: name.split(' ').next().unwrap().to_owned(),
                    asked: match name.ends_with("as a task") {
                        true => json!({"name": "t", "task": {}}),
                        false => json!({}),
                    },
                    body: fill(sample, &samples["parts"], revision, rng).unwrap(),
                    place: String::new(),
                    put: None,
                };
                if kind == "result" && !revision.has_handshake() {
                    case.body["resultType"] = "complete".into();
                }
                if kind == "result" && rng.random_bool(0.5) {
                    case.body["_meta"] = json!({"com.example/key": 1});
                }
                if round % 6 != 0 {
                    damage(&mut case, rng);
                }
                all.push(case);
            }
        }
    }
    all
}
