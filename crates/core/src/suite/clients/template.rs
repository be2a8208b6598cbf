//! Fills `{name}` placeholders, in one pass: what a value contains is never read as a placeholder.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

/// Each placeholder's value.
pub type Values = BTreeMap<&'static str, Value>;

#[derive(Debug, thiserror::Error, PartialEq)]
pub enum TemplateError {
    #[error(
        "unknown placeholder `{{{name}}}`; there are: {known}. Write `{{{{{name}}}}}` for the text itself"
    )]
    Unknown { name: String, known: String },
    #[error("`{{{0}}}` is not text, so it must stand alone")]
    NotText(String),
}

/// The name in a `{name}` at the start of the text.
fn leading_name(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('{')?;
    let end = rest.find(|c: char| !c.is_ascii_lowercase() && c != '_')?;
    (end > 0 && rest[end..].starts_with('}')).then(|| &rest[..end])
}

fn lookup<'a>(name: &str, values: &'a Values) -> Result<&'a Value, TemplateError> {
    values.get(name).ok_or_else(|| TemplateError::Unknown {
        name: name.to_owned(),
        known: values.keys().copied().collect::<Vec<_>>().join(", "),
    })
}

/// The value of a string that is one placeholder and nothing else.
fn alone<'a>(text: &str, values: &'a Values) -> Option<&'a Value> {
    values.get(leading_name(text).filter(|name| name.len() + 2 == text.len())?)
}

/// Fills a string. Other braces, as in JSON or a shell's `${name}`, stay as they are.
pub fn text(template: &str, values: &Values) -> Result<String, TemplateError> {
    let mut filled = String::new();
    let mut rest = template;
    while let Some(at) = rest.find('{') {
        let (before, from) = rest.split_at(at);
        filled.push_str(before);
        let escaped =
            leading_name(&from[1..]).filter(|name| from[name.len() + 3..].starts_with('}'));
        rest = match (escaped, leading_name(from)) {
            (Some(name), _) => {
                filled.push_str(&from[1..name.len() + 3]);
                &from[name.len() + 4..]
            }
            (None, Some(name)) if !before.ends_with('$') => {
                let value = lookup(name, values)?.as_str();
                filled.push_str(value.ok_or_else(|| TemplateError::NotText(name.to_owned()))?);
                &from[name.len() + 2..]
            }
            _ => {
                filled.push('{');
                &from[1..]
            }
        };
    }
    Ok(filled + rest)
}

/// Fills an argv. A word that is a list's placeholder becomes that list's words.
pub fn words(templates: &[String], values: &Values) -> Result<Vec<String>, TemplateError> {
    let mut filled = Vec::new();
    for template in templates {
        match alone(template, values) {
            Some(Value::Array(list)) => {
                filled.extend(list.iter().filter_map(Value::as_str).map(str::to_owned));
            }
            _ => filled.push(text(template, values)?),
        }
    }
    Ok(filled)
}

/// Fills the keys and strings of a document. A placeholder that stands alone keeps its type, and
/// within a list, a list is spliced in.
pub fn document(template: &Value, values: &Values) -> Result<Value, TemplateError> {
    Ok(match template {
        Value::String(template) => match alone(template, values) {
            Some(value) => value.clone(),
            None => text(template, values)?.into(),
        },
        Value::Array(items) => {
            let mut filled = Vec::new();
            for item in items {
                match (item, document(item, values)?) {
                    (Value::String(_), Value::Array(list)) => filled.extend(list),
                    (_, value) => filled.push(value),
                }
            }
            filled.into()
        }
        Value::Object(fields) => {
            let mut filled = Map::new();
            for (key, value) in fields {
                filled.insert(text(key, values)?, document(value, values)?);
            }
            filled.into()
        }
        other => other.clone(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    fn values(prompt: &str) -> Values {
        Values::from([("prompt", json!(prompt)), ("list", json!(["a b", "c"]))])
    }

    #[test]
    fn only_placeholders_change() {
        let filled = text(
            r#"{prompt} {{prompt}} ${prompt} {"a":{}} {"#,
            &values("{list}"),
        );
        assert_eq!(filled.unwrap(), r#"{list} {prompt} ${prompt} {"a":{}} {"#);
    }

    #[test]
    fn a_misspelt_or_misplaced_placeholder_is_an_error() {
        let error = text("{promt}", &values("")).unwrap_err().to_string();
        assert!(
            error.contains("`{promt}`; there are: list, prompt"),
            "{error}"
        );
        assert_eq!(
            text("-{list}", &values("")),
            Err(TemplateError::NotText("list".into()))
        );
    }

    #[test]
    fn lists_are_spliced() {
        let filled = document(&json!({"{prompt}": ["x", "{list}", ["y"]]}), &values("k"));
        assert_eq!(filled, Ok(json!({"k": ["x", "a b", "c", ["y"]]})));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(6),
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_value_stays_one_word(prompt in ".*") {
            let filled = words(&["-p={prompt}".into(), "{prompt}".into()], &values(&prompt));
            prop_assert_eq!(filled, Ok(vec![format!("-p={prompt}"), prompt]));
        }

        #[test]
        fn text_without_a_name_is_unchanged(template in "[{}$é A]{0,24}") {
            prop_assert_eq!(text(&template, &values("")), Ok(template));
        }
    }
}
