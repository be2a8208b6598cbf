//! What the crates' borders cannot hold: the order of modules within one, and a pure judge.

use crate::common::{files_below, repo};

/// No file in the folder may hold one of the words.
fn forbid(folder: &str, words: &[&str]) {
    let files = files_below(repo(&format!("crates/{folder}")).as_ref());
    assert!(!files.is_empty());
    for file in files {
        let source = std::fs::read_to_string(&file).unwrap();
        for word in words {
            assert!(!source.contains(word), "{} uses {word}", file.display());
        }
    }
}

#[test]
fn no_module_imports_one_above_it() {
    let above = ["crate::bundle", "crate::judge", "crate::protocol"];
    forbid("core/src/suite", &above);
    forbid("core/src/protocol", &above[..2]);
    forbid("core/src/judge", &above[..1]);
    forbid("run/src/drivers", &["crate::engine", above[0], above[1]]);
}

#[test]
fn the_judge_has_no_clock_and_no_input_or_output() {
    forbid("core", &["std::net", "std::process", "tokio", "duct::"]);
    for folder in ["core/src/judge", "core/src/protocol"] {
        forbid(
            folder,
            &["std::fs", "std::io", "std::env", "Instant", "SystemTime"],
        );
    }
}

/// Drivers hold text that is not redacted yet, and half a secret is found by nothing.
#[test]
fn no_driver_cuts_a_text() {
    forbid("run/src/drivers", &["excerpt(", "shorten(", "char_indices"]);
}
