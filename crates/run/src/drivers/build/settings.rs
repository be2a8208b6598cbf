//! The settings files of a Maven build, whose `${env.NAME}` variables it must be given.

use super::user::User;
use std::fs;
use std::path::{Path, PathBuf};

/// The options that name one, the longest first.
const OPTIONS: [&str; 14] = [
    "--install-toolchains",
    "--global-toolchains",
    "--install-settings",
    "--project-settings",
    "--global-settings",
    "--toolchains",
    "--settings",
    "-gs",
    "-gt",
    "-is",
    "-it",
    "-ps",
    "-s",
    "-t",
];

/// The text of all of them. `args` are those of the step and of `MAVEN_ARGS`.
pub fn text(dir: &Path, maven_home: Option<&Path>, args: &[String], user: &User) -> String {
    let top = (dir.ancestors().find(|dir| dir.join(".mvn").is_dir())).unwrap_or(dir);
    let read = |path: PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into();
    let config: String = read(top.join(".mvn/maven.config"));
    // Maven 3.8 reads that file by words, and later ones by lines.
    let readings = [
        args.iter().map(String::as_str).collect(),
        config.split_whitespace().collect(),
        Vec::from_iter(config.lines()),
    ];
    let named = readings.iter().flat_map(|words| named(words));
    let named = named.flat_map(|name| {
        let name = (name.replace("${maven.multiModuleProjectDirectory}", "."))
            .replace("${session.rootDirectory}", ".");
        [dir.join(&name), top.join(&name)]
    });
    let usual = [
        user.in_home(".m2/settings.xml"),
        user.in_home(".m2/toolchains.xml"),
        Some(top.join(".mvn/settings.xml")),
        maven_home.map(|home| home.join("conf/settings.xml")),
    ];
    let files = named.chain(usual.into_iter().flatten());
    files.filter(|file| file.is_file()).map(read).collect()
}

/// From `-s FILE`, `-sFILE` and `--settings=FILE`.
fn named<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let name = |(at, word): (usize, &&'a str)| {
        let rest = OPTIONS
            .iter()
            .find_map(|option| word.trim().strip_prefix(option))?;
        let name = match rest.trim_start_matches(['=', ' ']) {
            "" => words.get(at + 1)?.trim(),
            name => name,
        };
        Some(name.trim_matches('"'))
    };
    words.iter().enumerate().filter_map(name).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_spelling_of_an_option_names_its_file() {
        let words = [
            "-s",
            "a b",
            "-X",
            "-gsc",
            "--settings=d",
            "--toolchains",
            "e",
            "-s \"f\"",
            "-s",
        ];
        assert_eq!(super::named(&words), ["a b", "c", "d", "e", "f"]);
    }
}
