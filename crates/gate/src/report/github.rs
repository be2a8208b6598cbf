//! GitHub Actions: the job summary, and annotations on the lines of a suite that failed.

use super::sheet::Sheet;
use super::{sheets, text};
use crate::evidence::Evaluation;
use crate::journal::LaneStatus;
use crate::journal::excerpt;
use std::io::Write;
use std::path::Path;

/// GitHub drops a step's summary at 1 MiB.
const MAX_SUMMARY: usize = 512 << 10;

/// Appends to the job summary, if there is one. It is a courtesy, so a failure is only a warning.
pub fn summarise(sheet: &Sheet) {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return;
    };
    let mut markdown = sheet.markdown();
    if markdown.len() > MAX_SUMMARY {
        markdown.truncate(markdown.floor_char_boundary(MAX_SUMMARY));
        markdown.truncate(markdown.rfind('\n').unwrap_or(0));
        markdown += "\n\nThe rest is cut; see the job's log.\n";
    }
    let file = std::fs::File::options()
        .append(true)
        .create(true)
        .open(path);
    if let Err(error) = file.and_then(|mut file| file.write_all((markdown + "\n").as_bytes())) {
        text::err(&format!("warning: cannot write the job summary: {error}"));
    }
}

fn data(text: &str) -> String {
    text::inert(text).replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

/// A file as GitHub names it: from the root of the checkout. A built-in suite has no such file.
fn in_checkout(file: &str) -> Option<String> {
    let root = std::env::var_os("GITHUB_WORKSPACE").unwrap_or_else(|| ".".into());
    let (root, file) = (
        Path::new(&root).canonicalize().ok()?,
        Path::new(file).canonicalize().ok()?,
    );
    Some(
        file.strip_prefix(root)
            .ok()?
            .to_string_lossy()
            .replace('\\', "/"),
    )
}

/// The workflow commands for these lanes; none outside GitHub Actions.
pub fn annotations(lanes: &[&Evaluation]) -> Vec<String> {
    let mut commands = Vec::new();
    if std::env::var_os("GITHUB_ACTIONS").is_none_or(|value| value != "true") {
        return commands;
    }
    for lane in lanes {
        for failure in lane.failures.iter().take(10) {
            let place = failure.places.iter().find_map(|place| {
                Some(format!(
                    "file={},line={},col={},",
                    property(&in_checkout(&place.file)?),
                    place.line,
                    place.column
                ))
            });
            let (title, message) = (
                sheets::failure_title(lane, failure),
                excerpt(&failure.text(), 4000),
            );
            commands.push(format!(
                "::error {}title={}::{}",
                place.unwrap_or_default(),
                property(&title),
                data(&message)
            ));
        }
        if let Some(reason) = lane.reason.as_ref().filter(|_| lane.failures.is_empty()) {
            let level = if lane.status == LaneStatus::Skipped {
                "warning"
            } else {
                "error"
            };
            let title = format!("{}/{}: {}", lane.suite, lane.lane, lane.status.name());
            commands.push(format!(
                "::{level} title={}::{}",
                property(&title),
                data(reason)
            ));
        }
    }
    commands
}
