//! Whether two runs of one plan could disturb each other. Each run has its own work folder, home
//! and `ports`, so a lane's witnesses run side by side unless the suite names something outside those.

use crate::suite::actions::ServiceUse;
use crate::suite::plan::{Plan, Step};
use crate::suite::template::Template;
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

/// `localhost:8080` or `https://example.com/`, but not `127.0.0.1:${{ ports.web }}` or port 0.
static FIXED_ADDRESS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let local = r"(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):[1-9]";
    Regex::new(&format!(
        r"{local}|^(https?|wss?)://[^/:{{]+(:[1-9]|/|$)|^--?port=[1-9]"
    ))
    .ok()
});

pub fn shares_something(plan: &Plan) -> bool {
    plan.steps.iter().any(|step| {
        let changed = step.action.about().links.changes.iter();
        changed
            .filter_map(|key| {
                if key.is_empty() {
                    Some(step.request.clone())
                } else {
                    step.request.field(key)
                }
            })
            .any(|path| is_outside(&path))
            || starts_a_shared_service(step)
            || names_an_address("", &step.request)
    })
}

/// One that is already running, or that works in a folder of the user's.
fn starts_a_shared_service(step: &Step) -> bool {
    let is_start = step.action.about().links.service == Some(ServiceUse::Starts);
    step.request
        .field("spec")
        .filter(|_| is_start)
        .is_some_and(|spec| {
            let is_ours = spec.field("command").is_some_and(|command| {
                (command.literal()).is_none_or(|words| words.get(0).is_some())
            });
            let port_files = ["file", "registry"].map(|key| spec.field("port")?.field(key));
            !is_ours
                || port_files
                    .into_iter()
                    .chain([
                        spec.field("cwd"),
                        spec.field("pid").and_then(|pid| pid.field("file")),
                    ])
                    .flatten()
                    .any(|path| is_outside(&path))
        })
}

fn is_outside(path: &Template) -> bool {
    let start = match path {
        Template::Text(parts) => parts.first().unwrap_or(path),
        whole => whole,
    };
    let spelled = start.literal().and_then(Value::as_str);
    spelled.is_some_and(|text| std::path::Path::new(text).has_root())
        || path.reads_context("cwd")
        || path.reads_context("suite")
}

fn names_an_address(key: &str, template: &Template) -> bool {
    match template {
        Template::Literal(value, _) => is_address(key, value),
        Template::Text(parts) => parts.iter().any(|part| names_an_address("", part)),
        Template::List(items) => {
            let words = items
                .iter()
                .map(|item| item.literal().unwrap_or(&Value::Null));
            gives_a_port(&words.collect::<Vec<_>>())
                || items.iter().any(|item| names_an_address(key, item))
        }
        Template::Map(pairs) => pairs.iter().any(|(key, part)| names_an_address(key, part)),
        _ => false,
    }
}

fn is_address(key: &str, value: &Value) -> bool {
    match value {
        Value::Object(map) => map.iter().any(|(key, value)| is_address(key, value)),
        Value::Array(items) => {
            gives_a_port(&items.iter().collect::<Vec<_>>())
                || items.iter().any(|item| is_address(key, item))
        }
        _ if key == "tcp" || key.to_lowercase().rsplit('_').next() == Some("port") => {
            is_port(value) || is_fixed(value)
        }
        _ => is_fixed(value),
    }
}

fn is_fixed(value: &Value) -> bool {
    (value.as_str().zip(FIXED_ADDRESS.as_ref()))
        .is_some_and(|(text, pattern)| pattern.is_match(text))
}

fn is_port(value: &Value) -> bool {
    crate::journal::json::stringify(value)
        .parse()
        .is_ok_and(|port: u16| port != 0)
}

/// As in `[serve, --port, 8080]`.
fn gives_a_port(words: &[&Value]) -> bool {
    words
        .windows(2)
        .any(|pair| pair[0] == "--port" && is_port(pair[1]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::Suite;
    use crate::suite::plan::Inputs;
    use crate::suite::rules::Rulebook;

    fn shares(service: &str, step: &str) -> bool {
        let text =
            format!("services: {{ s: {service} }}\nscenarios: [{{ name: a, steps: [{step}] }}]");
        let files = [("a.yaml".to_owned(), text.into_bytes())].into();
        let suite = Suite::from_tree(files, "a.yaml", Rulebook::TODAY).unwrap();
        let none = serde_json::Map::new();
        shares_something(&suite.plan(Inputs::new(&none, &none, "linux")).unwrap())
    }

    #[test]
    fn only_what_lies_outside_a_runs_own_folders_and_ports_is_shared() {
        let (own, step) = ("{ command: [x] }", "{ run: [x] }");
        for (service, step, expected) in [
            (own, step, false),
            (
                r#"{ command: [x, --port, "${{ ports.a }}"], url: "http://127.0.0.1:${{ ports.a }}/" }"#,
                step,
                false,
            ),
            (
                r#"{ command: [x, --port, 0], port: { file: p }, url: "http://localhost:{port}/" }"#,
                step,
                false,
            ),
            (
                r#"{ command: [x, "${{ suite.dir }}/a.js"] }"#,
                "{ write: { path: a, text: b } }",
                false,
            ),
            ("{ command: [x], port: 8080 }", step, true),
            ("{ command: [x], env: { APP_PORT: 8080 } }", step, true),
            (
                r#"{ command: [x, --port, 8080, "${{ work }}"] }"#,
                step,
                true,
            ),
            ("{ command: [x], ready: { tcp: 8080 } }", step, true),
            (r#"{ url: "http://h:${{ ports.a }}" }"#, step, true),
            (r#"{ command: [x], cwd: "${{ cwd }}" }"#, step, true),
            (
                own,
                r#"{ http: { url: "http://localhost:3000/${{ nonce }}" } }"#,
                true,
            ),
            (
                own,
                r#"{ http: { url: "https://staging.example/reset" } }"#,
                true,
            ),
            (
                own,
                r#"{ write: { path: "${{ suite.dir }}/a", text: b } }"#,
                true,
            ),
            (own, "{ run: { command: [make], cwd: /srv } }", true),
        ] {
            assert_eq!(shares(service, step), expected, "{service} {step}");
        }
    }
}
