//! Imports point one way, and the judge stays pure.

use crate::common::{files_below, repo};

fn forbid(folder: &str, words: &[&str]) {
    let files = files_below(repo(&format!("src/{folder}")).as_ref());
    assert!(!files.is_empty());
    for file in files {
        let source = std::fs::read_to_string(&file).unwrap();
        words
            .iter()
            .for_each(|word| assert!(!source.contains(word), "{} uses {word}", file.display()));
    }
}

#[test]
fn no_layer_imports_one_above_it() {
    let above = [
        "crate::cli",
        "crate::engine",
        "crate::evidence",
        "crate::report",
        "crate::drivers",
        "crate::judge",
    ];
    ["suite", "journal"]
        .into_iter()
        .for_each(|folder| forbid(folder, &above));
    forbid("judge", &above[..5]);
    forbid("drivers", &[&above[..4], &above[5..]].concat());
    ["engine", "evidence", "report"]
        .into_iter()
        .for_each(|folder| forbid(folder, &above[..1]));
}

#[test]
fn the_judge_has_no_clock_and_no_input_or_output() {
    forbid(
        "judge",
        &[
            "std::fs",
            "std::io",
            "std::env",
            "std::net",
            "std::process",
            "tokio",
            "Instant",
            "SystemTime",
        ],
    );
}
