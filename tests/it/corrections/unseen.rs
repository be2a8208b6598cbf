//! Checks that hold only because they have nothing to look at, and the sound ones that come close.

use super::{observe, together};
use crate::common::mcp::stdio;
use serde_json::json;

/// Gives `steps.got.json`.
const GOT: &str = r#"setup:
  - write: { path: got, text: '{"none": [], "blank": "", "map": {}, "word": "a"}' }
  - { id: got, file: got }"#;

#[test]
fn an_assertion_does_not_hold_by_an_empty_list_or_text_from_a_result() {
    let text =
        r#"{"none": [], "map": {}, "rows": [{"tags": []}], "lines": ["a", ""], "word": "abc"}"#;
    let asserts = |source: &str| observe(text, &format!("assert: {source}"));
    let cases = [
        ("\"result.json.none.all(x, x > 0)\"", "not-evaluated"),
        ("\"result.json.map.all(x, x != '')\"", "not-evaluated"),
        (
            "\"result.exists && steps.got.json.none.all(x, x > 0)\"",
            "not-evaluated",
        ),
        (
            "\"result.json.lines.filter(x, x == 'z').all(x, x == 'y')\"",
            "not-evaluated",
        ),
        (
            "\"['none'].all(k, result.json.none.all(x, x == k))\"",
            "not-evaluated",
        ),
        (
            "\"size(result.json.none) < 9 && result.json.none.all(x, x > 0)\"",
            "not-evaluated",
        ),
        (
            "result.text.contains(steps.got.json.blank)",
            "not-evaluated",
        ),
        (
            "result.text.startsWith(steps.got.json.blank)",
            "not-evaluated",
        ),
        (
            "result.text.endsWith(steps.got.json.blank.trim())",
            "not-evaluated",
        ),
        ("result.text.matches(steps.got.json.blank)", "not-evaluated"),
        (
            "\"matches(result.text, steps.got.json.blank)\"",
            "not-evaluated",
        ),
        (
            "result.text.indexOf(steps.got.json.blank) >= 0",
            "not-evaluated",
        ),
        ("result.text.contains('')", "not-evaluated"),
        ("result.text.contains(steps.got.json.word)", "passed"),
        ("result.text.contains(vars.blank)", "passed"),
        ("\"result.exists && vars.none.all(x, x > 0)\"", "passed"),
        (
            "\"size(result.json.none) == 0 || result.json.none.all(x, x > 0)\"",
            "passed",
        ),
        (
            "[\"result.json.none.size() == 0\", \"result.json.none.all(x, x > 0)\"]",
            "passed",
        ),
        ("\"!result.json.none.exists(x, x > 0)\"", "passed"),
        ("\"result.json.none.all(x, !x.failed)\"", "passed"),
        (
            "\"result.json.rows.all(row, row.tags.all(tag, tag != ''))\"",
            "passed",
        ),
        (
            "\"result.json.lines.all(line, result.json.word.contains(line))\"",
            "passed",
        ),
        ("\"result.json.lines.all(line, line == 'a')\"", "assert"),
    ];
    let mut cases = Vec::from(cases.map(|(source, outcome)| (asserts(source), outcome)));
    let relayed = "{ value: '${{ steps.got.json.none.all(x, x > 0) }}', expect: { value: true } }";
    cases.push((relayed.to_owned(), "invalid-request"));
    together(&format!("vars: {{ blank: '', none: [] }}\n{GOT}"), &cases);
}

