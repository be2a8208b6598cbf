//! A journal read into the judge: any bytes, and a real journal with edits that the bytes choose.
#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use proofmark_core::judge::Judge;
use proofmark_core::suite::Suite;
use proofmark_core::suite::plan::{Inputs, Plan};
use proofmark_core::suite::rules::Rulebook;
use proofmark_format::journal::{Entry, Event, LaneStatus, Outcome, file};
use serde_json::{Map, Value, json};
use std::sync::Arc;

struct Recorded {
    suite: Suite,
    plan: Arc<Plan>,
    lines: Vec<Value>,
}

thread_local!(static RECORDED: Recorded = Recorded::load());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    RECORDED.with(|recorded| {
        if bytes.starts_with(b"{") {
            recorded.passes(bytes);
        } else if let Ok(lines) = edit(recorded.lines.clone(), &mut Unstructured::new(bytes)) {
            recorded.passes(&join(&lines));
        }
    });
});

impl Recorded {
    fn load() -> Self {
        let text = include_bytes!("../../journal.yaml").to_vec();
        let files = [("journal.yaml".to_owned(), text)].into();
        let suite = Suite::from_tree(files, "journal.yaml", Rulebook::TODAY).unwrap();
        let (vars, matrix, os) = (&Map::new(), &Map::new(), std::env::consts::OS);
        let plan = Arc::new(suite.plan(Inputs::new(vars, matrix, os)).unwrap());
        let path = std::env::var("FUZZ_JOURNAL").expect("scripts/fuzz sets FUZZ_JOURNAL");
        let journal = std::fs::read_to_string(path).unwrap();
        let lines = journal.lines().map(|line| line.parse().unwrap()).collect();
        let recorded = Self { suite, plan, lines };
        // The control: if nothing could pass, nothing would be checked.
        assert!(recorded.passes(&join(&recorded.lines)));
        recorded
    }

    fn passes(&self, journal: &[u8]) -> bool {
        let entries: Vec<Entry> = file::read(journal).flatten().collect();
        let mut judge = Judge::new(self.plan.clone());
        for entry in &entries {
            judge.observe(entry.clone());
        }
        let verdict = judge.conclude(&self.suite);
        let passed = verdict.status == LaneStatus::Passed;
        // A verdict that is put down to redaction has no proof, and the audit says so.
        if passed && verdict.counts.unverifiable == 0 {
            self.demand_proof(&entries);
        }
        passed
    }

    /// What journal.yaml demands, worked out without the judge.
    fn demand_proof(&self, entries: &[Entry]) {
        let [first, .., last] = entries else {
            panic!("an empty journal passed");
        };
        let (Event::Begin(begin), Event::End(end)) = (&first.event, &last.event) else {
            panic!("a journal without both ends passed");
        };
        assert!(end.halt.is_none());
        assert!(entries.iter().zip(0..).all(|(entry, seq)| entry.seq == seq));
        // A narrowed lane leaves scenarios out, and gets no evidence.
        if !begin.only.is_empty() {
            return;
        }
        for step in &self.plan.steps {
            let latest = entries.iter().rev().find_map(|entry| match &entry.event {
                Event::Attempt(attempt) if attempt.step == step.index => Some(attempt),
                _ => None,
            });
            let attempt = latest.expect("a step with no attempt passed");
            let Outcome::Reply(reply) = &attempt.outcome else {
                panic!("a fault passed");
            };
            match (step.action.name(), attempt.request.as_str()) {
                ("run", _) => assert_eq!(reply["exit"].as_f64(), Some(0.0)),
                ("file", Some("marker")) => assert_eq!(reply["text"], begin.context["nonce"]),
                ("file", _) => assert_eq!(reply["exists"], false),
                _ => {}
            }
        }
    }
}

fn join(lines: &[Value]) -> Vec<u8> {
    let lines = lines.iter().map(|line| format!("{line}\n"));
    lines.collect::<String>().into_bytes()
}

fn edit(mut lines: Vec<Value>, choices: &mut Unstructured<'_>) -> Result<Vec<Value>> {
    let renumbers: bool = choices.arbitrary()?;
    for _ in 0..choices.int_in_range(1..=6)? {
        let (one, other) = (
            choices.choose_index(lines.len())?,
            choices.choose_index(lines.len())?,
        );
        match choices.int_in_range(0..=7)? {
            0 => drop(lines.remove(one)),
            1 => lines.swap(one, other),
            2 => lines.insert(one, lines[other].clone()),
            3 => {
                let copy = pick(&mut lines[other], choices)?.clone();
                *pick(&mut lines[one], choices)? = copy;
            }
            4 => {
                if let Value::Object(map) = pick(&mut lines[one], choices)? {
                    let name: &str =
                        choices.choose(&["unredacted_passed", "cut", "json", "text"])?;
                    map.insert(name.to_owned(), scalar(choices)?);
                }
            }
            _ => *pick(&mut lines[one], choices)? = scalar(choices)?,
        }
    }
    // As a forger would, so that the edits reach more than the check of the order.
    if renumbers {
        let mut now = 0;
        for (seq, line) in lines.iter_mut().filter(|line| line.is_object()).enumerate() {
            now = line["ms"].as_u64().unwrap_or(0).max(now);
            (line["seq"], line["ms"]) = (seq.into(), now.into());
        }
    }
    Ok(lines)
}

/// Some part of `value`, more often a deep one.
fn pick<'a>(value: &'a mut Value, choices: &mut Unstructured<'_>) -> Result<&'a mut Value> {
    let count = value.as_object().map_or(0, Map::len);
    if count == 0 || choices.int_in_range(0..=7)? == 7 {
        return Ok(value);
    }
    let index = choices.choose_index(count)?;
    pick(
        value
            .as_object_mut()
            .unwrap()
            .values_mut()
            .nth(index)
            .unwrap(),
        choices,
    )
}

fn scalar(choices: &mut Unstructured<'_>) -> Result<Value> {
    Ok(match choices.int_in_range(0..=6)? {
        0 => Value::Null,
        1 => choices.arbitrary::<bool>()?.into(),
        2 => choices.int_in_range(0..=12)?.into(),
        3 => (u64::MAX - choices.int_in_range(0..=2000)?).into(),
        4 => choices.arbitrary::<&str>()?.into(),
        5 => json!([]),
        _ => json!({}),
    })
}
