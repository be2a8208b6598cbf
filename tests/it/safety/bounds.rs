//! Time and memory have limits, and `run` keeps to those of `audit`.

use super::*;
use proofmark_format::journal::file::{self, WriteError, Writer};
use proofmark_format::journal::limits::{MAX_LANE, Room};
use proofmark_format::journal::{Entry, Event};

const CAPPED: &str = r#"ulimit -v 1048576; "$0""#;

#[test]
fn timeout_stops_every_file_action() {
    for (set_up, mut step) in [
        ("mkfifo p", json!({ "write": { "path": "p", "text": "x" } })),
        ("truncate -s 900G p", json!({ "file": "p" })),
        (
            "mkdir d; truncate -s 900G d/p",
            json!({ "file": "d", "assert": "result.contents_sha256 != ''" }),
        ),
        (
            "truncate -s 900G p",
            json!({ "copy": { "from": "p", "to": "q" } }),
        ),
    ] {
        step["timeout"] = "50ms".into();
        let sandbox = steps(json!([shell(set_up), step]));
        let ran = sandbox.run(&["run"]).exits(1);
        assert_eq!(
            ran.evaluation()["failures"][0]["code"],
            "timed-out",
            "{set_up}"
        );
    }
}

#[test]
fn an_interrupt_stops_the_hashing_of_a_subject() {
    let sandbox = suite(json!({ "subject": ["huge"] }), json!([shell("true")]));
    let script = r#"truncate -s 900G huge; "$0" run & until grep -qs enter proofmark-runs/*/*/journal.jsonl; do sleep 0.05; done; kill $!; wait $!"#;
    assert_eq!(
        run_script(&sandbox, script).exits(130).evaluation()["status"],
        "interrupted"
    );
}

#[test]
fn a_named_pipe_with_a_reader_gets_all_that_is_written() {
    let write = json!({ "write": { "path": "p", "text": "${{ toJson(range(50000)) }}" } });
    let read = json!({ "run": ["cat", "p"], "assert": "size(result.json) == 50000" });
    steps(json!([shell("mkfifo p"), { "parallel": [write, read] }]))
        .run(&["run"])
        .exits(0);
}

