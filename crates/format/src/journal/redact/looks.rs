//! What a value looks like: a word, a path, a stand-in, or something that nobody would guess.

use super::names::is_among;

/// Harmless values that tests, schemas and messages put under the name of a credential.
const EVERYDAY: &str = "true false null none nil undefined yes off enabled disabled auto default \
    required optional string text number boolean include omit same-origin valid invalid expired \
    missing wrong right correct incorrect good empty unknown test testing dummy fake example \
    placeholder changeme todo redacted hidden token secret password pass value basic bearer oauth \
    oauth2";
const COMPLAINTS: &str = "required must should cannot invalid incorrect missing blank empty \
    characters short weak match expired expected provided enter optional";

fn has(text: &str, test: fn(&u8) -> bool) -> bool {
    text.as_bytes().iter().any(test)
}

fn has_letter_and_digit(text: &str) -> bool {
    has(text, u8::is_ascii_alphabetic) && has(text, u8::is_ascii_digit)
}

/// How often a capital follows a small letter.
fn humps(text: &str) -> usize {
    let is_hump = |pair: &&[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    text.as_bytes().windows(2).filter(is_hump).count()
}

pub fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

/// Whether a part of it was made by a machine. `postgres16` and `ubuntu-24.04` were not.
pub fn is_random(text: &str) -> bool {
    let is_noise = |run: &str| {
        let stem = run.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_numbered_word =
            run.len() - stem.len() <= 4 && !has(stem, u8::is_ascii_digit) && humps(stem) < 2;
        run.len() >= 12 && has_letter_and_digit(run) && !is_numbered_word
            || run.len() >= 16 && humps(run) * 5 >= run.len()
    };
    let is_uuid = runs(text).map(str::len).eq([8, 4, 4, 4, 12]);
    is_uuid || runs(text).any(is_noise)
}

pub fn is_code(text: &str) -> bool {
    let is_dotted_name = text.contains('.')
        && (text.bytes()).all(|byte| byte.is_ascii_alphanumeric() || b"._[]?".contains(&byte));
    is_dotted_name || text.contains(['(', '[', '{', '\\'])
}

/// Whether it is unlike prose and code, in which `token:` and `password=` occur too.
pub fn is_unlike_words(text: &str) -> bool {
    let is_made_up =
        text.len() >= 8 && has_letter_and_digit(text) || text.len() >= 16 && humps(text) >= 2;
    is_random(text) || is_made_up && !is_code(text)
}

/// Whether it is also unlike names such as `address1`, `argon2id`, `x86_64` or a file's.
pub fn is_unlike_a_name(text: &str) -> bool {
    let numbers = || (text.split(|c: char| !c.is_ascii_digit())).filter(|it| !it.is_empty());
    let is_mixed = text.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && (numbers().count() >= 2 || numbers().any(|number| number.len() >= 4));
    let is_file = text.contains('/') && text.contains('.');
    is_unlike_words(text) && !is_file && (is_mixed || is_random(text) || is_like_a_password(text))
}

/// Whether it is a message about a credential, such as `must have 8 characters`.
pub fn is_message(text: &str) -> bool {
    text.contains(' ') && runs(text).any(|run| is_among(run, COMPLAINTS))
}

/// Whether it has letters, digits and a symbol that no name or number has.
pub fn is_like_a_password(text: &str) -> bool {
    text.len() >= 8 && has_letter_and_digit(text) && text.contains(['!', '#', '$', '%', '&'])
}

/// Whether it can be hidden wherever it occurs. `postgres` and `123456` occur by chance.
pub fn is_distinct(text: &str) -> bool {
    let is_word = text.bytes().all(|byte| byte.is_ascii_alphabetic()) && humps(text) == 0;
    let is_number = text.bytes().all(|byte| byte.is_ascii_hexdigit()) && text.len() <= 8;
    text.len() >= 12 || text.len() >= 6 && !is_word && !is_number
}

pub fn is_path(text: &str) -> bool {
    let starts = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
    let is_file = [".pem", ".key", ".json", ".p12", ".txt"].map(|end| text.ends_with(end));
    // Base64 can start with a slash.
    let top = text.split('/').nth(1).unwrap_or_default();
    let is_folder =
        top == "Users" || top.len() >= 3 && top.bytes().all(|it| it.is_ascii_lowercase());
    let is_rooted = text.starts_with('/') && (is_folder || !is_random(text) && !text.contains('+'));
    is_rooted
        || starts(&["./", "../", "~/", "file:"])
        || matches!(text.get(1..3), Some(":\\" | ":/"))
        || is_file.contains(&true) && !is_random(text)
}

/// Whether it only stands for a credential: `${TOKEN}`, `<token>`, `API_TOKEN`, `\w+`, `***` or `dummy`.
pub fn is_stand_in(text: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && (name.bytes()).all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let is_shouted = |name: &str| is_name(name) && !has(name, u8::is_ascii_lowercase);
    let is_variable = text.strip_prefix('$').is_some_and(|name| {
        is_shouted(name) || is_name(name) && !has(name, u8::is_ascii_digit) || name.len() == 1
    });
    let is_enclosed = ["{}", "<>", "[]", "%%"]
        .iter()
        .any(|ends| text.starts_with(&ends[..1]) && text.ends_with(&ends[1..]));
    let is_pattern = [
        "a-z", "A-Z", "0-9", "\\d", "\\w", "\\S", ".*", ".+", "]+", "]*", "]{", "(?",
    ];
    let is_worded = is_enclosed
        || is_pattern.iter().any(|mark| text.contains(mark))
            && text.contains(['[', '\\', '.', '('])
        || is_shouted(text) && text.contains('_') && !has(text, u8::is_ascii_digit)
        || runs(text).any(|run| is_among(run, "your yours"));
    [super::MARK, "${", "{{", "$(", "{work}", "{nonce}"]
        .iter()
        .any(|mark| text.contains(mark))
        || is_variable
        || is_worded && !is_random(text)
        || text.bytes().all(|byte| b"*.-_".contains(&byte))
        || is_among(text, EVERYDAY)
}