#[test]
fn an_operator_does_not_hold_by_an_empty_operand_from_a_result() {
    let text = r#"{"id": "id=1", "map": {}, "none": [], "bare": [{}], "rows": [{"a": 1}], "words": [""], "blank": ""}"#;
    let cases = [
        (
            "expect: { json: '${{ steps.got.json.map }}' }",
            "not-evaluated",
        ),
        (
            "expect: { json: { rows: { $some: '${{ steps.got.json.map }}' } } }",
            "not-evaluated",
        ),
        (
            "expect: { json: { rows: { $contains: '${{ steps.got.json.map }}' } } }",
            "not-evaluated",
        ),
        (
            "expect: { text: { $contains: 'id=${{ steps.got.json.blank }}' } }",
            "not-evaluated",
        ),
        (
            "expect: { text: { $matches: '^${{ steps.got.json.blank }}' } }",
            "not-evaluated",
        ),
        (
            "expect: { json: { $without: ['${{ steps.got.json.blank }}'] } }",
            "not-evaluated",
        ),
        ("expect: { json: { $without: [] } }", "not-evaluated"),
        ("expect: { json: { map: { $without: [key] } } }", "expect"),
        ("expect: { json: { none: { $without: [key] } } }", "expect"),
        ("expect: { json: { rows: { $without: [key] } } }", "passed"),
        ("expect: { json: { $without: [key] } }", "passed"),
        (
            "expect: { json: { bare: { $every: { $without: [key] } } } }",
            "passed",
        ),
        (
            "expect: { exists: true }, identity: { id: result.json.blank }",
            "not-evaluated",
        ),
        (
            "expect: { json: { map: '${{ steps.got.json.map }}' } }",
            "passed",
        ),
        (
            "expect: { json: { blank: '${{ steps.got.json.blank }}' } }",
            "passed",
        ),
        (
            "expect: { json: { words: { $contains: '${{ steps.got.json.blank }}' } } }",
            "passed",
        ),
        (
            "expect: { text: { $contains: \"id${{ steps.got.exists ? '' : 's' }}\" } }",
            "passed",
        ),
        ("expect: { json: {}, text: { $matches: '' } }", "passed"),
    ];
    together(
        GOT,
        &cases.map(|(keys, outcome)| (observe(text, keys), outcome)),
    );
}

#[test]
fn a_path_that_is_empty_or_a_pattern_shows_nothing() {
    let absent = |path: &str| format!("{{ file: {path:?}, expect: {{ exists: false }} }}");
    // A pattern that is spelled out is refused before the run.
    let late = |path: &str| {
        format!(
            "{{ id: path, value: {path:?} }}, {}",
            absent("${{ steps.path.value }}")
        )
    };
    let made = "{ write: { path: d/draft-1.md, text: a } }";
    let there = "{ value: 1, expect: { value: 1 } }";
    let mut cases = vec![
        (format!("{made}, {}", late("d/draft-*.md")), "saw-nothing"),
        (late("d/draft-?.md"), "saw-nothing"),
        (late("d/draft-[0-9].md"), "saw-nothing"),
        (late("d/draft-1.{md,txt}"), "saw-nothing"),
        (late("~/notes"), "saw-nothing"),
        (late("d/draft-1.md\n"), "saw-nothing"),
        (absent("d/${{ steps.got.json.blank }}.md"), "saw-nothing"),
        (absent("d/[id].tsx"), "passed"),
        (absent("d/A$B.class"), "passed"),
        (absent("d/${{ steps.got.json.word }}.md"), "passed"),
        (
            "{ file: '', expect: { exists: true } }".into(),
            "saw-nothing",
        ),
        (
            "{ file: 'd/${{ steps.got.json.blank }}', expect: { exists: true } }".into(),
            "saw-nothing",
        ),
        (
            "{ tree: '${{ steps.got.json.blank }}', assert: size(result.files) > 0 }".into(),
            "saw-nothing",
        ),
        (
            format!(
                "{{ id: path, value: 'd/*.md' }}, {{ remove: {{ path: '${{{{ steps.path.value }}}}', if_exists: true }} }}, {there}"
            ),
            "saw-nothing",
        ),
        (
            format!("{{ remove: {{ path: d/gone.md, if_exists: true }} }}, {there}"),
            "passed",
        ),
    ];
    if cfg!(windows) {
        // It refuses such names itself.
        cases.retain(|(steps, _)| !steps.contains(['*', '?']) && !steps.contains("\\n"));
    } else {
        let real = format!(
            "{{ touch: 'why?' }}, {{ remove: 'why?' }}, {}",
            absent("why?")
        );
        cases.push((real, "passed"));
    }
    together(GOT, &cases);
}

