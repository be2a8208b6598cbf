//! Writes values and comments into a suite, so that a server's text stays text.

use serde_json::Value;

const COMMENT_LENGTH: usize = 96;

/// One line of YAML in flow style.
pub fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(flow)).join(", ")),
        Value::Object(map) if !map.is_empty() => {
            let pairs = map
                .iter()
                .map(|(key, value)| format!("{}: {}", scalar(key), flow(value)));
            format!("{{ {} }}", Vec::from_iter(pairs).join(", "))
        }
        other => other.to_string(),
    }
}

/// A string that a suite reads back as it is, with no expression in it.
pub fn string(text: &str) -> String {
    scalar(&inert(text))
}

/// Text in which `${{` starts no expression.
pub fn inert(text: &str) -> String {
    text.replace("${{", "${{ '${{' }}")
}

/// A YAML string, quoted unless it is a plain word.
pub fn scalar(text: &str) -> String {
    const RESERVED: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c))
        && !RESERVED.contains(&text.to_ascii_lowercase().as_str());
    if plain {
        return text.to_owned();
    }
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        '\t' => "\\t".to_owned(),
        c if is_unprintable(c) => format!("\\u{:04x}", u32::from(c)),
        c => c.to_string(),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

/// The start of a text as one line, for a comment or the terminal.
pub fn line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || is_unprintable(c));
    let line = Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ");
    match line.char_indices().nth(COMMENT_LENGTH) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}

/// Control characters, and those that break a line or turn its text round.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{61c}'
                | '\u{200e}'
                | '\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2066}'..='\u{2069}'
                | '\u{feff}'
                | '\u{fffe}'
                | '\u{ffff}'
        )
}

/// In text from [`flow`], makes `{work}` and `{nonce}` the expressions for them.
pub fn with_lane_values(yaml: &str) -> String {
    yaml.replace("{work}", "${{ work }}")
        .replace("{nonce}", "${{ nonce }}")
}

/// The same for a server's command, address and variables, in which `{port}` is a free port.
pub fn with_server_values(yaml: &str) -> String {
    with_lane_values(yaml).replace("{port}", "${{ ports.server }}")
}
