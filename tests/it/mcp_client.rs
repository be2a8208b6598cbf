//! What the `mcp` action can do, on each revision and transport.

use crate::common::mcp::{ALL_REVISIONS, MODERN, Odd, bridge, echo, http, run, run_with, stdio};
use serde_json::{Value, json};

fn connect(expect: Value) -> Value {
    json!({"mcp": {"connect": {}}, "expect": {"data": expect}})
}

fn with_options(mut suite: Value, options: Value) -> Value {
    let own = suite["services"]["odd"]["mcp"].as_object_mut().unwrap();
    own.extend(options.as_object().unwrap().clone());
    suite
}

/// Both eras on both transports, and HTTP+SSE.
fn everywhere(quirks: &'static str) -> [Odd; 5] {
    let (stdio, http) = (stdio(quirks), http(quirks));
    [
        stdio,
        http,
        http.at("/sse"),
        stdio.speaking(MODERN),
        http.speaking(MODERN),
    ]
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn each_revision_is_negotiated_by_default_and_can_be_pinned() {
    for revision in ALL_REVISIONS.split(',') {
        for (server, transport) in [(stdio(""), "stdio"), (http(""), "http")] {
            let steps = json!([
                connect(json!({"revision": revision, "transport": transport})),
                echo()
            ]);
            run(&server.speaking(revision).suite(steps.clone())).passed();
            let any = server.speaking(ALL_REVISIONS).suite(steps);
            let evidence = run(&with_options(any, json!({"revision": revision}))).passed();
            let session = &evidence[0]["mcp"]["odd"]["sessions"][0];
            assert_eq!(
                (&session["revision"], &session["serverInfo"]["name"]),
                (&json!(revision), &json!("odd"))
            );
        }
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn negotiation_takes_the_best_that_the_server_has() {
    for (server, expected) in [
        (
            stdio("").speaking(ALL_REVISIONS),
            json!({"revision": MODERN}),
        ),
        (
            stdio("slow-start").speaking(ALL_REVISIONS),
            json!({"revision": MODERN}),
        ),
        (
            stdio("slow-start,ignores-probe"),
            json!({"revision": "2025-11-25"}),
        ),
        (
            http("").at("/sse"),
            json!({"revision": "2025-11-25", "transport": "sse"}),
        ),
    ] {
        run(&server.suite(json!([connect(expected), echo()]))).passed();
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_downgrade_from_a_pinned_revision_fails() {
    for pinned in ["2025-11-25", MODERN] {
        let old = stdio("").speaking("2025-06-18");
        let suite = with_options(old.suite(json!([echo()])), json!({"revision": pinned}));
        run(&suite).failed_with(&format!(
            "the suite pins {pinned}, and the server chose 2025-06-18"
        ));
        let offer =
            json!({"mcp": {"connect": {"offer": pinned}}, "expect": {"revision": "2025-06-18"}});
        run(&old.suite(json!([offer]))).passed();
    }
    run(&stdio("").speaking("2031-01-01").suite(json!([echo()])))
        .failed_with("the server speaks \"2031-01-01\"");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn sessions_keep_their_own_identity() {
    let open = |name| json!({"mcp": {"session": name, "connect": {"clientInfo": {"name": name, "version": "1"}}}});
    let is = |session, name| json!({"mcp": {"session": session, "tool": "whoami"}, "expect": {"data": {"client": {"name": name}}}});
    let close = json!({"mcp": {"session": "a", "close": true}});
    for server in everywhere("") {
        let steps = json!([
            open("a"),
            open("b"),
            is("a", "a"),
            is("b", "b"),
            close,
            is("a", "own"),
            is("b", "b")
        ]);
        let options = json!({"clientInfo": {"name": "own", "version": "2"}});
        run(&with_options(server.suite(steps), options)).passed();
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn closing_an_http_session_deletes_it() {
    let ended =
        json!({"log": "odd", "until": "10s", "expect": {"stdout": {"$contains": "session ended"}}});
    run(&http("").suite(json!([echo(), {"mcp": {"close": true}}, ended]))).passed();
}

fn conversation() -> Value {
    json!([
        {"mcp": {"tool": "ask"},
         "expect": {"data": {"content": {"name": "Ada", "colour": "teal"}}, "requests": [{"method": "elicitation/create"}]}},
        {"mcp": {"tool": "ask", "answers": {"elicitation/create": {"action": "decline"}}},
         "expect": {"data": {"$exactly": {"action": "decline"}}}},
        {"mcp": {"tool": "ask"}, "expect": {"data": {"action": "accept"}}},
        {"mcp": {"tool": "slow", "cancel": "progress"},
         "expect": {"cancelled": true, "notifications": [{"method": "notifications/progress"}]}},
        {"mcp": {"tool": "whoami"}, "until": "10s", "expect": {"data": {"cancellations": 1}}},
        {"mcp": {"tool": "echo", "args": {"text": "x"}, "cancel": "1m"}, "expect": {"cancelled": false, "data": {"text": "x"}}},
        {"mcp": {"method": "no/such"}, "expect": {"error": {"code": -32601}}},
    ])
}

fn answers() -> Value {
    json!({"answers": {"elicitation/create": {"action": "accept", "content": {"name": "Ada"}}}})
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn questions_progress_and_cancellation_work_everywhere() {
    for server in everywhere("late-reply") {
        println!("{server:?}");
        run(&with_options(server.suite(conversation()), answers())).passed();
    }
    let unscripted = json!([{"mcp": {"tool": "ask"}, "expect": {"data": {"refused": -32601}}}]);
    let declared = |server: Odd| {
        let options = json!({"capabilities": {"elicitation": {}}});
        run(&with_options(server.suite(unscripted.clone()), options))
    };
    declared(stdio("")).passed();
    declared(stdio("").speaking(MODERN)).failed_with("`answers` has no result");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_tool_added_later_is_announced_and_held_to_its_schema() {
    let wait = json!({"mcp": {"wait": "notifications/tools/list_changed"}});
    let steps = |server: Odd| {
        let listen = json!({"mcp": {"listen": {"toolsListChanged": true}}});
        let mut steps = Vec::from_iter((server.revisions == MODERN).then_some(listen));
        steps.extend([json!({"mcp": {"tool": "grow"}}), wait.clone()]);
        steps.push(json!({"mcp": {"tool": "grown"}, "expect": {"isError": false}}));
        Value::from(steps)
    };
    for (sound, broken) in everywhere("").into_iter().zip(everywhere("grown-breaks")) {
        run(&sound.suite(steps(sound))).passed();
        run(&broken.suite(steps(broken))).failed_with("\"size\" is a required property");
    }

    // An old notification is no answer to a later step, nor to a second wait.
    let mut again = wait.clone();
    again["timeout"] = "200ms".into();
    for steps in [
        json!([echo(), {"mcp": {"tool": "grow"}}, wait, again]),
        json!([{"mcp": {"tool": "grow"}}, echo(), again]),
    ] {
        run(&stdio("").suite(steps)).failed_with("no answer within");
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn malformed_frames_get_their_errors_and_the_session_lives_on() {
    for server in everywhere("") {
        let steps = json!([
            {"mcp": {"raw": "{not json"}, "expect": {"error": {"code": -32700}}},
            {"mcp": {"raw": {"id": "x", "method": "ping"}}, "expect": {"error": {"code": -32600}}},
            {"mcp": {"raw": "]", "reply": false}},
            {"mcp": {"notify": "notifications/unheard-of"}},
            echo(),
        ]);
        run(&server.suite(steps)).passed();
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_token_comes_from_secrets_and_a_refusal_is_no_ordinary_error() {
    let token = [("TOKEN", "s3cret-0123456789")];
    let guarded = |server: Odd, steps, options| {
        let mut suite = with_options(server.suite(steps), options);
        suite["secrets"] = json!(["TOKEN"]);
        suite["services"]["odd"]["env"] = json!({"ODD_TOKEN": "${{ secrets.TOKEN }}"});
        run_with(&suite, &token)
    };
    let stranger = json!({"mcp": {"session": "stranger", "connect": {"bearer": "", "headers": {}}},
        "expect": {"status": 401, "error": {"message": {"$contains": "who are you?"}}}});
    for (server, options) in [
        (http(""), json!({"bearer": "${{ secrets.TOKEN }}"})),
        (
            http("").at("/sse"),
            json!({"transport": "sse", "headers": {"authorization": "Bearer ${{ secrets.TOKEN }}"}}),
        ),
    ] {
        let run = guarded(server, json!([stranger, echo()]), options);
        run.passed();
        let journal = std::fs::read_to_string(&run.files("journal.jsonl")[0]).unwrap();
        assert!(!journal.contains(token[0].1));
    }
    let any_error = json!([{"mcp": {"tool": "nothing"}, "assert": ["result.error != null"]}]);
    guarded(http(""), any_error, json!({})).failed_with("no session could be opened: HTTP 401");
}

#[test]
#[cfg(all(feature = "tls", target_os = "linux"))]
#[ignore = "needs the pinned tools: scripts/test"]
fn https_needs_a_trusted_certificate() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name).to_str().unwrap().to_owned();
    let made = std::process::Command::new("openssl")
        .args([
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
            "-nodes",
            "-subj",
            "/CN=odd",
        ])
        .args([
            "-addext",
            "subjectAltName=IP:127.0.0.1",
            "-addext",
            "basicConstraints=critical,CA:FALSE",
        ])
        .args(["-keyout", &path("key.pem"), "-out", &path("cert.pem")])
        .output()
        .unwrap();
    assert!(made.status.success(), "{made:?}");
    let mut suite = with_options(
        http("").suite(json!([echo()])),
        json!({"url": "https://127.0.0.1:${{ ports.odd }}/mcp"}),
    );
    suite["services"]["odd"]["env"] =
        json!({"ODD_KEY": path("key.pem"), "ODD_CERT": path("cert.pem")});
    run_with(&suite, &[("SSL_CERT_FILE", &path("cert.pem"))]).passed();
    run(&suite).failed_with("certificate");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_official_sdk_takes_the_same_steps() {
    for (server, transport) in [
        (stdio("late-reply"), "stdio"),
        (http(""), "http"),
        (http("").at("/sse"), "sse"),
    ] {
        let suite = with_options(
            server.speaking(ALL_REVISIONS).suite(conversation()),
            answers(),
        );
        let evidence = run(&with_options(
            suite,
            json!({"bridge": bridge(), "transport": transport}),
        ))
        .passed();
        let session = &evidence[0]["mcp"]["odd"]["sessions"][0];
        // Our own client would have agreed on 2026-07-28.
        assert_eq!(session["revision"], "2025-11-25");
        assert_eq!(session["bridge"]["sdk"], "1.30.0");
        assert!(
            session["bridge"]["node"]
                .as_str()
                .unwrap()
                .starts_with("22.")
        );
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_official_sdk_validates_for_itself() {
    let through_sdk = |quirks| {
        with_options(
            stdio(quirks).suite(json!([echo()])),
            json!({"bridge": bridge()}),
        )
    };
    let mut suite = through_sdk("breaks-schema");
    suite["waive"] = json!({"output-schema": "so that only the SDK can object"});
    let objection = run(&suite);
    objection.failed_with("sdk-rejected");
    objection.failed_with("does not match the tool's output schema");
    run(&through_sdk("extra-field")).passed();
    run(&through_sdk("banner")).failed_with("stdout-noise");

    // A bridge that lacks its SDK says nothing about the server.
    let lacking = json!({"bridge": [bridge()[0], bridge()[1], "${{ work }}"]});
    let unable = run(&with_options(through_sdk(""), lacking));
    assert_eq!(unable.exit, 3, "{}", unable.output);
    assert!(unable.output.contains("the `bridge` command ended"));
}

#[test]
fn a_step_that_makes_no_sense_is_refused_before_anything_starts() {
    for (request, expected) in [
        (json!({}), "needs one of: tool, method"),
        (
            json!({"tool": "a", "method": "b"}),
            "does one thing, not `tool` and `method`",
        ),
        (
            json!({"tool": "a", "params": {}}),
            "`params` goes with method or notify",
        ),
        (
            json!({"tool": "a", "cancel": "soon"}),
            "neither `progress` nor a duration",
        ),
        (json!({"connect": {"revision": "2025-11-26"}}), "2025-11-25"),
    ] {
        let run = run(&stdio("").suite(json!([{"mcp": request, "expect": {"isError": false}}])));
        assert_eq!(run.exit, 2, "{}", run.output);
        assert!(run.output.contains(expected), "{}", run.output);
    }
}
