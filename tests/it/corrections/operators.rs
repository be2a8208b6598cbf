//! `$not`, `$size`, operators in rows, and wildcards.

use super::{observe, table, together};

const TEXT: &str = r#"{"n": 1, "none": null, "blank": "", "word": "née", "empty": [], "rows": [{"id": 1, "bad": false}, {"id": 2}]}"#;

fn expects(pattern: &str) -> String {
    observe(TEXT, &format!("expect: {{ json: {pattern} }}"))
}

#[test]
fn not_holds_only_of_a_real_difference() {
    let cases = [
        ("{ n: { $not: 2 } }", "passed"),
        ("{ n: { $not: 1 } }", "expect"),
        ("{ n: { $not: null } }", "passed"),
        ("{ gone: { $not: 2 } }", "expect"),
        ("{ $not: { gone: 2 } }", "expect"),
        ("{ $not: { n: 2, gone: 2 } }", "expect"),
        ("{ $not: \"${{ {'n': 2, 'gone': 2} }}\" }", "expect"),
        ("{ $not: { n: 1, gone?: 2 } }", "passed"),
        ("{ $not: { none?: 2 } }", "passed"),
        ("{ $not: { n?: 1 } }", "expect"),
        ("{ n: { $not: '1' } }", "expect"),
        ("{ none: { $not: 1 } }", "expect"),
        ("{ none: { $not: { $exactly: 1 } } }", "passed"),
        ("{ word: { $not: { $contains: x } } }", "passed"),
        ("{ word: { $not: { $contains: é } } }", "expect"),
        ("{ word: { $not: { $matches: '^x' } } }", "passed"),
        ("{ none: { $not: { $contains: x } } }", "expect"),
        ("{ n: { $not: { $matches: x } } }", "expect"),
        ("{ rows: { $not: { $contains: x } } }", "expect"),
        ("{ rows: { $not: { $contains: { id: 3 } } } }", "passed"),
        ("{ rows: { $not: { $contains: { di: 3 } } } }", "expect"),
        ("{ rows: { $not: { $some: { bad: true } } } }", "expect"),
        ("{ rows: { $not: { $some: { bad?: true } } } }", "passed"),
        ("{ empty: { $not: { $some: { id: 1 } } } }", "passed"),
        ("{ empty: { $not: { $every: { id: 1 } } } }", "expect"),
        (
            "{ n: { $not: '${{ result.json.gone }}' } }",
            "not-evaluated",
        ),
        (
            "{ word: { $not: '${{ result.json.blank }}' } }",
            "not-evaluated",
        ),
        (
            "{ word: { $not: { $contains: 'id-${{ result.json.blank }}' } } }",
            "not-evaluated",
        ),
        (
            "{ word: { $size: 3 }, rows: { $size: '${{ 1 + 1 }}' }, $size: 6 }",
            "passed",
        ),
        ("{ empty: { $size: { $not: 0 } } }", "expect"),
        ("{ none: { $size: 0 } }", "expect"),
        ("{ none: { $not: { $size: 1 } } }", "expect"),
    ];
    together(
        "",
        &cases.map(|(pattern, outcome)| (expects(pattern), outcome)),
    );
}

