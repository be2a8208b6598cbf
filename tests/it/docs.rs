//! The manual stays true: its suites are valid, its commands exist and its links lead somewhere.

mod codes;
// The default of `check --os` is the system that runs it.
#[cfg(target_os = "linux")]
mod commands;
#[cfg(unix)]
mod lessons;

use crate::common::{PROOFMARK, Sandbox, files_below, repo};
use std::path::PathBuf;

fn page(name: &str) -> String {
    std::fs::read_to_string(repo(&format!("docs/{name}.md"))).unwrap()
}

fn pages() -> Vec<(PathBuf, String)> {
    let pages = files_below(repo("docs").as_ref())
        .into_iter()
        .filter(|page| page.extension().unwrap() == "md");
    pages
        .chain(["README.md", "CHANGELOG.md"].map(|name| repo(name).into()))
        .map(|page| (page.clone(), std::fs::read_to_string(page).unwrap()))
        .collect()
}

fn blocks<'a>(text: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    text.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn every_whole_suite_in_the_manual_is_valid() {
    let mut checked = 0;
    for (page, text) in pages() {
        for suite in
            blocks(&text, "yaml").filter(|block| block.lines().any(|line| line == "scenarios:"))
        {
            let ran = Sandbox::with_suite(suite).run(&["check"]);
            assert_eq!(ran.code, Some(0), "{}: {}", page.display(), ran.text());
            checked += 1;
        }
    }
    assert!(checked >= 4);
}

#[test]
fn the_suites_of_the_reference_pass() {
    let text = ["suites", "services", "files", "models"].map(page).concat();
    for suite in blocks(&text, "yaml") {
        Sandbox::with_suite(&suite.replace("[proofmark,", &format!("['{}',", PROOFMARK)))
            .run(&["run", "--witnesses"])
            .exits(0);
    }
}

#[test]
fn every_example_suite_is_valid() {
    let examples = std::fs::read_dir(repo("suites/examples"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for example in examples.filter(|path| {
        path.extension()
            .is_some_and(|extension| extension == "yaml")
    }) {
        Sandbox::new()
            .run(&["check", example.to_str().unwrap()])
            .exits(0);
    }
}

#[test]
fn every_command_in_the_manual_is_one_that_the_binary_takes() {
    let mut checked = 0;
    for (page, text) in pages() {
        let scripts: String = ["sh", "console", "bash"]
            .into_iter()
            .flat_map(|language| blocks(&text, language))
            .collect();
        for line in scripts.replace("\\\n", " ").lines() {
            let line = line
                .trim()
                .trim_start_matches("$ ")
                .replace("cargo run --release --", "proofmark");
            if line.starts_with("proofmark ") {
                let words = shell_words::split(&line)
                    .unwrap()
                    .into_iter()
                    .take_while(|word| !["|", ">", ">>", "&&", "||", "&"].contains(&word.as_str()));
                let parsed = proofmark::cli::command().try_get_matches_from(words);
                assert!(
                    parsed
                        .as_ref()
                        .err()
                        .is_none_or(|error| !error.use_stderr()),
                    "{}: {line}: {parsed:?}",
                    page.display()
                );
                checked += 1;
            }
        }
    }
    assert!(checked >= 10);
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    for (page, text) in pages() {
        let prose: String = text
            .split("```")
            .step_by(2)
            .flat_map(|part| part.split('`').step_by(2))
            .collect();
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.starts_with("http"))
        {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() {
                page.clone()
            } else {
                page.with_file_name(path)
            };
            assert!(target.exists(), "{}: {link}", page.display());
            let slug = |heading: &str| {
                heading
                    .trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(|c: char| !c.is_alphanumeric() && c != '-', "")
            };
            let has_anchor = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(
                anchor.is_empty() || has_anchor(),
                "{}: {link}",
                page.display()
            );
        }
    }
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = std::fs::read_to_string(repo("README.md")).unwrap();
    for (page, _) in pages() {
        let name = page.file_name().unwrap().to_str().unwrap();
        let is_linked = ["docs/", ""]
            .iter()
            .any(|folder| readme.contains(&format!("]({folder}{name})")));
        assert!(is_linked || name == "README.md", "{name}");
    }
}

#[test]
fn the_changelog_has_each_row_of_the_rule_table_since_the_first_release() {
    let changelog = std::fs::read_to_string(repo("CHANGELOG.md")).unwrap();
    for rule in (proofmark_core::suite::rules::TABLE.iter()).filter(|rule| !rule.since.is_first()) {
        assert!(changelog.contains(&format!("| `{rule}` |")), "{rule}");
    }
}
