//! Parts of long texts, for messages. Cut only what is redacted already: half a secret is found by
//! nothing. `tests/it/architecture.rs` keeps these from the drivers, whose text is not.

use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

/// How much of the start and of the end of a long line is kept.
const LINE_ENDS: (usize, usize) = (400, 100);
const MESSAGE_LINES: usize = 60;
const LAST_LINES: usize = 15;
/// How far above the last lines an error's own line is looked for.
const STACK_LINES: usize = 300;

/// At most `limit` characters of `text`, marked when cut.
pub fn excerpt(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}... ({} bytes in all)", &text[..end], text.len()),
        None => text.to_owned(),
    }
}

/// A message without the middle of each long line, since advice follows what it quotes, and
/// without lines past a screenful.
pub fn shorten(text: &str) -> Cow<'_, str> {
    let (start, end) = LINE_ENDS;
    let is_long = |line: &str| line.len() > 2 * start;
    let count = text.split('\n').count();
    if count <= MESSAGE_LINES && !text.split('\n').any(is_long) {
        return text.into();
    }
    let lines = text
        .split('\n')
        .take(MESSAGE_LINES)
        .map(|line| match is_long(line) {
            true => {
                let (start, end) = (
                    line.floor_char_boundary(start),
                    line.ceil_char_boundary(line.len() - end),
                );
                format!(
                    "{} ... ({} bytes left out) ... {}",
                    &line[..start],
                    end - start,
                    &line[end..]
                )
            }
            false => line.to_owned(),
        });
    let more = (count > MESSAGE_LINES).then(|| format!("... ({count} lines in all)"));
    lines.chain(more).collect::<Vec<_>>().join("\n").into()
}

/// The last lines of a program's output. A stack trace can push out the line that names the error,
/// as `Error: Cannot find module` does, so that line is put before them.
pub fn ending(output: &str) -> Vec<&str> {
    static ERROR: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let named = r"^(Caused by: |Uncaught )?[\w.$]*(Error|Exception)( \[\w+\])?(:|$)";
        Regex::new(&format!(
            r"{named}|^Exception in thread|^(?i:\[?(error|fatal|panic))\b| panicked at "
        ))
        .ok()
    });
    let names_error = |line: &&str| ERROR.as_ref().is_some_and(|error| error.is_match(line));
    let mut lines = output.trim_end().lines().rev();
    let mut last: Vec<&str> = lines.by_ref().take(LAST_LINES).collect();
    if !last.iter().any(names_error) {
        let error = lines
            .take(STACK_LINES)
            .enumerate()
            .find(|(_, line)| names_error(line));
        if let Some((between, line)) = error {
            last.extend((between > 0).then_some("...").into_iter().chain([line]));
        }
    }
    last.reverse();
    last
}
