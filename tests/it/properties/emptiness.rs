//! Making a list, a pattern or a path that comes from a result empty never turns a failure into a pass.

use crate::corrections::outcomes;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy)]
enum Shape {
    Text,
    List,
    Map,
}

/// Steps that hold if `@` is made of the word that the lane has, and fail for another word.
/// `WORD` is the former.
const FORMS: &[(Shape, &str)] = &[
    (
        Shape::Text,
        "{ file: text, expect: { text: { $contains: '${{ @ }}' } } }",
    ),
    (
        Shape::Text,
        "{ file: text, expect: { text: { $contains: 'is ${{ @ }}' } } }",
    ),
    (
        Shape::Text,
        "{ file: text, expect: { text: { $matches: '${{ @ }}' } } }",
    ),
    (
        Shape::Text,
        "{ file: text, expect: { text: { $matches: '${{ @ }}$' } } }",
    ),
    (
        Shape::Text,
        "{ file: text, assert: 'result.text.contains(@)' }",
    ),
    (
        Shape::Text,
        "{ file: text, assert: 'result.exists && result.text.endsWith(@)' }",
    ),
    (
        Shape::Text,
        "{ file: text, assert: 'result.text.matches(@)' }",
    ),
    (
        Shape::Text,
        "{ file: text, assert: 'result.text.indexOf(@) != -1' }",
    ),
    (
        Shape::Text,
        "{ file: '${{ @ }}', expect: { exists: true } }",
    ),
    (
        Shape::Text,
        "{ file: 'copy/${{ @ }}', expect: { exists: true } }",
    ),
    (
        Shape::Text,
        "{ tree: '${{ @ }}', assert: size(result.files) > 0 }",
    ),
    (
        Shape::Text,
        "{ tree: { path: 'copy/${{ @ }}' }, assert: size(result.files) > 0 }",
    ),
    (
        Shape::Text,
        "{ compare: { expected: 'copy/${{ @ }}', actual: WORD }, expect: { changed: [] } }",
    ),
    (
        Shape::List,
        "{ value: '${{ @ }}', expect: { value: { $every: WORD } } }",
    ),
    (
        Shape::List,
        "{ value: '${{ @ }}', expect: { value: { $some: WORD } } }",
    ),
    (
        Shape::List,
        "{ value: '${{ @ }}', assert: \"result.value.all(one, one == 'WORD')\" }",
    ),
    (
        Shape::List,
        "{ value: \"${{ @.all(one, one == 'WORD') }}\", expect: { value: true } }",
    ),
    (
        Shape::List,
        "{ file: text, assert: '@.all(one, result.text.contains(one))' }",
    ),
    (
        Shape::List,
        "{ file: text, assert: '@.map(one, [one]).all(one, result.text.contains(one[0]))' }",
    ),
    (
        Shape::List,
        "{ file: text, assert: 'range(size(@)).all(n, result.text.contains(@[n]))' }",
    ),
    (
        Shape::List,
        "{ value: { OTHER: 1 }, expect: { value: { $without: '${{ @ }}' } } }",
    ),
    (
        Shape::List,
        "{ compare: { expected: copy, actual: again, paths: '${{ @ }}' } }",
    ),
    (
        Shape::List,
        "{ compare: { expected: copy, actual: again, paths: '${{ @ }}' }, expect: { same: true } }",
    ),
    (
        Shape::Map,
        "{ value: { key: WORD }, expect: { value: '${{ @ }}' } }",
    ),
    (
        Shape::Map,
        "{ value: [{ key: WORD }], expect: { value: { $some: '${{ @ }}' } } }",
    ),
    (
        Shape::Map,
        "{ value: [{ key: WORD }], expect: { value: { $every: '${{ @ }}' } } }",
    ),
    (
        Shape::Map,
        "{ value: [{ key: WORD }], expect: { value: { $contains: '${{ @ }}' } } }",
    ),
    (
        Shape::Map,
        "{ value: { key: WORD }, assert: '@.all(key, result.value[key] == @[key])' }",
    ),
];

/// The ways by which a result reaches a check. Each gives the steps before it, and the expression.
const WAYS: &[(&str, &str)] = &[
    ("", "steps.got.json.FIELD"),
    ("", "parseJson(steps.got.text).FIELD"),
    (
        "{ id: kept, value: '${{ steps.got.json.FIELD }}' }, ",
        "steps.kept.value",
    ),
    (
        "{ id: all, each: [got], file: '${{ item }}' }, ",
        "steps.all[0].json.FIELD",
    ),
];

fn values(shape: Shape, word: &str) -> [Value; 2] {
    match shape {
        Shape::Text => [json!(word), json!("")],
        Shape::List => [json!([word]), json!([])],
        Shape::Map => [json!({ "key": word }), json!({})],
    }
}

proptest! {
    #![proptest_config(Config { cases: 6, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn an_emptied_value_never_turns_a_failure_into_a_pass(
        word in "w[a-z]{5}",
        other in "o[a-z]{5}",
        ways in prop::collection::vec(prop::sample::select(WAYS), FORMS.len()),
    ) {
        let (mut got, mut cases) = (json!({}), Vec::new());
        for ((shape, form), (before, read)) in FORMS.iter().zip(ways) {
            let ([right, empty], [wrong, _]) = (values(*shape, &word), values(*shape, &other));
            for (name, value) in [("right", right), ("wrong", wrong), ("empty", empty)] {
                let field = format!("{name}{shape:?}");
                let steps = format!("{before}{}", form.replace('@', read));
                cases.push(steps.replace("FIELD", &field).replace("WORD", &word).replace("OTHER", &other));
                got[field] = value;
            }
        }
        let write = |path: String, text: String| json!({ "write": { "path": path, "text": text } });
        let setup = json!([
            write("text".into(), format!("it is {word}")),
            write(format!("{word}/f"), "same".into()),
            write(format!("copy/{word}/f"), "same".into()),
            write(format!("again/{word}/f"), "same".into()),
            write(format!("again/{other}/f"), "more".into()),
            write("got".into(), got.to_string()),
            { "id": "got", "file": "got" },
        ]);
        let found = outcomes(&format!("setup: {setup}"), &Vec::from_iter(cases.iter().map(String::as_str)));
        prop_assert_eq!(found.len(), cases.len());
        for (steps, found) in cases.chunks(3).zip(found.chunks(3)) {
            let passes = Vec::from_iter(found.iter().map(|outcome| outcome == "passed"));
            prop_assert_eq!(passes, [true, false, false], "{} gives {:?}", steps[2], found);
        }
    }
}
