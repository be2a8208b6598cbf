//! Writes to the terminal. Whatever a subject or a user wrote stays text there.

use crate::journal::redact::masked;
use crate::suite::Place;
use crate::suite::writing::is_unprintable;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::OnceLock;

static LOST: OnceLock<std::io::Error> = OnceLock::new();

/// Spells out control characters, and breaks up what a CI runner would take as a command.
pub fn inert(text: &str) -> String {
    inert_but_for_colour(text, false)
}

fn inert_but_for_colour(text: &str, keeps_colour: bool) -> String {
    let (text, mut plain) = (text.replace("\r\n", "\n"), String::new());
    let is_colour = |code: &str| {
        let rest = code.strip_prefix("\x1b[").unwrap_or_default();
        let end = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        keeps_colour && end.starts_with('m')
    };
    for (at, c) in text.char_indices() {
        match is_unprintable(c) && c != '\n' && c != '\t' && !is_colour(&text[at..]) {
            true => plain.extend(c.escape_default()),
            false => plain.push(c),
        }
    }
    let defuse = |line: &str| {
        if line.trim_start().starts_with("::") {
            line.replacen("::", "\\::", 1)
        } else {
            line.to_owned()
        }
    };
    let lines = Vec::from_iter(plain.split('\n').map(defuse));
    without_ci_commands(&lines.join("\n"), |sign| format!("\\{sign}"))
}

/// Spells a sign otherwise in the marks that CI runners obey anywhere in a line: GitHub's `##[`,
/// Azure's `##vso[`, TeamCity's `##teamcity[` and GitLab's `section_start:`.
fn without_ci_commands(text: &str, spell: fn(char) -> String) -> String {
    let (mut inert, mut used) = (String::new(), 0);
    for (at, sign) in text.match_indices(['[', ':']) {
        let before = &text[..at];
        let is_command = match sign {
            "[" => (before.trim_end_matches(|c: char| c.is_ascii_alphabetic())).ends_with("##"),
            _ => before.ends_with("section_start") || before.ends_with("section_end"),
        };
        if is_command {
            inert += &text[used..at];
            inert.extend(sign.chars().map(spell));
            used = at + 1;
        }
    }
    inert + &text[used..]
}

/// Every message goes through here, so that no caller can forget it.
fn safe(message: &str, stream: &impl IsTerminal) -> String {
    let keeps_colour = message.contains('\x1b') && has_colour(stream);
    inert_but_for_colour(&masked(message), keeps_colour)
}

/// Writes a line to standard output. A reader that has gone away does not stop the run.
pub fn out(line: &str) {
    out_as_it_is(&safe(line, &std::io::stdout()));
}

fn out_as_it_is(line: &str) {
    if let Err(error) = writeln!(std::io::stdout(), "{line}")
        && error.kind() != ErrorKind::BrokenPipe
    {
        LOST.get_or_init(|| error);
    }
}

/// Gives a CI runner a command of our own, whose parts are inert already.
pub fn command(line: &str, to_stderr: bool) {
    match to_stderr {
        true => drop(writeln!(std::io::stderr(), "{line}")),
        false => out_as_it_is(line),
    }
}

/// Why something that [`out`] was given never arrived.
pub fn lost_output() -> Option<&'static std::io::Error> {
    LOST.get()
}

pub fn err(line: &str) {
    let mut stderr = std::io::stderr();
    let line = safe(line, &stderr);
    let _ = writeln!(stderr, "{line}");
}

/// JSON that reads back as the same value, but does nothing to a terminal or a CI log.
pub fn inert_json(json: &str) -> String {
    let spell = |c: char| format!("\\u{:04x}", u32::from(c));
    let mut plain = String::with_capacity(json.len());
    for c in json.chars() {
        match is_unprintable(c) && c != '\n' {
            true => plain += &spell(c),
            false => plain.push(c),
        }
    }
    without_ci_commands(&plain, spell)
}

pub fn pretty_json(value: &impl serde::Serialize) -> String {
    inert_json(&serde_json::to_string_pretty(value).unwrap_or_default())
}

/// Prints a command's `--json` output.
pub fn json(value: &impl serde::Serialize) {
    out_as_it_is(&pretty_json(value));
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
