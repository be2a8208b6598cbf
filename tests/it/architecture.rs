//! Imports point one way, and the judge stays pure.

mod circles;
mod imports;

use crate::common::{files_below, repo};
use imports::{Crate, Imports};
use std::path::Path;
use std::sync::LazyLock;

fn our_crate() -> Crate {
    let src = repo("src");
    let read = |file: &Path| {
        let name = file.strip_prefix(&src).unwrap().to_str().unwrap();
        (name.to_owned(), std::fs::read_to_string(file).unwrap())
    };
    let files = files_below(src.as_ref());
    let sources = files
        .iter()
        .filter(|file| file.extension().is_some_and(|extension| extension == "rs"));
    Crate::parse(&sources.map(|file| read(file)).collect::<Vec<_>>())
}

/// No file in the folder may hold one of the words, nor a path that does once it is spelt out.
fn forbid(folder: &str, words: &[&str]) {
    static IMPORTS: LazyLock<Imports> = LazyLock::new(|| our_crate().imports());
    let files = files_below(repo(&format!("src/{folder}")).as_ref());
    assert!(!files.is_empty());
    for file in files {
        let source = std::fs::read_to_string(&file).unwrap();
        for word in words {
            assert!(!source.contains(word), "{} uses {word}", file.display());
        }
    }
    forbid_paths(&IMPORTS, folder, words);
}

fn forbid_paths(imports: &Imports, folder: &str, words: &[&str]) {
    for (from, path) in imports {
        if from.get(1).is_some_and(|top| top == folder) {
            let (from, path) = (from.join("::"), path.join("::"));
            for word in words {
                assert!(!path.contains(word), "{from} uses {word}");
            }
        }
    }
}

#[test]
#[should_panic(expected = "crate::judge::checks uses crate::drivers")]
fn a_grouped_import_from_above_is_refused() {
    let files = [
        ("lib.rs", ""),
        ("judge/checks.rs", "use crate::{suite, drivers::{http}};"),
    ];
    let imports = Crate::parse(&files).imports();
    forbid_paths(&imports, "judge", &["crate::drivers"]);
}

#[test]
fn no_siblings_import_each_other() {
    let circles = circles::circles(&our_crate());
    assert!(circles.is_empty(), "{circles:#?}");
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
        "crate::protocol",
    ];
    ["suite", "journal"]
        .into_iter()
        .for_each(|folder| forbid(folder, &above));
    forbid("protocol", &above[..6]);
    forbid("judge", &above[..5]);
    forbid("drivers", &[&above[..4], &above[5..6]].concat());
    ["engine", "evidence", "report"]
        .into_iter()
        .for_each(|folder| forbid(folder, &above[..1]));
}

#[test]
fn the_judge_has_no_clock_and_no_input_or_output() {
    for folder in ["judge", "protocol"] {
        forbid(
            folder,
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
}

/// Drivers hold text that is not redacted yet, and half a secret is found by nothing.
#[test]
fn no_driver_cuts_a_text() {
    forbid(
        "drivers",
        &["excerpts::excerpt", "excerpts::shorten", "char_indices"],
    );
}