#[test]
fn a_repeated_attempt_stores_what_changed_and_is_judged_whole() {
    let log = "seq 100000; echo up; while :; do echo tick; sleep 0.02; done";
    let service =
        json!({ "services": { "s": { "command": ["sh", "-c", log], "ready": { "log": "up" } } } });
    let sandbox = suite(
        service,
        json!([{ "log": "s", "assert": "!result.stdout.contains('oops')", "holds": "2s" }]),
    );
    let lane = sandbox.run(&["run"]).exits(0).lane(0);
    let journal = std::fs::read_to_string(lane.join("journal.jsonl")).unwrap();
    assert!(
        journal.contains(r#""changed":[[0,"#) && journal.len() < 800_000,
        "{}",
        journal.len()
    );

    // Without its seal, only the judge can object to the lane.
    std::fs::remove_file(lane.join("evidence.json")).unwrap();
    for (forged, words) in [
        (r#""changed":[[0,11],"oops",[11,"#, "line"),
        (
            r#""changed":["{\"stdout\":\"oops\",\"stderr\":\"\"}"]"#,
            r#"expected something without "oops""#,
        ),
    ] {
        let (start, rest) = journal.rsplit_once(r#""changed":"#).unwrap();
        let rest = if forged.ends_with(']') {
            &rest[rest.find("]},").unwrap() + 1..]
        } else {
            &rest[4..]
        };
        std::fs::write(lane.join("journal.jsonl"), format!("{start}{forged}{rest}")).unwrap();
        sandbox
            .run(&["audit", lane.to_str().unwrap()])
            .exits(1)
            .says(words);
    }
}

#[test]
fn past_their_budget_results_are_in_the_evidence_by_digest() {
    let sandbox = steps(
        json!([{ "each": "${{ range(300) }}", "file": "${{ cwd }}/long", "expect": { "size": 60000 } }]),
    );
    sandbox.write("long", "x".repeat(60_000));
    let results = sandbox.run(&["run"]).exits(0).evidence()["results"].take();
    assert_eq!(results[0]["result"]["size"], 60_000);
    assert_eq!(
        Vec::from_iter(results[299]["result"].as_object().unwrap().keys()),
        ["sha256", "bytes"]
    );
}

#[test]
fn what_audit_would_refuse_is_not_sealed() {
    for (planted, words) in [
        ("ln -s /etc/hostname link", "is a link"),
        ("truncate -s 1025M large", "larger than 1024 MiB"),
        (r"touch $(printf 'caf\351')", "is not UTF-8"),
        ("mkdir -p $(seq -s/ 70)", "folders deep"),
    ] {
        let sandbox = steps(json!([shell(&format!(
            r#"cd "$0"/proofmark-runs/*/*/logs && {planted}"#
        ))]));
        sandbox.run(&["run"]).exits(3).says(words).has_no_evidence();
    }
}

#[test]
fn a_full_lane_takes_no_further_entry() {
    let (dir, room) = (
        tempfile::tempdir().unwrap(),
        std::sync::Arc::new(Room::default()),
    );
    let mut writer = Writer::create(&dir.path().join(file::NAME), room.clone()).unwrap();
    let entry = Entry {
        seq: 0,
        ms: 0,
        event: Event::Enter { step: 0 },
    };
    room.take(0, MAX_LANE - 60).unwrap();
    writer.append(&entry, false).unwrap();
    assert!(matches!(
        writer.append(&entry, false),
        Err(WriteError::Full(_))
    ));
}

#[test]
fn long_json_is_parsed_only_as_far_as_it_is_read() {
    let rows = format!("[{}]", vec![r#"{"a":0}"#; 2_000_000].join(","));
    let sandbox = steps(json!([
        { "run": ["cat", "${{ cwd }}/rows"], "assert": "size(result.json) == 2000000" },
        { "id": "page", "file": "${{ cwd }}/page", "expect": { "json": { "meta": { "count": 2 } } } },
        { "value": "${{ steps.page.json.meta.next }}", "expect": { "value": "b" } },
    ]));
    sandbox.write(
        "page",
        format!(r#"{{"rows":{rows},"meta":{{"count":2,"next":"b"}}}}"#),
    );
    sandbox.write("rows", rows);
    run_script(&sandbox, &format!("{CAPPED} run")).exits(0);
}

#[test]
fn an_expression_that_allocates_too_much_is_refused() {
    let long = format!("'aaaaaaaaaa'{}", ".replace('a', 'aaaaaaaaaa')".repeat(7));
    for expression in [
        format!("size({long}.replace('a', 'aaaaaaaaaa'))"),
        format!("size({long}.split('')) > 0 || true"),
        format!("size(range(1000).map(i, '').join({long}))"),
        format!("[{long}].map(s, [s + s].map(t, [t + t].map(u, size(u + u))))"),
        format!("size(range(1000).map(i, {long}))"),
        "size(range(1000).map(i, range(1000000)))".to_owned(),
    ] {
        let sandbox = steps(
            json!([{ "value": format!("${{{{ {expression} }}}}"), "expect": { "value": 1 } }]),
        );
        run_script(&sandbox, &format!("{CAPPED} check"))
            .exits(2)
            .says("needs more than 192 MiB");
    }
    let sandbox = steps(
        json!([{ "run": ["seq", "200000"], "assert": "size(range(1000).map(i, result.stdout + nonce)) > 0" }]),
    );
    for (command, code) in [("run", 1), ("audit proofmark-runs", 1)] {
        run_script(&sandbox, &format!("{CAPPED} {command}"))
            .exits(code)
            .says("needs more than 192 MiB");
    }
    let many = steps(
        json!([{ "each": "${{ range(100) }}", "value": format!("${{{{ {} }}}}", &long[..long.len() - 27]), "expect": { "value": 1 } }]),
    );
    run_script(&many, &format!("{CAPPED} check"))
        .exits(2)
        .says("more than 256 MiB in all");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_wrong_leaf_in_a_recursive_union_is_explained_within_bounds() {
    for union in ["anyOf", "oneOf"] {
        let node = |op| json!({ "type": "object", "required": ["op"], "properties": { "args": { "items": { "$ref": "#/$defs/e" } }, "op": { "const": op } } });
        let branches =
            json!([node("and"), node("or"), node("not"), node("eq"), { "type": "string" }]);
        let schema = json!({ "type": "object", "properties": { "v": { "$ref": "#/$defs/e" } }, "$defs": { "e": { union: branches } } });
        let tree = (0..24).fold(json!(1), |inner, _| json!({ "op": "eq", "args": [inner] }));
        let call = json!([{ "mcp": { "service": "s", "tool": "echo", "args": { "v": tree } } }]);
        let sandbox = suite(json!({ "services": echo_server(schema) }), call);
        sandbox
            .run(&["run"])
            .exits(1)
            .says("[output-schema]")
            .says("at /v: ")
            .says(&format!("listed in the '{union}' keyword"));
    }
}

#[test]
fn a_result_lasts_until_its_last_reader() {
    let sandbox = Sandbox::with_suite(
        r#"groups:
  pair: [{ id: a, value: "${{ nonce }}" }, { id: b, value: 2 }]
scenarios:
  - name: first
    steps:
      - { id: made, each: [5, 6, 7], value: "${{ item }}" }
      - { id: pair, use: pair }
      - parallel:
          - steps: [{ run: [sleep, "0.1"] }, { value: "${{ steps.pair.a.value }}", expect: { value: "${{ nonce }}" } }]
          - { each: [0, 1, 2], value: "${{ steps.made[item].value - steps.made[0].value }}", expect: { value: "${{ item }}" } }
  - name: second
    steps:
      - { value: "${{ steps.made[size(steps.made) - 1].value }}", expect: { value: 7 } }
      - { value: "${{ [steps.made[0].value, size(steps.made)] }}", expect: { value: [5, 3] } }
"#,
    );
    sandbox.run(&["run"]).exits(0);
}