#[test]
fn folders_with_no_file_are_not_shown_to_be_the_same() {
    let top = format!(
        "{GOT}\n  - {{ each: [a/x, b/x, c/x, d/x], touch: '${{{{ item }}}}' }}\n  - {{ each: [a/x, b/x], remove: '${{{{ item }}}}' }}"
    );
    let trees = "{ id: one, tree: a }, { id: two, tree: b";
    let cases = [
        ("{ compare: { expected: a, actual: b }, expect: { same: true } }".to_owned(), "differs"),
        ("{ compare: { expected: a, actual: b }, assert: size(result.changed) == 0 }".into(), "differs"),
        ("{ compare: { expected: c, actual: d, paths: '${{ steps.got.json.none }}' }, expect: { same: true } }".into(), "differs"),
        ("{ compare: { expected: c, actual: d, ignore: [x] }, expect: { added: [] } }".into(), "differs"),
        ("{ compare: { expected: c, actual: d, paths: [x, '{y,z}'] } }".into(), "invalid-request"),
        ("{ compare: { expected: a, actual: b }, expect: { same: true, files: 0 } }".into(), "passed"),
        ("{ compare: { expected: c, actual: d }, assert: \"result.added.all(x, x == 'y')\" }".into(), "passed"),
        (format!("{trees}, expect: {{ digest: '${{{{ steps.one.digest }}}}' }} }}"), "saw-nothing"),
        (format!("{trees} }}, {{ value: '${{{{ steps.one.files }}}}', assert: result.value == steps.two.files }}"), "saw-nothing"),
        (format!("{trees}, assert: size(result.files) == 0 }}"), "passed"),
        ("{ id: one, tree: c }, { tree: a, assert: result.digest != steps.one.digest }".into(), "passed"),
    ];
    together(&top, &cases);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_list_of_calls_that_turns_out_empty_shows_nothing() {
    let service = json!({ "command": stdio("").command(), "mcp": {} });
    let calls = |list: &str, more: &str, keys: &str| {
        format!("{{ mcp: {{ service: m, calls: \"${{{{ {list} }}}}\"{more} }}{keys} }}")
    };
    let (none, chosen) = (
        "steps.got.json.none",
        "steps.got.exists ? [] : [{'list': 'tools'}]",
    );
    let (lenient, there) = (", allowErrors: true", "{ value: 1, expect: { value: 1 } }");
    let claim = "{ mcp: { service: m, list: tools }, claim: c }";
    together(
        &format!("services: {{ m: {service} }}\n{GOT}"),
        &[
            (calls(none, "", ""), "saw-nothing"),
            (
                calls(none, lenient, ", assert: \"result.data.all(x, x.isError)\""),
                "saw-nothing",
            ),
            (
                format!("{claim}, {}", calls(none, "", ", proves: c")),
                "saw-nothing",
            ),
            (
                format!("{claim}, {}", calls(chosen, "", ", proves: c")),
                "saw-nothing",
            ),
            (
                calls(
                    chosen,
                    lenient,
                    ", assert: \"result.data.all(x, x.isError)\"",
                ),
                "passed",
            ),
            (format!("{}, {there}", calls(none, lenient, "")), "passed"),
            (calls("[{'list': 'tools'}]", "", ""), "passed"),
        ],
    );
}

#[test]
#[cfg(unix)]
fn a_wait_needs_a_pattern_and_a_silence_a_control_on_that_very_pattern() {
    let top = format!(
        r#"services: {{ app: {{ command: [sh, -c, 'echo up; while read l; do echo "ERROR $l"; done'], ready: {{ log: up }}, stdin: open }} }}
groups:
  heard:
    - {{ id: say, send: {{ service: app, line: "${{{{ nonce }}}}" }} }}
    - log: {{ service: app, since: say, match: "${{{{ args.word }}}} ${{{{ nonce }}}}" }}
  quiet:
    - {{ id: now, sleep: 1ms }}
    - {{ log: {{ service: app, since: now, match: "${{{{ args.word }}}} ${{{{ nonce }}}}", silent: true }}, holds: 20ms }}
{GOT}"#
    );
    let heard = "{ use: heard, with: { word: ERROR } }";
    let quiet = |word: &str| format!("{{ use: quiet, with: {{ word: '{word}' }} }}");
    let found = |word: &str| {
        let read = "{ write: { path: w, text: ERROR } }, { id: w, file: w }";
        format!(
            "{read}, {}, {{ use: heard, with: {{ word: '${{{{ steps.w.text }}}}' }} }}",
            quiet(word)
        )
    };
    let spelled_out = "{ id: now, sleep: 1ms }, { log: { service: app, since: now, match: 'ERROR ${{ nonce }}', silent: true }, holds: 20ms }";
    super::table(
        &top,
        &[
            (&format!("{}, {heard}", quiet("ERROR")), "passed"),
            (&format!("{spelled_out}, {heard}"), "passed"),
            (
                &format!("{}, {heard}", quiet("EROR")),
                "refused: error: this silence has no control",
            ),
            (&found("${{ steps.w.text }}"), "passed"),
            (
                "{ run: { command: [touch, made], outputs: '${{ steps.got.json.none }}' }, expect: { changed: [] } }",
                "saw-nothing",
            ),
            (
                "{ id: idle, run: { command: ['true'], outputs: [got] } }, { value: '${{ steps.idle.written.map(file, file) }}', assert: \"result.value.all(file, file == 'a')\" }",
                "passed",
            ),
            (&found("${{ steps.got.json.word }}"), "broken-control"),
            (
                "{ log: { service: app, match: '${{ steps.got.json.blank }}' } }",
                "saw-nothing",
            ),
            (
                "{ send: { service: app, line: a, match: 'E${{ steps.got.json.blank }}' }, assert: size(result.text) > 0 }",
                "saw-nothing",
            ),
        ],
    );
}

#[test]
#[cfg(unix)]
fn a_snapshot_that_was_just_written_holds_and_can_still_fail() {
    let steps = [
        r"50%%\r100%%\n",
        r"\357\273\277bom",
        r"a\0b",
        "key ${{ secrets.TOK }}",
    ];
    let scenarios = steps.iter().enumerate().map(|(n, text)| {
        let step = json!({ "run": ["printf", format!("{text}${{{{ vars.more }}}}")], "snapshot": format!("{n}.txt") });
        json!({ "name": format!("s{n}"), "steps": [step] })
    });
    let suite = json!({ "secrets": ["TOK"], "vars": { "more": "." }, "independent": true, "scenarios": Vec::from_iter(scenarios) });
    let sandbox = crate::common::Sandbox::with_suite(&suite.to_string());
    let run = |args: &[&str]| {
        let output = sandbox.command(args).env("TOK", "MadeUp123456789").output();
        sandbox.finish(output.unwrap())
    };
    run(&["run", "--update-snapshots"]).exits(0);
    run(&["run"]).exits(0);
    let stored = std::fs::read_to_string(sandbox.dir().join("3.txt")).unwrap();
    assert_eq!(stored, "key __REDACTED_TOK__.\n");
    let failures = run(&["run", "--set", "more=!"]).exits(1).evaluation()["failures"].take();
    let codes = crate::common::builds::column(&failures, "code");
    assert_eq!(codes, ["snapshot"; 4]);
}
