//! The parts of a secret that programs print alone, and that are secrets by themselves.

use super::MIN_SECRET;
use serde_json::Value;

/// A shorter text in a key file is a label, such as `service_account`.
const SHORTEST_FIELD: usize = 16;

/// Each line of a secret of several, and each long text in one that is JSON, such as a key file.
pub fn of(secret: &str) -> Vec<String> {
    let mut texts = vec![secret.to_owned()];
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(secret) {
        fields(json, &mut texts);
    }
    let lines = texts.iter().flat_map(|text| text.split(['\n', '\r']));
    lines
        .map(str::trim)
        .filter(|line| is_telling(line))
        .map(str::to_owned)
        .collect()
}

fn fields(json: Value, found: &mut Vec<String>) {
    match json {
        Value::String(text) if text.len() >= SHORTEST_FIELD => found.push(text),
        Value::Array(items) => items.into_iter().for_each(|item| fields(item, found)),
        Value::Object(map) => map.into_values().for_each(|item| fields(item, found)),
        _ => {}
    }
}

/// False for what ordinary output holds too: `-----BEGIN CERTIFICATE-----`, `},`, `users:`, `2024`.
fn is_telling(line: &str) -> bool {
    let is_armour = line.starts_with("-----") && line.ends_with("-----");
    let has = |test: fn(&u8) -> bool| line.as_bytes().iter().any(test);
    let letters = line.chars().filter(|c| c.is_alphanumeric()).count();
    let is_no_word = has(u8::is_ascii_alphabetic)
        && (has(u8::is_ascii_digit)
            || line.ends_with('=')
            || has(u8::is_ascii_lowercase)
                && line.bytes().skip(2).any(|byte| byte.is_ascii_uppercase()));
    let is_label = line.ends_with([':', '{', '[']) || line.starts_with('[') && line.ends_with(']');
    !is_armour && !is_label && (letters >= 8 || is_no_word && line.len() >= MIN_SECRET)
}
