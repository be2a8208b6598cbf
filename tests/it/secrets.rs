//! Secrets appear nowhere that we write, and a subject's text stays text.
#![cfg(unix)]

mod env_files;
mod forms;
mod outputs;
mod undeclared;
mod written;

use crate::common::{Ran, Sandbox, files_below};
use base64::Engine;

const SECRET: &str = "s3/cr\"et+päss word";

fn run(sandbox: &Sandbox, args: &[&str]) -> Ran {
    sandbox.finish(sandbox.command(args).env("TOKEN", SECRET).output().unwrap())
}

#[track_caller]
fn assert_hidden(sandbox: &Sandbox, ran: &Ran, spellings: &[&str]) {
    let files = [
        files_below(&sandbox.dir().join("proofmark-runs")),
        files_below(&sandbox.temp()),
    ]
    .concat();
    let texts = files.iter().map(|file| {
        (
            file.display().to_string(),
            String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned(),
        )
    });
    for (name, text) in texts.chain([("the terminal".to_owned(), ran.text())]) {
        spellings
            .iter()
            .for_each(|spelling| assert!(!text.contains(spelling), "{name} holds {spelling}"));
    }
}

/// The lane passed, and an audit can judge all of it again.
#[track_caller]
fn assert_verifiable(ran: &Ran) {
    assert_eq!(
        ran.evidence()["metrics"]["unverifiable"],
        0,
        "{}",
        journal(ran)
    );
}

fn journal(ran: &Ran) -> String {
    std::fs::read_to_string(ran.lane(0).join("journal.jsonl")).unwrap()
}

#[test]
fn a_terminal_code_inside_a_secret_does_not_reveal_it() {
    let sandbox = Sandbox::with_suite(
        r#"secrets: [TOKEN]
scenarios: [{ name: s, steps: [{ run: { command: [cat, "${{ cwd }}/said"], pty: true } }] }]
"#,
    );
    sandbox.write(
        "said",
        "\x1b[01;31m\x1b[Ks3/\x1b[m\x1b[Kcr\"et+päss word\n\
         s3/cr\x1b]8;;file:///a\x1b\\\"et+päss\x1b(B\x1b[m word\n\
         \x1b[34m\"api_key\"\x1b[0m: \x1b[32m\"Made\x1b[1mUp0123456789\"\x1b[0m\n",
    );
    let ran = run(&sandbox, &["run"]).exits(0);
    assert_hidden(&sandbox, &ran, &["päss", "Up0123456789"]);
    assert_verifiable(&ran);
}

#[test]
fn a_secret_is_hidden_in_every_spelling_whether_the_lane_passes_or_fails() {
    let base64 = |prefix: &str| {
        base64::engine::general_purpose::STANDARD.encode(format!("{prefix}{SECRET}"))
    };
    let (aligned, encoded) = (
        ["", "a", "ab"].map(base64),
        [
            "s3%2Fcr%22et%2Bp%C3%A4ss%20word",
            r#"s3/cr\"et+p\u00e4ss word"#,
        ],
    );
    for (exit, code) in [(0, 0), (1, 1)] {
        let sandbox = Sandbox::with_suite(
            r#"secrets: [TOKEN]
scenarios:
  - name: s
    steps:
      - write: { path: config.json, text: "${{ toJson({'token': secrets.TOKEN}) }}" }
      - run: [sh, "${{ cwd }}/say.sh", "${{ secrets.TOKEN }}"]
        expect: { stdout: { $contains: "${{ secrets.TOKEN }}" } }
"#,
        );
        let others = [&aligned.each_ref().map(String::as_str)[..], &encoded]
            .concat()
            .join(" ");
        sandbox.write("say.sh", format!("echo \"$1\"; cat config.json >&2; printf '%s\\n' '{others}'; printf %.5s \"$1\"; sleep 0.1; echo \"${{1#?????}}\"; exit {exit}"));
        let ran = run(&sandbox, &["run", "--keep"]).exits(code);
        let cores = aligned.each_ref().map(|text| &text[4..20]);
        assert_hidden(
            &sandbox,
            &ran,
            &[&["päss", "ss word", "ss%20word"], &cores[..]].concat(),
        );
        let log = std::fs::read_to_string(ran.lane(0).join("logs/001-sh.stdout.log")).unwrap();
        assert!(
            log.starts_with("__REDACTED_TOKEN__\n") && log.ends_with("\n__REDACTED_TOKEN__\n"),
            "{log}"
        );
        assert_eq!(ran.evaluation()["metrics"]["unverifiable"], 0);
    }
}

