//! What git knows of commits. One that it lacks, as in a shallow clone, is left out.

use super::run::tell;
use serde::Serialize;
use std::collections::HashMap;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Description {
    pub tags: Vec<String>,
    /// When it was committed, in RFC 3339.
    pub date: Option<String>,
    /// The first line of its message.
    pub subject: Option<String>,
}

pub fn is_hash(text: &str) -> bool {
    !text.is_empty() && (text.bytes()).all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// The object of this `kind` that each hash leads to. They can come from a bundle, so anything that
/// is not a hash is dropped before git sees it.
fn peel<'a>(hashes: impl IntoIterator<Item = &'a str>, kind: &str) -> HashMap<String, String> {
    let hashes = hashes.into_iter().filter(|hash| is_hash(hash));
    let input = String::from_iter(hashes.map(|hash| format!("{hash}^{{{kind}}} {hash}\n")));
    let format = "--batch-check=%(rest) %(objectname)";
    let found = tell(&["--no-replace-objects", "cat-file", format], input).unwrap_or_default();
    let pairs = found.lines().filter_map(|line| line.split_once(' '));
    pairs
        .filter(|(_, object)| is_hash(object))
        .map(|(hash, object)| (hash.to_owned(), object.to_owned()))
        .collect()
}

pub fn trees<'a>(commits: impl IntoIterator<Item = &'a str>) -> HashMap<String, String> {
    peel(commits, "tree")
}

/// By full hash.
pub fn describe<'a>(commits: impl IntoIterator<Item = &'a str>) -> HashMap<String, Description> {
    let known = peel(commits, "commit");
    // Without a commit to show, `log` would show HEAD.
    if known.is_empty() {
        return HashMap::new();
    }
    let args = [
        "log",
        "--no-walk=unsorted",
        "--stdin",
        "--no-show-signature",
        "--decorate=short",
        "--decorate-refs=refs/tags",
        "--encoding=UTF-8",
        "--format=%H%x00%D%x00%cI%x00%s",
    ];
    let input = String::from_iter(known.values().map(|hash| format!("{hash}\n")));
    let described = |line: &str| {
        let [hash, tags, date, subject] = Vec::from_iter(line.splitn(4, '\0')).try_into().ok()?;
        let tags = tags.split(", ").filter_map(|tag| tag.strip_prefix("tag: "));
        let description = Description {
            tags: tags.map(str::to_owned).collect(),
            date: Some(date.to_owned()),
            subject: Some(subject.to_owned()),
        };
        Some((hash.to_owned(), description))
    };
    let listed = tell(&args, input).unwrap_or_default();
    listed.lines().filter_map(described).collect()
}
