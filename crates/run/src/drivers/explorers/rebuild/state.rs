//! Changes what lies beside the sources: the commit, a variable, or a flag in a build file.

use super::change::Change;
use super::search::Search;
use super::site::RunSettings;
use super::{CURRENT, UNBUILT, extension_of, name_of};
use crate::drivers::editor;
use crate::journal::Fault;
use crate::journal::builds::TrialKind;
use crate::suite::actions::rebuild::{COMMIT, FLAG, VARIABLE};
use regex::Regex;
use std::collections::BTreeSet;

/// How a program that the build runs reads a variable.
const AT_RUN_TIME: &str = r#"(?:env::var(?:_os)?|[gG]etenv|LookupEnv|environ(?:\.get)?|ENV(?:\.fetch)?|process\.env)[(\[{.]\s*["']?([A-Z][A-Z0-9_]+)"#;
/// How any source has one built in.
const AT_BUILD_TIME: &str = r#"(?:env!\(\s*"|import\.meta\.env\.|process\.env\.)([A-Z][A-Z0-9_]+)"#;
/// A variable with a default, in a makefile or a shell script.
const WITH_DEFAULT: &str = r"(?m)^([A-Z][A-Z0-9_]+)\s*\?=|\$\{([A-Z][A-Z0-9_]+):?[-=+]";
/// Those of the system, of a tool itself, or that name a program or a place.
const NOT_OURS: &str = r"^(PATH|HOME|USER|PWD|SHELL|TE?MP|TMPDIR|LANG|TZ|TARGET|HOST|PROFILE|OPT_LEVEL|DEBUG|NUM_JOBS|CC|CXX|AR|AS|LD|MAKE.*|INSTALL.*|PKG_CONFIG.*|CARGO.*|RUST.*|DEP_.*|LC_.*|.*DIR|.*_HOME|.*PREFIX)$";

pub async fn new_commit(search: &Search<'_>) -> Result<(), Fault> {
    let site = search.lab.site;
    if search.survey.record.reads_repository
        && search.owns(COMMIT)
        && site.path(UNBUILT, ".git").is_dir()
    {
        site.mirror(UNBUILT, CURRENT).await?;
        // Git may be missing, or refuse to commit in the middle of a merge.
        let unmerged = site
            .ask(&["git", "ls-files", "--unmerged"], &RunSettings::default())
            .await;
        if unmerged.is_some_and(|files| files.is_empty()) {
            search
                .settle(TrialKind::Commit, vec![Change::commit()], None)
                .await?;
        }
    }
    Ok(())
}

fn text_of(search: &Search<'_>, file: &str) -> String {
    String::from_utf8_lossy(&search.lab.site.source(file).unwrap_or_default()).into_owned()
}

/// The inputs that run as a part of the build, each with its text.
pub fn script_texts<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (&'a String, String)> {
    let survey = &search.survey;
    let runs = |file: &&String| {
        let is_script = survey.scripts.contains(*file) || survey.record.build_files.contains(*file);
        let is_known = name_of(file).starts_with("build.") || name_of(file).contains(".config.");
        (is_script || is_known) && !survey.configuring.contains(*file)
    };
    survey
        .record
        .inputs
        .iter()
        .filter(runs)
        .map(|file| (file, text_of(search, file)))
}

/// No trace shows that a variable is read, so the names come from the sources.
pub async fn variables(search: &Search<'_>) -> Result<(), Fault> {
    if !search.owns(VARIABLE) {
        return Ok(());
    }
    let regex = |pattern| Regex::new(pattern).map_err(Fault::invalid);
    let (at_run_time, at_build_time) = (regex(AT_RUN_TIME)?, regex(AT_BUILD_TIME)?);
    let (with_default, not_ours) = (regex(WITH_DEFAULT)?, regex(NOT_OURS)?);
    let mut names = BTreeSet::new();
    let mut scan = |pattern: &Regex, text: &str| {
        let found = pattern
            .captures_iter(text)
            .filter_map(|it| it.get(1).or(it.get(2)));
        names.extend(found.map(|name| name.as_str().to_owned()));
    };
    let mut set_by_scripts = String::new();
    for (_, text) in script_texts(search) {
        scan(&at_run_time, &text);
        scan(&with_default, &text);
        set_by_scripts += &text;
    }
    let may_embed = |file: &&String| {
        ["rs", "js", "jsx", "mjs", "ts", "tsx", "vue"].contains(&extension_of(file))
    };
    for file in search.survey.record.inputs.iter().filter(may_embed) {
        scan(&at_build_time, &text_of(search, file));
    }
    let (site, has_rules) = (search.lab.site, search.survey.record.has_rules);
    names.retain(|name| {
        !not_ours.is_match(name)
            && !set_by_scripts.contains(&format!("rustc-env={name}="))
            && site.trials.wants(name)
    });
    let change = |name: &String| match site.spec.env.get(name) {
        _ if name.ends_with("FLAGS") => Change::variable(name, "-O1"),
        Some(value) => Change::variable(name, &format!("{value}1")),
        None => Change::variable(name, "1"),
    };
    // With rules it could only warn.
    if !has_rules || search.has_spare_time() {
        search
            .screen(TrialKind::Variable, names.iter().map(change).collect())
            .await?;
    }
    Ok(())
}

pub async fn flags(search: &Search<'_>) -> Result<(), Fault> {
    let (record, mut changes) = (&search.survey.record, Vec::new());
    let is_manual = |file: &String| {
        search.survey.configuring.contains(file) && record.build_files.contains(file)
    };
    for file in search.inputs().filter(|file| !is_manual(file)) {
        // Other tools track their own flags well.
        let is_untracked = record.build_files.contains(file) && changes.is_empty();
        let is_essential =
            is_untracked || !record.has_rules && search.survey.scripts.contains(file);
        if search.may_try(FLAG) && changes.len() < 2 && (is_essential || search.has_spare_time()) {
            let bytes = search.lab.site.source(file)?;
            let edits = editor::flag_edits(file, &bytes, search.lab.seed());
            changes.extend(edits.first().map(|edit| Change::edit(file, &bytes, edit)));
        }
    }
    search.screen(TrialKind::Flag, changes).await.map(drop)
}
