//! Tells a build that lacked a download from a build that failed.
//!
//! Both exit with 1, and a step that expects a compiler error must not be satisfied by the former.

/// What Maven 3.8 and 3.9, and Gradle 8 and 9, say when a repository is out of reach.
const OUT_OF_REACH: &[&str] = &[
    "in offline mode and the artifact ",
    "Could not transfer artifact ",
    "Could not transfer metadata ",
    "No cached version of ",
    "No cached version available for offline mode",
    "Could not GET '",
    "Could not HEAD '",
];

/// What they say when a plugin or a dependency cannot be had, whatever the reason.
const NOT_HAD: &[&str] = &[
    "No plugin found for prefix ",
    "Error resolving version for plugin ",
    "or one of its dependencies could not be resolved",
    "Could not resolve dependencies for project ",
    "Could not collect dependencies for project ",
    "Could not find artifact ",
    "Failed to read artifact descriptor for ",
    "Non-resolvable parent POM",
    "Non-resolvable import POM",
    "was not found in any of the following sources",
    "Plugin with id '",
    "Could not resolve all ",
    "Cannot resolve external dependency ",
];

/// The tool's own words on what it could not get, if that is why it failed.
pub fn missing(stdout: &str, stderr: &str) -> Option<String> {
    // Gradle marks each cause but the first, which follows a heading.
    let mut is_headline = false;
    let lines: Vec<&str> = (stdout.lines().chain(stderr.lines()).map(str::trim))
        .filter_map(|line| {
            let whole = std::mem::replace(&mut is_headline, line == "* What went wrong:");
            let mut marks = ["[ERROR]", "[FATAL]", "> "].into_iter();
            marks
                .find_map(|mark| line.strip_prefix(mark))
                .or(whole.then_some(line))
        })
        .map(str::trim)
        .collect();
    let first = |signs: &[&str]| {
        (lines.iter()).position(|line| signs.iter().any(|sign| line.contains(sign)))
    };
    let Some(at) = first(OUT_OF_REACH) else {
        // The next line may name what it was.
        return first(NOT_HAD).map(|at| {
            lines[at..lines.len().min(at + 2)]
                .join(" ")
                .trim()
                .to_owned()
        });
    };
    // Gradle names the file on one line and the cause on another.
    let file = lines[..at]
        .last()
        .filter(|line| line.starts_with("Could not download "));
    Some(file.map_or_else(
        || lines[at].to_owned(),
        |file| format!("{file}: {}", lines[at]),
    ))
}

#[cfg(test)]
mod tests {
    use super::missing;

    #[test]
    fn names_what_gradle_could_not_download() {
        let stderr = "> Could not resolve all files.\n   > Could not download a-1.jar (g:a:1)\n      \
                      > No cached version available for offline mode\n";
        assert_eq!(
            missing("", stderr).unwrap(),
            "Could not download a-1.jar (g:a:1): No cached version available for offline mode"
        );
    }

    #[test]
    fn a_warning_or_a_quoted_source_line_is_not_the_cause() {
        let stdout = "[WARNING] Could not transfer metadata g:a/maven-metadata.xml\n\
                      [ERROR] A.java:[1,1] cannot find symbol\n";
        assert_eq!(
            missing(stdout, "    log(\"Could not GET '\" + nope);\n"),
            None
        );
    }
}
