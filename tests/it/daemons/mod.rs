//! Dev servers, watchers and daemons: the language for them, and `watch-contract`.

mod connections;
mod files;
mod known_failures;
mod leaning;
mod logs;
#[cfg(target_os = "linux")]
mod processes;
mod real_tools;
#[cfg(target_os = "linux")]
mod starts;
mod surroundings;
#[cfg(target_os = "linux")]
mod watchers;

use crate::common::{Ran, Sandbox};
use serde_json::{Value, json};

/// A suite of one scenario. `steps` is an indented YAML list.
fn suite(top: &str, steps: &str) -> Sandbox {
    Sandbox::with_suite(&format!(
        "{top}\nscenarios:\n- name: only\n  steps:\n  {steps}\n"
    ))
}

#[track_caller]
fn passes(top: &str, steps: &str) -> Ran {
    suite(top, steps).run(&["run"]).exits(0)
}

/// The lane fails, and this is the code of its first failure.
#[track_caller]
fn fails(code: &str, top: &str, steps: &str) -> Ran {
    let sandbox = suite(top, steps);
    let ran = sandbox.run(&["run"]).exits(1).has_no_evidence();
    assert_eq!(
        ran.evaluation()["failures"][0]["code"],
        code,
        "{}",
        ran.text()
    );
    #[cfg(target_os = "linux")]
    assert_eq!(sandbox.survivors(), [""; 0]);
    ran
}

#[track_caller]
fn refused(top: &str, steps: &str) -> Ran {
    suite(top, steps).run(&["check"]).exits(2)
}

/// The service `s`: a Node.js program that prints `up` once it is ready. Its argument is a free port.
fn node(script: &str) -> String {
    let service =
        json!({ "command": ["node", "-e", script, "${{ ports.p }}"], "ready": { "log": "up" } });
    format!("services: {{ s: {service} }}\n")
}

/// Each scenario that did not pass, as `name: status`.
fn not_passed(report: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let scenarios = report["scenarios"].as_array().unwrap().iter();
    scenarios
        .filter(|scenario| scenario["status"] != "passed")
        .map(|scenario| format!("{}: {}", text(&scenario["name"]), text(&scenario["status"])))
        .collect()
}
