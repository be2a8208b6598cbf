//! Templates, the expressions in them, and whole suites as far as their plans.
#![no_main]

use proofmark_core::judge::lints;
use proofmark_core::suite::cel::{Binding, Program};
use proofmark_core::suite::plan::Inputs;
use proofmark_core::suite::rules::Rulebook;
use proofmark_core::suite::template::{Piece, split};
use proofmark_core::suite::{Error, Suite};
use proofmark_format::journal::numbers::Precision;
use serde_json::json;
use std::borrow::Cow;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(text) = str::from_utf8(bytes) {
        check_template(text);
    }
    if let Err(error) = plan(bytes) {
        assert!(!error.to_string().is_empty());
    }
});

/// The pieces hold all of the text, and an expression gives the same value or error each time, which is
/// what lets an audit repeat a verdict.
fn check_template(text: &str) {
    let Ok(pieces) = split(text) else { return };
    let result =
        json!({ "n": 7, "text": "é x", "list": [1, 2.5, null], "map": { "a": 1, "b": [] } });
    let mut joined = String::new();
    for piece in pieces {
        match piece {
            Piece::Text(text) => {
                assert!(!text.contains("${{"));
                joined += text;
            }
            Piece::Expression(source) => {
                joined += &["${{", source, "}}"].concat();
                if let Ok(program) = Program::compile(source, Precision::Exact) {
                    let variables = [("result", Binding::Value(Cow::Borrowed(&result)))];
                    let value = || program.evaluate(&variables).map_err(|failed| failed.error);
                    assert_eq!(value(), value(), "{source}");
                }
            }
        }
    }
    let dense = |text: &str| text.replace(char::is_whitespace, "");
    assert_eq!(dense(&joined), dense(text));
}

/// A plan has a scenario, and its steps wait only for earlier ones.
fn plan(bytes: &[u8]) -> Result<(), Error> {
    let files = [("fuzz.yaml".to_owned(), bytes.to_vec())].into();
    let suite = Suite::from_tree(files, "fuzz.yaml", Rulebook::TODAY)?;
    let (vars, os) = (&suite.vars(), "linux");
    for lane in suite.lanes(vars, os)?.iter().take(4) {
        let matrix = &lane.matrix;
        let plan = suite.plan(Inputs::new(vars, matrix, os))?;
        if let Some((_, problem)) = lints::objections(&plan).next() {
            return Err(suite.locate(problem));
        }
        assert!(plan.scenarios().next().is_some());
        assert!(plan.scenarios().all(|scenario| !scenario.steps.is_empty()));
        for (index, step) in plan.steps.iter().enumerate() {
            assert!(step.index == index && step.after.iter().all(|&before| before < index));
        }
    }
    Ok(())
}
