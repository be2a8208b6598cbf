//! What differs from run to run, or from machine to machine.

use crate::common::{PROOFMARK, Sandbox};
use regex::{Captures, Regex};
use std::env::consts::{ARCH, OS};
use std::sync::LazyLock;

const PATTERNS: [(&str, &str); 5] = [
    (r"\d{8}T\d{6}Z-[0-9a-f]{8}", "[RUN]"),
    (r"\(\d+\.\d+s\)", "([TIME])"),
    (r"\[TEMP\].proofmark-\w+", "[WORK]"),
    (r"[A-Z][a-z .]+ \(os error [23]\)", "[NOT FOUND]"),
    // This heading is as wide as the platform below it.
    (r"  platform +commit", "  platform    commit"),
];

pub fn masked(sandbox: &Sandbox, output: &str) -> String {
    static MASKS: LazyLock<[(Regex, &str); 5]> =
        LazyLock::new(|| PATTERNS.map(|(pattern, mask)| (Regex::new(pattern).unwrap(), mask)));
    static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\S*\[(RUN|WORK)\]\S*").unwrap());
    // Under Wine, Cargo's path lacks the drive that the binary finds for itself.
    let absolute = std::path::absolute(PROOFMARK).unwrap();
    let mut output = output
        .replace(absolute.to_str().unwrap(), "[PROOFMARK]")
        .replace(PROOFMARK, "[PROOFMARK]")
        .replace(sandbox.dir().to_str().unwrap(), "[PROJECT]")
        .replace(sandbox.temp().to_str().unwrap(), "[TEMP]")
        .replace(&format!("{OS} {ARCH}"), "[PLATFORM]")
        .replace(env!("CARGO_PKG_VERSION"), "[VERSION]");
    for (pattern, mask) in MASKS.iter() {
        output = pattern.replace_all(&output, *mask).into_owned();
    }
    let with_slashes = |path: &Captures| path[0].replace('\\', "/");
    PATH.replace_all(&output, with_slashes).into_owned()
}
