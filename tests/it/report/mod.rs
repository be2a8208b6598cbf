//! What Proofmark makes of finished runs for people and for other tools.

mod ci;
mod commands;
mod page;

use crate::common::{Ran, Sandbox, files_below, read_json, repo};
use serde_json::{Value, json};
use std::fs;

/// Markup for HTML, XML, Markdown, a terminal and a CI runner at once.
const HOSTILE: &str = "</pre></title><script>document.title='owned'</script><img src=missing.png onerror=alert(1)>\"'&amp; ]]> | ``` [x](y) 50%0A\u{1b}[31m\u{202e}\n::error::forged";

/// Its first scenario passes, its second fails with hostile text, and its third does not run.
fn failing() -> Sandbox {
    let check = |name: &str, value: &str| json!({ "name": name, "steps": [{ "value": value, "name": "<b>step</b>", "expect": { "value": "sound" } }] });
    let scenarios = [
        check("first", "sound"),
        check("second <i>&\"", HOSTILE),
        check("third", "sound"),
    ];
    Sandbox::with_suite(
        &serde_json::to_string_pretty(&json!({ "name": "demo", "scenarios": scenarios })).unwrap(),
    )
}

const PASSING: &str = r#"
name: demo
vars: { word: sound, pause: 1ms }
subject: [app.bin]
scenarios:
  - name: checks
    steps:
      - write: { path: f, text: "${{ vars.word }} ${{ nonce }}" }
      - { file: f, expect: { text: "sound ${{ nonce }}" }, holds: "${{ vars.pause }}" }
witnesses:
  - { name: wrong-word, set: { word: rotten }, fails: checks }
"#;

fn passing() -> Sandbox {
    let sandbox = Sandbox::with_suite(PASSING);
    sandbox.write("app.bin", "version 1");
    sandbox
}

/// Runs a command line whose words hold no spaces.
fn proofmark(sandbox: &Sandbox, line: &str) -> Ran {
    sandbox.run(&line.split_whitespace().collect::<Vec<_>>())
}

fn json(ran: &Ran) -> Value {
    serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.text()))
}
