//! Names for the files and folders that we make.

/// A name that is safe as a file name on every system.
pub fn safe_name(name: &str) -> String {
    let keep = |c: char| {
        if c.is_ascii_alphanumeric() || "-_.".contains(c) {
            c
        } else {
            '_'
        }
    };
    let safe: String = name.chars().take(60).map(keep).collect();
    match safe.trim_matches('.') {
        "" => "_".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}
