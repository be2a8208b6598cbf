//! Whole outputs, held against the files in `tests/transcripts`. docs/contributing.md has the format.

mod masks;
mod play;

use crate::common::repo;
use snapbox::{Assert, Data};
use std::fs;

fn check(name: &str) {
    let path = repo(&format!("tests/transcripts/{name}.txt"));
    let played = play::play(&fs::read_to_string(&path).unwrap());
    // Raw, so that no `...` or `[..]` in a message is taken for a wildcard.
    let expected = Data::read_from(path.as_ref(), None).raw();
    Assert::new().action_env("SNAPSHOTS").eq(played, expected);
}

/// One test for each file.
macro_rules! transcripts {
    ($($name:ident,)*) => {
        const LISTED: &[&str] = &[$(stringify!($name)),*];
        $(
            #[test]
            fn $name() {
                check(stringify!($name));
            }
        )*
    };
}

transcripts! {
    audit_slips,
    client_steps,
    failures,
    init,
    language,
    policy,
    policy_errors,
    suite_slips,
    suites_that_check_nothing,
    usage,
}

#[test]
fn every_file_is_listed() {
    for file in fs::read_dir(repo("tests/transcripts")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        let listed = name
            .strip_suffix(".txt")
            .is_some_and(|name| LISTED.contains(&name));
        assert!(listed, "add {name} to `transcripts!`");
    }
}
