//! Names for the files and folders that we make.

/// A name that is safe as a file name on every system.
pub fn safe_name(name: &str) -> String {
    let is_unsafe = |c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c);
    let safe = String::from_iter(name.chars().take(60)).replace(is_unsafe, "_");
    match safe.trim_matches('.') {
        "" => "_".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}
