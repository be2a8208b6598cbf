//! Waiting for output, and time.

use super::{fails, node, passes, refused, suite};

/// Builds at its start, and again for each line of input but `ignored`.
fn builder() -> String {
    node("let n = 0; const build = () => console.log(`\\x1b[32mbuilt\\x1b[0m ${n++} in 3 ms`); build(); console.log('up');
        readline.createInterface(process.stdin).on('line', line => line == 'ignored' || (line == 'warn' ? console.error('{\"level\":2}') : build()))")
        + "connections: { input: { service: s } }"
}

#[test]
fn a_wait_sees_only_what_came_after_its_step_and_gives_its_groups() {
    passes(
        &builder(),
        r#"
        - { id: first, send: { to: input, text: go } }
        - log: { service: s, since: first, match: 'built (?<n>\d+) in (?<ms>\d+)' }
          expect: { n: "1", ms: "3", stream: stdout }
          assert: result.text.capture(r'in (\d+) (\w+)')[2] == 'ms'
        - { id: second, send: { to: input, text: warn } }
        - { log: { service: s, since: second, match: { level: 2 } }, expect: { stream: stderr } }"#,
    );
}

#[test]
fn a_watcher_that_never_rebuilds_is_not_passed_by_its_first_build() {
    fails(
        "not-seen",
        &builder(),
        r#"
        - { id: edit, send: { to: input, text: ignored } }
        - { log: { service: s, since: edit, match: built }, timeout: 300ms }"#,
    );
}

#[test]
fn polling_the_whole_log_after_an_edit_gets_a_warning() {
    let steps = r#"
        - write: { path: a, text: b }
        - { log: s, until: 5s, expect: { stdout: { $contains: built } } }"#;
    suite(&builder(), steps)
        .run(&["check"])
        .exits(0)
        .says("printed before the last change");
}

#[test]
fn a_service_that_dies_ends_the_wait_at_once() {
    let dies = node(
        "console.log('up'); process.stdin.on('data', () => { console.error('out of cheese'); process.exit(3) })",
    );
    let steps = r#"
        - { id: go, send: { to: input, text: go } }
        - { log: { service: s, since: go, match: built }, timeout: 1h }"#;
    suite(&(dies + "connections: { input: { service: s } }"), steps)
        .run(&["run"])
        .exits(1)
        .says("out of cheese");
}

#[test]
fn a_silence_needs_its_window_and_its_control() {
    let silence = |line: &str| {
        format!(
            r#"
        - {{ id: quiet, send: {{ to: input, text: {line} }} }}
        - {{ log: {{ service: s, since: quiet, match: built, silent: true }}, holds: 1s }}"#
        )
    };
    let control = r#"
        - { id: loud, send: { to: input, text: go } }
        - log: { service: s, since: loud, match: built }"#;
    passes(&builder(), &(silence("ignored") + control));
    fails("not-silent", &builder(), &(silence("go") + control));
    refused(&builder(), &silence("ignored")).says("no control");
    refused(
        &builder(),
        &(silence("ignored").replace("match: built", "match: biult") + control),
    )
    .says("no control");
    refused(
        &builder(),
        &(silence("ignored").replace(", holds: 1s", "") + control),
    )
    .says("needs a window");
}

#[test]
fn a_line_proves_a_claim_only_if_it_came_after_it() {
    refused(
        &builder(),
        r#"
        - { id: done, run: [node, -v], claim: built }
        - { log: { service: s, match: built }, proves: built }"#,
    )
    .says("before its claim");
}

#[test]
fn a_result_has_its_elapsed_time() {
    let budget = |limit: u32| {
        format!(
            r#"
        - {{ id: nap, sleep: 200ms }}
        - {{ value: "${{{{ steps.nap.elapsed_ms }}}}", assert: result.value >= 200 }}
        - {{ run: [node, -e, "setTimeout(() => {{}}, 200)"], assert: result.elapsed_ms < {limit} }}"#
        )
    };
    passes("", &budget(600_000));
    fails("assert", "", &budget(200));
}
