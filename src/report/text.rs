//! Writes to the terminal. Whatever a subject or a user wrote stays text there.

use crate::suite::Place;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::OnceLock;

static LOST: OnceLock<std::io::Error> = OnceLock::new();

/// Spells out control characters, and breaks up what a CI runner would take as a command.
pub fn inert(text: &str) -> String {
    let is_hidden = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let spell = |c: char| {
        if is_hidden(c) {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    };
    let text: String = text.replace("\r\n", "\n").chars().map(spell).collect();
    let defuse = |line: &str| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", "\\::", 1)
        } else {
            line.to_owned()
        }
    };
    let lines = Vec::from_iter(text.split('\n').map(defuse));
    without_ci_commands(lines.join("\n"), "\\[")
}

/// Spells the bracket otherwise in the marks that CI runners obey anywhere in a line.
fn without_ci_commands(text: String, bracket: &str) -> String {
    ["##", "##vso", "##teamcity"]
        .iter()
        .fold(text, |text, mark| {
            text.replace(&format!("{mark}["), &format!("{mark}{bracket}"))
        })
}

/// Writes a line to standard output. A reader that has gone away does not stop the run.
pub fn out(line: &str) {
    if let Err(error) = writeln!(std::io::stdout(), "{line}")
        && error.kind() != ErrorKind::BrokenPipe
    {
        LOST.get_or_init(|| error);
    }
}

/// Why something that [`out`] was given never arrived.
pub fn lost_output() -> Option<&'static std::io::Error> {
    LOST.get()
}

pub fn err(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// It reads back as the same value, but is no command in a CI log.
pub fn inert_json(value: &impl serde::Serialize) -> String {
    let text = serde_json::to_string_pretty(value).unwrap_or_default();
    without_ci_commands(text, "\\u005b")
}

/// Prints a command's `--json` output.
pub fn json(value: &impl serde::Serialize) {
    out(&inert_json(value));
}

pub fn has_colour(stream: &impl IsTerminal) -> bool {
    let var = |name| std::env::var_os(name).unwrap_or_default();
    stream.is_terminal() && var("NO_COLOR").is_empty() && var("TERM") != "dumb"
}

/// A message over the lines of the suite that it is about.
pub fn diagnostic(message: &str, places: &[Place], help: Option<&str>, colour: bool) -> String {
    let shown: Vec<_> = places
        .iter()
        .map(|place| (place, inert(&place.file), inert(&place.source)))
        .collect();
    let snippets = shown
        .iter()
        .enumerate()
        .map(|(index, (place, file, source))| {
            let start = source
                .char_indices()
                .nth((place.column as usize).saturating_sub(1))
                .map_or(source.len(), |(at, _)| at);
            let word = source[start..]
                .find([' ', ',', ':', '}', ']'])
                .filter(|&length| length > 0);
            let mark = start..word.map_or(source.len(), |length| start + length);
            let annotation = AnnotationKind::Primary
                .span(mark)
                .label((index > 0).then_some("from here"));
            Snippet::source(source)
                .line_start(place.line as usize)
                .path(file)
                .annotation(annotation)
        });
    let help = help.map(|help| Level::HELP.message(inert(help)));
    let group = Level::ERROR
        .primary_title(inert(message))
        .elements(snippets)
        .elements(help);
    let renderer = if colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.render(&[group])
}

/// Rows as aligned columns.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
        .map(width)
        .collect();
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{:width$}", cell.replace('\n', " ")));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    inert(&rows.iter().map(line).collect::<Vec<_>>().join("\n"))
}

/// As in `2 passed, 1 failed`, in the order of first appearance.
pub fn tally(names: impl IntoIterator<Item = &'static str>) -> String {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for name in names {
        match counts.iter_mut().find(|(known, _)| *known == name) {
            Some((_, count)) => *count += 1,
            None => counts.push((name, 1)),
        }
    }
    let counts: Vec<String> = counts
        .iter()
        .map(|(name, count)| format!("{count} {name}"))
        .collect();
    if counts.is_empty() {
        "none".to_owned()
    } else {
        counts.join(", ")
    }
}