#[test]
fn a_row_a_var_and_an_argument_hold_operators_and_a_reply_does_not() {
    let top = "vars: { some: { $contains: b }, by: { a: { $size: 3 } } }
groups: { is: { args: { want: }, steps: [{ value: abc, expect: { value: '${{ args.want }}' } }] } }";
    let row = |row: &str| {
        format!(
            "{{ each: [{row}], value: 'a${{{{ nonce }}}}', expect: {{ value: '${{{{ item.want }}}}' }} }}"
        )
    };
    let whole = |row: &str| {
        format!(
            "{{ each: [{row}], run: [{:?}, nonsense], expect: '${{{{ item }}}}' }}",
            crate::common::PROOFMARK
        )
    };
    let reply = observe(r#"{"$not": 2}"#, "expect: { exists: true }");
    together(
        top,
        &[
            (row("{ want: { $matches: '^an' } }"), "passed"),
            (row("{ want: { $contains: '${{ nonce }}' } }"), "passed"),
            (
                row("{ want: { $not: { $contains: '${{ nonce }}' } } }"),
                "expect",
            ),
            (
                whole("{ exit: 2 }, { exit: { $not: 0 }, stdout: '' }"),
                "passed",
            ),
            (whole("{ stdout: '' }"), "default-exit"),
            (
                "{ value: abc, expect: { value: '${{ vars.some }}' } }".into(),
                "passed",
            ),
            (
                "{ each: [a], value: abc, expect: { value: '${{ vars.by[item] }}' } }".into(),
                "passed",
            ),
            (
                "{ use: is, with: { want: '${{ vars.some }}' } }".into(),
                "passed",
            ),
            ("{ use: is, with: { want: { $size: 2 } } }".into(), "expect"),
            (
                "{ value: { $contains: b }, expect: { value: { $exactly: '${{ vars.some }}' } } }"
                    .into(),
                "passed",
            ),
            (
                "{ value: { $size: 1 }, expect: { value: \"${{ {'$size': 1} }}\" } }".into(),
                "passed",
            ),
            (
                "{ value: [0], expect: { value: \"${{ {'$size': 1} }}\" } }".into(),
                "expect",
            ),
            (
                format!(
                    "{reply}, {{ value: 1, expect: {{ value: '${{{{ steps.seen.json }}}}' }} }}"
                ),
                "expect",
            ),
            (
                format!("{reply}, {{ use: is, with: {{ want: '${{{{ steps.seen.json }}}}' }} }}"),
                "expect",
            ),
        ],
    );
}

#[test]
fn what_cannot_be_meant_is_refused_before_the_run() {
    let (size, wild) = ("refused: error: `$size` takes", "refused: error: \"");
    table(
        "",
        &[
            (&expects("{ $size: -1 }"), size),
            (&expects("{ $size: '2' }"), size),
            (&expects("{ $size: { $contains: 1 } }"), size),
            (
                &expects("{ $not: {} }"),
                "refused: error: every map is like",
            ),
            (
                "{ value: 1, expect: { $not: { value: 2 } } }",
                "refused: error: `$not` is for a field",
            ),
            (
                "{ each: [{ $contain: a }], value: a, expect: { value: '${{ item }}' } }",
                "refused: error: there is no operator",
            ),
            (
                "{ each: [{ $matches: '(' }], value: a, expect: { value: '${{ item }}' } }",
                "refused: error: this is not a regular",
            ),
            (
                "{ each: [{ valeu: 1 }], value: 1, expect: '${{ item }}' }",
                "refused: error: the result of `value` has no",
            ),
            (
                "{ each: [{}], value: 1, expect: '${{ item }}' }",
                "refused: error: `expect` must be a map",
            ),
            (
                "{ id: a, value: { value: 1 } }, { value: 1, expect: '${{ steps.a.value }}' }",
                "refused: error: `expect` must be a map",
            ),
            (&expects("{ 'rows[*].id': 1 }"), wild),
            (&expects("{ $without: ['secret_*'] }"), wild),
            (
                "{ tree: ., expect: { files: { $without: ['a?.md'] } } }",
                wild,
            ),
            (
                "{ tree: ., expect: { files: { $not: { '*.md?': a } } } }",
                wild,
            ),
            ("{ tree: 'd/*', expect: { files: {} } }", wild),
            (
                "{ file: '${{ work }}/*.md', expect: { exists: true } }",
                wild,
            ),
            ("{ file: 'a?.md', expect: { exists: false } }", wild),
            (
                "{ remove: { path: '{a,b}', if_exists: true } }, { value: 1, expect: { value: 1 } }",
                wild,
            ),
            ("{ run: { command: [make], outputs: ['*.o'] } }", wild),
            (
                "{ value: { '*': 1, 'a?': 2 }, expect: { value: \"${{ {'*': 1} }}\" } }, { value: { 'a?': 2 }, expect: { value: { 'a?': 2 } } }",
                "passed",
            ),
        ],
    );
}