#[test]
fn bearer_tokens_and_url_passwords_need_no_declaration() {
    let sandbox = Sandbox::with_suite(
        r#"vars: { url: x, token: tok3n-in-a-var }
scenarios:
  - name: s
    steps:
      - value: [{ header: "Bearer ${{ vars.token }}" }, { bearer: tok3n-under-a-key }]
      - run: [echo, "Authorization: Bearer tok3n-in-the-suite", "${{ vars.url }}", "postgres://postgres:postgres@db/"]
        expect: { stdout: { $contains: "postgres://postgres:" } }
"#,
    );
    let ran = run(
        &sandbox,
        &["run", "--set", "url=https://me:hunter22@example.test/"],
    )
    .exits(0);
    assert_hidden(&sandbox, &ran, &["tok3n", "hunter22", ":postgres@"]);
    sandbox.run(&["audit", "proofmark-runs"]).exits(0);
}

#[test]
fn a_verdict_is_that_of_the_real_value_and_is_marked_if_redaction_hides_it() {
    let suite = |check: &str| {
        Sandbox::with_suite(&format!(
            "secrets: [TOKEN]\nscenarios: [{{ name: s, steps: [{{ run: [echo, '${{{{ secrets.TOKEN }}}}'], assert: \"{check}\" }}] }}]\n"
        ))
    };
    let sandbox = suite("result.stdout.startsWith('s3')");
    assert_eq!(
        run(&sandbox, &["run"]).exits(0).evidence()["metrics"]["unverifiable"],
        1
    );
    run(&suite("!result.stdout.startsWith('s3')"), &["run"])
        .exits(1)
        .says("redacted here")
        .has_no_evidence();
}

#[test]
fn a_secret_that_is_missing_or_too_short_stops_the_lane() {
    let sandbox = Sandbox::with_suite(
        "secrets: [TOKEN]\nscenarios: [{ name: s, steps: [{ run: [echo, '${{ secrets.TOKEN }}'] }] }]\n",
    );
    sandbox
        .run(&["run"])
        .exits(3)
        .says("needs the secret TOKEN");
    sandbox
        .finish(
            sandbox
                .command(&["run"])
                .env("TOKEN", "ab")
                .output()
                .unwrap(),
        )
        .exits(3)
        .says("cannot be redacted");
}

#[test]
fn an_invalid_suite_does_not_show_a_secret_that_it_spells_out() {
    let sandbox = Sandbox::with_suite(&format!("secrets: [TOKEN]\nscenarios: '{SECRET}'\n"));
    assert_hidden(
        &sandbox,
        &run(&sandbox, &["run"]).exits(2).says("__REDACTED_TOKEN__"),
        &["päss"],
    );
}

#[test]
fn escapes_and_workflow_commands_from_a_subject_stay_text() {
    let sandbox = Sandbox::with_suite(
        r#"scenarios: [{ name: s, steps: [{ run: [sh, -c, 'cat "$0"; exit 1', "${{ cwd }}/said"] }] }]"#,
    );
    sandbox.write(
        "said",
        "\x1b[2J\x1b]0;title\x07\n::add-mask::x\nfine\r::error::y\n##[group]z\n",
    );
    let ran = sandbox.run(&["run"]).exits(1).says("add-mask");
    assert!(!ran.text().contains(['\x1b', '\x07', '\r']) && !ran.text().contains("##["));
    assert!(
        !ran.text()
            .lines()
            .any(|line| line.trim_start().starts_with("::"))
    );
}

#[test]
fn a_token_that_the_subject_issues_is_hidden_from_the_reply_that_brings_it() {
    let uses = [
        "run: [echo, 'Authorization: Bearer ${{ steps.login.json.token }}']",
        "run: [echo, \"${{ 'Bearer ' + steps.kept.value }}\"]",
        "run: [echo, 'https://me:${{ steps.kept.value }}@example.test/']",
        "value: { bearer: '${{ steps.login.json.token }}' }",
    ];
    for step in uses {
        let sandbox = Sandbox::with_suite(&format!(
            r#"scenarios:
  - name: s
    steps:
      - {{ id: login, run: [cat, "${{{{ cwd }}}}/reply.json"], assert: result.json.token != '' }}
      - {{ id: kept, value: "${{{{ steps.login.json.token }}}}" }}
      - {step}
"#
        ));
        sandbox.write("reply.json", r#"{"token": "i55ued-at-l0gin"}"#);
        let ran = run(&sandbox, &["run", "--keep"]).exits(0);
        assert_hidden(&sandbox, &ran, &["i55ued"]);
        assert_eq!(ran.evidence()["metrics"]["unverifiable"], 0);
        sandbox.run(&["audit", "proofmark-runs"]).exits(0);
    }
}

#[test]
fn a_secret_that_gets_into_the_bundle_past_redaction_stops_the_seal() {
    let sandbox = Sandbox::with_suite(
        r#"secrets: [TOKEN]
scenarios:
  - name: s
    steps:
      - run: [sh, -c, 'cd "$0"/proofmark-runs/*/*/logs && echo "$1" >planted', "${{ cwd }}", "${{ secrets.TOKEN }}"]
"#,
    );
    run(&sandbox, &["run"])
        .exits(3)
        .says("logs/planted still holds a secret")
        .has_no_evidence();
}
