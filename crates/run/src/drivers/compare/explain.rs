//! Says how two files differ: the entries of an archive, the first lines of a text, or a byte.

use super::archives;
use super::masks::Place;
use crate::drivers::disk::CancelFlag;
use crate::journal::redact::Redactor;
use std::io::Read;
use std::path::PathBuf;

/// Of a larger file, only the sizes are given.
const LARGEST: u64 = 64 << 20;
const LINES: usize = 3;
/// How many characters of a line are shown, and how many of them come before the difference.
const WIDTH: usize = 100;
const LEAD: usize = 30;

/// Words that follow the file's name. `files` are the expected one and the actual one.
pub(super) fn difference(
    files: &[PathBuf; 2],
    place: &Place,
    redactor: &Redactor,
    cancel: &CancelFlag,
) -> String {
    let [expected, actual] = files.each_ref().map(|file| file.read_link().ok());
    match (&expected, &actual) {
        (None, None) if files.iter().all(|file| file.is_file()) => {
            contents(files, place, redactor, cancel)
        }
        // A link that `paths` names is followed.
        (Some(target), _) if expected == actual && files.iter().all(|file| file.is_file()) => {
            let how = contents(files, place, redactor, cancel);
            format!("leads to {}, which {how}", target.display())
        }
        (Some(target), _) if expected == actual => format!(
            "leads to {}, which is a file on one side only",
            target.display()
        ),
        _ => {
            let [expected, actual] = [expected, actual].map(|target| match target {
                Some(target) => format!("a link to {}", target.display()),
                None => "no link".to_owned(),
            });
            format!("differs: expected {expected}, found {actual}")
        }
    }
}

fn contents(
    files: &[PathBuf; 2],
    place: &Place,
    redactor: &Redactor,
    cancel: &CancelFlag,
) -> String {
    let read = |file: &PathBuf| {
        let mut bytes = Vec::new();
        let mut input = cancel.open(file).ok()?.take(LARGEST + 1);
        (input.read_to_end(&mut bytes).ok()? as u64 <= LARGEST).then_some(bytes)
    };
    let [Some(expected), Some(actual)] = files.each_ref().map(read) else {
        let size = |file: &PathBuf| file.metadata().map_or(0, |file| file.len());
        let [expected, actual] = files.each_ref().map(size);
        return format!("differs; it has {actual} bytes, and {expected} were expected");
    };
    // Redacted first, since a cut line could show half of a secret.
    let lines_from = |line| lines(&redactor.bytes(&expected), &redactor.bytes(&actual), line);
    let from_byte = |at: usize| {
        let (at, found, wanted) = (at + 1, actual.len(), expected.len());
        format!("differs from byte {at}; it has {found} bytes, and {wanted} were expected")
    };
    let how = match place {
        Place::Anywhere => archives::difference(&expected, &actual).or_else(|| lines_from(0)),
        Place::Line(line) => lines_from(*line),
        Place::Byte(at) => Some(from_byte(*at)),
        Place::Entry(name) => Some(format!("differs in its entry {name}")),
    };
    how.unwrap_or_else(|| from_byte(common(&expected, &actual)))
}

/// How many items are equal before the first difference.
pub(super) fn common<T: PartialEq>(
    a: impl IntoIterator<Item = T>,
    b: impl IntoIterator<Item = T>,
) -> usize {
    a.into_iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// None unless both are text. The first `masked` lines count as equal.
fn lines(expected: &[u8], actual: &[u8], masked: usize) -> Option<String> {
    let text = |bytes| (str::from_utf8(bytes).ok()).filter(|text| !text.contains('\0'));
    let (expected, actual) = (text(expected)?, text(actual)?);
    if expected == actual {
        return Some("differs inside a secret".to_owned());
    }
    let split = |text| str::split_inclusive(text, '\n');
    let same = masked + common(split(expected).skip(masked), split(actual).skip(masked));
    let (mut expected, mut actual) = (split(expected).skip(same), split(actual).skip(same));
    let pairs = std::iter::repeat_with(|| (expected.next(), actual.next()));
    let pairs = pairs.take_while(|(old, new)| old != new).take(LINES);
    let shown = pairs.map(|(old, new)| {
        let equal = common(old.unwrap_or("").chars(), new.unwrap_or("").chars());
        let [old, new] = [old, new].map(|line| show(line, equal.saturating_sub(LEAD)));
        format!("\n  expected: {old}\n  actual:   {new}")
    });
    let (line, shown) = (same + 1, String::from_iter(shown));
    Some(format!("differs from line {line}:{shown}"))
}

/// In quotes, so that a space or a line ending can be seen.
fn show(line: Option<&str>, skip: usize) -> String {
    let Some(line) = line else {
        return "the end of the file".to_owned();
    };
    let dots = |is_cut| if is_cut { "..." } else { "" };
    let part = String::from_iter(line.chars().skip(skip).take(WIDTH));
    let has_more = line.chars().nth(skip + WIDTH).is_some();
    format!("{}{part:?}{}", dots(skip > 0), dots(has_more))
}

#[cfg(test)]
mod tests {
    use super::lines;

    #[test]
    fn shows_the_first_lines_that_differ_and_no_later_ones() {
        assert_eq!(
            lines(b"a\nb\r\nc\nd\n", b"a\nb\nc\ne\n", 0).unwrap(),
            "differs from line 2:\n  expected: \"b\\r\\n\"\n  actual:   \"b\\n\""
        );
        let cut_short = lines(b"a\nb\n", b"a\n", 0).unwrap();
        assert!(cut_short.ends_with("actual:   the end of the file"));
        assert_eq!(lines(b"a\0", b"b", 0), None);
    }

    #[test]
    fn a_long_line_is_shown_where_it_differs() {
        let line = |middle| format!("{0}{middle}{0}", "é".repeat(5000));
        let said = lines(line("old").as_bytes(), line("new").as_bytes(), 0).unwrap();
        assert!(said.contains("éoldé") && said.contains("énewé") && said.len() < 600);
    }
}
