//! Says how two files differ: the entries of an archive, the first lines of a text, or a byte.

use super::archives;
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
pub(super) fn difference(files: &[PathBuf; 2], redactor: &Redactor, cancel: &CancelFlag) -> String {
    if (files.iter()).any(|file| file.is_symlink() || !file.is_file()) {
        let [expected, actual] = files.each_ref().map(|file| match file.read_link() {
            Ok(target) => format!("a link to {}", target.display()),
            Err(_) => "no link".to_owned(),
        });
        return format!("differs: expected {expected}, found {actual}");
    }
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
    archives::difference(&expected, &actual)
        // Redacted first, since a cut line could show half of a secret.
        .or_else(|| lines(&redactor.bytes(&expected), &redactor.bytes(&actual)))
        .unwrap_or_else(|| {
            let (at, found, wanted) =
                (common(&expected, &actual) + 1, actual.len(), expected.len());
            format!("differs from byte {at}; it has {found} bytes, and {wanted} were expected")
        })
}

/// How many items are equal before the first difference.
fn common<T: PartialEq>(a: impl IntoIterator<Item = T>, b: impl IntoIterator<Item = T>) -> usize {
    a.into_iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// None unless both are text.
fn lines(expected: &[u8], actual: &[u8]) -> Option<String> {
    let text = |bytes| (str::from_utf8(bytes).ok()).filter(|text| !text.contains('\0'));
    let (expected, actual) = (text(expected)?, text(actual)?);
    if expected == actual {
        return Some("differs inside a secret".to_owned());
    }
    let split = |text| str::split_inclusive(text, '\n');
    let same = common(split(expected), split(actual));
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
            lines(b"a\nb\r\nc\nd\n", b"a\nb\nc\ne\n").unwrap(),
            "differs from line 2:\n  expected: \"b\\r\\n\"\n  actual:   \"b\\n\""
        );
        let cut_short = lines(b"a\nb\n", b"a\n").unwrap();
        assert!(cut_short.ends_with("actual:   the end of the file"));
        assert_eq!(lines(b"a\0", b"b"), None);
    }

    #[test]
    fn a_long_line_is_shown_where_it_differs() {
        let line = |middle| format!("{0}{middle}{0}", "é".repeat(5000));
        let said = lines(line("old").as_bytes(), line("new").as_bytes()).unwrap();
        assert!(said.contains("éoldé") && said.contains("énewé") && said.len() < 600);
    }
}
