//! `edit`, `move`, `remove`, `touch`, `tree`, and the changes that a `run` reports.

use super::{fails, passes, refused, suite};

#[test]
fn an_edit_changes_only_its_text() {
    passes(
        "",
        r#"
        - write: { path: a, text: "\ufeffé = 1\r\nb = 1\r\nc = 2\r\n" }
        - write: { path: wanted, text: "\ufeffé = $0\r\nb = $0\r\nc = 3\r\n" }
        - edit: { path: a, replace: "= 1", with: "= $0", count: 2 }
        - edit: { path: a, replace: 2, with: 3, atomic: true }
        - { id: wanted, file: wanted }
        - { file: a, expect: { sha256: "${{ steps.wanted.sha256 }}" } }
        - { tree: ., assert: "size(result.files) == 2" }"#,
    );
}

#[test]
fn a_change_that_would_do_nothing_fails() {
    for (step, words) in [
        ("edit: { path: a, replace: z, with: y }", "0 times"),
        ("edit: { path: a, replace: x, with: y }", "2 times"),
        (
            "edit: { path: a, replace: x, with: y, count: 3 }",
            "2 times",
        ),
        ("edit: { path: missing, replace: x, with: y }", "missing"),
        ("move: { from: missing, to: b }", "missing"),
        ("remove: missing", "missing"),
    ] {
        let steps = format!(
            "- write: {{ path: a, text: x x }}\n  - {step}\n  - {{ file: a, expect: {{ exists: true }} }}"
        );
        let ran = suite("", &steps)
            .run(&["run"])
            .has_no_evidence()
            .says(words);
        assert_ne!(ran.code, Some(0), "{step}");
    }
}

#[test]
fn files_are_moved_removed_and_given_times() {
    passes(
        "",
        r#"
        - write: { path: d/a, base64: "AP8K", time: "2020-01-02T03:04:05Z" }
        - move: { from: d, to: new/e }
        - { file: new/e/a, expect: { size: 3, modified_ms: 1577934245000 } }
        - { file: d, expect: { exists: false } }
        - copy: { from: new, to: kept, times: keep }
        - { file: kept/e/a, expect: { modified_ms: 1577934245000 } }
        - touch: now
        - touch: { path: new/e/a, time: -1h }
        - { id: now, file: now, expect: { size: 0 } }
        - { file: new/e/a, assert: "result.size == 3 && (steps.now.modified_ms - result.modified_ms + 30000) / 60000 == 60" }
        - remove: new
        - remove: { path: new, if_exists: true }
        - { file: new, expect: { exists: false } }"#,
    );
}

#[test]
#[cfg(unix)]
fn the_executable_bit_is_set_and_survives_an_atomic_save() {
    passes(
        "",
        r##"
        - write: { path: x, text: "#!/bin/sh\necho one", executable: true }
        - edit: { path: x, replace: one, with: two, atomic: true }
        - { run: ["${{ work }}/x"], expect: { stdout: "two\n" } }
        - write: { path: x, text: "", executable: false }
        - { file: x, expect: { executable: false } }"##,
    );
}

#[test]
#[cfg(unix)]
fn removing_a_link_leaves_what_it_leads_to() {
    passes(
        "",
        r#"
        - write: { path: real/a, text: kept }
        - write: { path: d/b, text: "" }
        - { each: [link, d/link], run: [ln, -s, "${{ work }}/real", "${{ item }}"] }
        - { each: [link, d], remove: "${{ item }}" }
        - { tree: ., assert: "keys(result.files) == ['real/a']" }"#,
    );
}

#[test]
fn two_trees_that_differ_are_told_by_their_files() {
    let before = r#"
        - { each: [same, changed, removed, x.log, cache/a], write: { path: "out/${{ item }}", text: old } }
        - { id: clean, tree: &out { path: out, ignore: ["*.log", cache/] } }
        - { each: [same, x.log, cache/b], write: { path: "out/${{ item }}", text: "${{ item == 'same' ? 'old' : 'new' }}" } }"#;
    let compare = r#"
        - { tree: *out, expect: { digest: "${{ steps.clean.digest }}" } }"#;
    passes("", &format!("{before}{compare}"));
    let changes = r#"
        - { each: [changed, sub/added], write: { path: "out/${{ item }}", text: new } }
        - remove: out/removed"#;
    fails("expect", "", &format!("{before}{changes}{compare}"))
        .says("changed: changed")
        .says("removed: removed")
        .says("added: sub/added");
}

#[test]
fn a_command_reports_what_it_changed_and_what_it_only_wrote_again() {
    passes(
        "",
        r#"
        - { each: [a, b, c], write: { path: "out/${{ item }}", text: old, time: -1h } }
        - run: { command: [node, -e, "fs.writeFileSync('out/a', 'new'); fs.writeFileSync('out/b', 'old')"], outputs: [out] }
          expect: { changed: [out/a] }
          assert: ["keys(result.written) == ['out/a', 'out/b']", result.digest != result.digest_before]"#,
    );
}

#[test]
fn bad_requests_are_refused_before_anything_starts() {
    for (step, words) in [
        ("write: { path: a }", "one of `text` and `base64`"),
        ("write: { path: a, base64: '!' }", "base64"),
        ("touch: { path: a, time: yesterday }", "yesterday"),
        ("edit: { path: a, replace: x, with: y, count: 0 }", "count"),
    ] {
        refused(
            "",
            &format!("- {step}\n  - {{ file: a, expect: {{ size: 0 }} }}"),
        )
        .says(words);
    }
}
