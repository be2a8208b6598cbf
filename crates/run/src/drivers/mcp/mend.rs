//! JSON as servers really get it wrong. Mending it lets us name the cause.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Replaces each match of the group `bad`. None if there is none.
fn replace(pattern: &Option<Regex>, text: &str, with: &str) -> Option<String> {
    let mut is_changed = false;
    let mended = pattern.as_ref()?.replace_all(text, |found: &Captures<'_>| {
        let is_bad = found.name("bad").is_some();
        is_changed |= is_bad;
        if is_bad { with } else { &found[0] }.to_owned()
    });
    is_changed.then_some(mended).map(Cow::into_owned)
}

/// `NaN` and `Infinity` become null. Python's `json.dumps` writes them.
pub fn non_finite(text: &str) -> Option<String> {
    static PATTERN: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|(?<bad>-?Infinity|NaN)"#).ok());
    replace(&PATTERN, text, "null")
}

/// Half of a character becomes U+FFFD. JavaScript's `slice` leaves one.
pub fn lone_surrogates(text: &str) -> Option<String> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i)\\ud[89ab]..\\ud[c-f]..|(?<bad>\\ud[89a-f][0-9a-f]{2})|\\.").ok()
    });
    replace(&PATTERN, text, r"\ufffd")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_flaw_is_changed() {
        let mended = non_finite(r#"["NaN \" NaN", NaN, -Infinity]"#);
        assert_eq!(mended.unwrap(), r#"["NaN \" NaN", null, null]"#);
        assert_eq!(non_finite(r#"["NaN"]"#), None);
        let mended = lone_surrogates(r"\ud83d\ude00 \ud83d\ud83d\ude00 \uDE00 \\ud83d");
        assert_eq!(
            mended.unwrap(),
            r"\ud83d\ude00 \ufffd\ud83d\ude00 \ufffd \\ud83d"
        );
    }
}
