//! `proofmark gateway`, as a client sees it over HTTP.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

const KEYS: &str = "authorization: Bearer k\r\nanthropic-version: 2023-06-01\r\n";
const CHAT: &str = "/v1/chat/completions";
const RESPONSES: &str = "/v1/responses";
const MESSAGES: &str = "/v1/messages";
const GEMINI: &str = "/v1beta/models/m:generateContent";

fn add_args() -> Value {
    json!({"text": "é \"{prompt}\"\n😀", "count": 2, "ratio": 0.5, "pinned": true, "digits": "7"})
}

fn script() -> Value {
    json!([
        {"id": "add", "tool": "add", "args": add_args()},
        {"tool": "get", "take": [{"from": "add", "path": "/id", "into": "/id"}]},
    ])
}

struct Gateway {
    child: Child,
    log: BufReader<ChildStdout>,
    url: String,
}

impl Gateway {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("script.yaml");
        std::fs::write(&file, script().to_string()).unwrap();
        let mut child = Command::new(env!("CARGO_BIN_EXE_proofmark"))
            .args(["gateway", "--server", "notes", "--script"])
            .arg(file)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let log = BufReader::new(child.stdout.take().unwrap());
        let mut gateway = Self {
            child,
            log,
            url: String::new(),
        };
        gateway.url = gateway.logged()["listening"].as_str().unwrap().to_owned();
        gateway
    }

    fn logged(&mut self) -> Value {
        let mut line = String::new();
        self.log.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn send(&self, request: &str, headers: &str, body: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(self.url.strip_prefix("http://").unwrap()).unwrap();
        let length = body.len();
        let head = format!("host: x\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}");
        write!(stream, "{request} HTTP/1.1\r\n{head}\r\n{body}").unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        (
            reply[9..12].parse().unwrap(),
            reply.split_once("\r\n\r\n").unwrap().1.to_owned(),
        )
    }

    /// The reply, and the decision that the gateway logged.
    fn post(&mut self, path: &str, body: &Value) -> (u16, Value, Value) {
        let (status, reply) = self.send(&format!("POST {path}"), KEYS, &body.to_string());
        (
            status,
            serde_json::from_str(&reply).unwrap(),
            self.logged()["decision"].take(),
        )
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// A first request in the format of `path` that offers these tools.
fn opening(path: &str, tools: &[(&str, &Value)]) -> Value {
    let each = |make: &dyn Fn(&str, &Value) -> Value| -> Vec<Value> {
        tools
            .iter()
            .map(|(name, schema)| make(name, schema))
            .collect()
    };
    let messages = json!([{"role": "user", "content": "go"}]);
    match path {
        CHAT => json!({"model": "m", "messages": messages, "tools": each(
            &|n, s| json!({"type": "function", "function": {"name": n, "parameters": s}}))}),
        RESPONSES => json!({"model": "m", "input": messages, "tools": each(
            &|n, s| json!({"type": "function", "name": n, "parameters": s}))}),
        MESSAGES => json!({"model": "m", "max_tokens": 9, "messages": messages, "tools": each(
            &|n, s| json!({"name": n, "input_schema": s}))}),
        _ => json!({"contents": [{"role": "user", "parts": [{"text": "go"}]}], "tools": [{
            "functionDeclarations": each(&|n, s| json!({"name": n, "parametersJsonSchema": s}))}]}),
    }
}

fn offering(path: &str, names: &[&str]) -> Value {
    let schema = json!({"type": "object"});
    opening(
        path,
        &names
            .iter()
            .map(|name| (*name, &schema))
            .collect::<Vec<_>>(),
    )
}

/// Adds the model's call to the conversation, and with `result`, the answer to it.
fn go_on(path: &str, request: &mut Value, reply: &Value, result: Option<&str>) {
    let (key, call, answer) = match path {
        CHAT => {
            let call = reply["choices"][0]["message"].clone();
            let id = call["tool_calls"][0]["id"].clone();
            (
                "messages",
                call,
                json!({"role": "tool", "tool_call_id": id, "content": result}),
            )
        }
        RESPONSES => {
            let call = reply["output"][0].clone();
            let id = call["call_id"].clone();
            (
                "input",
                call,
                json!({"type": "function_call_output", "call_id": id, "output": result}),
            )
        }
        MESSAGES => {
            let id = &reply["content"][0]["id"];
            let block = json!({"type": "tool_result", "tool_use_id": id, "content": result});
            let call = json!({"role": "assistant", "content": reply["content"]});
            (
                "messages",
                call,
                json!({"role": "user", "content": [block]}),
            )
        }
        _ => {
            let call = reply["candidates"][0]["content"].clone();
            let name = &call["parts"][0]["functionCall"]["name"];
            let part = json!({"functionResponse": {"name": name, "response": {"output": result}}});
            ("contents", call, json!({"role": "user", "parts": [part]}))
        }
    };
    let history = request[key].as_array_mut().unwrap();
    history.push(call);
    history.extend(result.map(|_| answer));
}

#[test]
fn each_format_plays_the_script_whatever_is_retried_or_asked_on_the_side() {
    let mut gateway = Gateway::start();
    for path in [CHAT, RESPONSES, MESSAGES, GEMINI] {
        let mut request = offering(path, &["add", "mcp__notes__add", "mcp__notes__get"]);
        let expected = [
            json!({"kind": "call", "index": 0, "name": "mcp__notes__add", "args": add_args()}),
            json!({"kind": "call", "index": 1, "name": "mcp__notes__get", "args": {"id": 7}}),
        ];
        for call in expected {
            assert_eq!(gateway.post(path, &offering(path, &[])).2["kind"], "side");
            assert_eq!(gateway.post(path, &request).2, call, "{path}");
            let (_, reply, retried) = gateway.post(path, &request);
            assert_eq!(retried, call, "{path}");
            go_on(path, &mut request, &reply, Some("Output:\n{\"id\": 7}"));
        }
        assert_eq!(gateway.post(path, &request).2["kind"], "done", "{path}");
    }
}

#[test]
fn gemini_streams_as_events_or_as_a_list() {
    let gateway = Gateway::start();
    let body = offering(GEMINI, &["notes_add"]).to_string();
    let ask = |query: &str| {
        let request = format!("POST /v1beta/models/m:streamGenerateContent?key=k{query}");
        gateway.send(&request, "", &body).1
    };
    let event: Value =
        serde_json::from_str(ask("&alt=sse").strip_prefix("data: ").unwrap()).unwrap();
    let list: Value = serde_json::from_str(&ask("")).unwrap();
    for reply in [&event, &list[0]] {
        let call = &reply["candidates"][0]["content"]["parts"][0]["functionCall"];
        assert_eq!(call, &json!({"name": "notes_add", "args": add_args()}));
    }
    assert!(
        gateway
            .send("GET /v1beta/models", "", "")
            .1
            .contains("models/scripted")
    );
}

#[test]
fn the_script_stops_at_a_missing_tool_or_value() {
    let mut gateway = Gateway::start();
    let own_tool = gateway.post(CHAT, &offering(CHAT, &["add", "other_add"])).2;
    assert_eq!(own_tool, json!({"kind": "not_offered", "index": 0}));

    let mut request = offering(CHAT, &["notes_add", "notes_get"]);
    let reply = gateway.post(CHAT, &request).1;
    go_on(CHAT, &mut request, &reply, Some("saved"));
    assert_eq!(
        gateway.post(CHAT, &request).2["problem"],
        "the result of `add` has no `/id`"
    );
}

#[test]
fn a_hidden_tool_is_searched_for_once() {
    let mut gateway = Gateway::start();
    let mut request = offering(MESSAGES, &["ToolSearch"]);
    request["system"] = json!("Deferred: Read, mcp__notes__add, mcp__notes__get.");
    let reply = gateway.post(MESSAGES, &request).1;
    assert_eq!(
        reply["content"][0]["input"]["query"],
        "select:mcp__notes__add"
    );
    go_on(MESSAGES, &mut request, &reply, Some("nothing"));
    assert_eq!(gateway.post(MESSAGES, &request).2["kind"], "not_offered");

    let mut request = offering(RESPONSES, &[]);
    request["tools"] = json!([{"type": "tool_search", "execution": "client"}]);
    let search = gateway.post(RESPONSES, &request).1["output"][0].take();
    let namespace = json!({"type": "namespace", "name": "mcp__notes", "tools": [{"type": "function", "name": "add"}]});
    let found =
        json!({"type": "tool_search_output", "call_id": search["call_id"], "tools": [namespace]});
    request["input"]
        .as_array_mut()
        .unwrap()
        .extend([search, found]);
    let call = gateway.post(RESPONSES, &request).1["output"][0].take();
    assert_eq!(
        (&call["namespace"], &call["name"]),
        (&json!("mcp__notes"), &json!("add"))
    );
}

#[test]
fn each_provider_refuses_by_its_own_rules() {
    let object = json!({"type": "object"});
    let with = |name: &str, schema: Value| json!({"type": "object", "properties": {name: schema}});
    let (n, s, a) = (Some("tool-name"), Some("schema-root"), Some("array-items"));
    // The rule that refuses it in chat, Responses, messages and Gemini.
    let cases = [
        ("x".repeat(64), object.clone(), [None; 4]),
        ("x".repeat(65), object.clone(), [n, None, None, None]),
        ("x".repeat(128), object.clone(), [n, None, None, None]),
        ("x".repeat(129), object.clone(), [n; 4]),
        ("a.b".into(), object.clone(), [n, n, n, None]),
        ("a b".into(), object.clone(), [n; 4]),
        ("1a".into(), object.clone(), [None, None, None, n]),
        (
            "t".into(),
            json!({"type": "object", "oneOf": [{}]}),
            [s, s, s, None],
        ),
        ("t".into(), json!({"type": "string"}), [s, s, s, None]),
        (
            "t".into(),
            with("p", json!({"oneOf": [{"type": "string"}]})),
            [None; 4],
        ),
        (
            "t".into(),
            with("p", json!({"type": "array"})),
            [a, a, None, None],
        ),
        (
            "t".into(),
            with("p", json!({"default": {"type": "array"}})),
            [None; 4],
        ),
        (
            "t".into(),
            with("$p", json!({})),
            [None, None, Some("parameter-name"), None],
        ),
        (
            "t".into(),
            with("p", json!({"required": true})),
            [None, None, Some("schema-invalid"), None],
        ),
    ];
    let mut gateway = Gateway::start();
    for (name, schema, rules) in cases {
        for (path, rule) in [CHAT, RESPONSES, MESSAGES, GEMINI].into_iter().zip(rules) {
            let (status, reply, decision) = gateway.post(path, &opening(path, &[(&name, &schema)]));
            assert_eq!(decision["rule"].as_str(), rule, "{path} {name} {schema}");
            assert_eq!(status, if rule.is_some() { 400 } else { 200 });
            assert_eq!(reply["error"]["message"].is_string(), rule.is_some());
        }
    }
}

#[test]
fn too_many_tools_repeated_tools_and_unanswered_calls_are_refused() {
    let mut gateway = Gateway::start();
    let names: Vec<String> = (0..513).map(|n| format!("t{n}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    for (path, most) in [(CHAT, 128), (GEMINI, 512)] {
        assert_eq!(gateway.post(path, &offering(path, &names[..most])).0, 200);
        assert_eq!(
            gateway.post(path, &offering(path, &names[..=most])).2["rule"],
            "tool-count"
        );
    }
    for path in [MESSAGES, GEMINI] {
        assert_eq!(
            gateway.post(path, &offering(path, &["t", "t"])).2["rule"],
            "tool-repeated"
        );
    }
    for path in [CHAT, RESPONSES, MESSAGES, GEMINI] {
        let mut request = offering(path, &["notes_add"]);
        let reply = gateway.post(path, &request).1;
        go_on(path, &mut request, &reply, None);
        assert_eq!(
            gateway.post(path, &request).2["rule"],
            "tool-pairing",
            "{path}"
        );
    }
}

#[test]
fn gemini_takes_only_its_subset_in_parameters_and_messages_wants_results_first() {
    let mut gateway = Gateway::start();
    for (property, status) in [
        (
            json!({"type": "string", "enum": ["a"], "nullable": true, "default": {"const": 1}}),
            200,
        ),
        (
            json!({"type": "object", "additionalProperties": false}),
            400,
        ),
        (
            json!({"type": "array", "items": {"type": ["string", "null"]}}),
            400,
        ),
        (
            json!({"type": "object", "propertyNames": {"type": "string"}}),
            400,
        ),
        (json!({"type": "integer", "enum": [1, 2]}), 400),
        (json!({"anyOf": [{"const": 1}]}), 400),
        (json!({"$schema": "x"}), 400),
    ] {
        let mut request = offering(GEMINI, &["notes_add"]);
        let parameters = json!({"type": "object", "properties": {"const": property}});
        request["tools"][0]["functionDeclarations"] =
            json!([{"name": "notes_add", "parameters": parameters}]);
        assert_eq!(gateway.post(GEMINI, &request).0, status, "{property}");
    }
    let text = json!({"type": "text", "text": "x"});
    let result = json!({"type": "tool_result", "tool_use_id": "a", "content": "ok"});
    for (blocks, status) in [([&text, &result], 400), ([&result, &text], 200)] {
        let mut request = offering(MESSAGES, &["notes_add"]);
        request["messages"] = json!([
            {"role": "user", "content": "hi"},
            {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "notes_add", "input": {}}]},
            {"role": "user", "content": blocks},
        ]);
        assert_eq!(gateway.post(MESSAGES, &request).0, status);
    }
}

#[test]
fn bad_requests_get_an_error_and_a_log_line() {
    let mut gateway = Gateway::start();
    for path in [CHAT, RESPONSES, MESSAGES, GEMINI] {
        let request = format!("POST {path}");
        assert_eq!(
            gateway
                .send(&request, "", &offering(path, &[]).to_string())
                .0,
            401
        );
        assert_eq!(gateway.logged()["decision"]["rule"], "api-key");
        for body in [
            "",
            "{",
            "[]",
            "7",
            r#"{"model":"m","tools":[7,[]],"messages":{}}"#,
        ] {
            assert_eq!(gateway.send(&request, KEYS, body).0, 400, "{path} {body}");
            assert_eq!(gateway.logged()["decision"]["kind"], "refused");
        }
    }
    assert_eq!(gateway.send("GET /nowhere?key=secret", "", "").0, 404);
    assert_eq!(gateway.logged()["path"], "/nowhere");
}

#[test]
fn a_session_plays_its_own_script_once_and_keeps_its_contents_out_of_the_shared_log() {
    let mut gateway = Gateway::start();
    let programme = json!({"script": [{"tool": "ping", "args": {"token": "hush"}}]});
    let opened = gateway
        .send("POST /proofmark/sessions", "", &programme.to_string())
        .1;
    let id = serde_json::from_str::<Value>(&opened).unwrap()["id"].take();
    let session = format!("/proofmark/sessions/{}", id.as_str().unwrap());
    let path = format!("{session}{CHAT}");

    let first = offering(CHAT, &["ping"]);
    let (_, reply, shared) = gateway.post(&path, &first);
    assert_eq!(
        shared,
        json!({"kind": "call", "index": 0, "name": "ping", "args": null})
    );
    let mut second = first.clone();
    go_on(CHAT, &mut second, &reply, Some("pong"));
    assert_eq!(gateway.post(&path, &second).2["kind"], "done");
    assert_eq!(gateway.post(&path, &first).2["kind"], "side");

    let close = format!("DELETE {session}");
    assert_eq!(
        gateway.send(&close, "origin: http://page.test\r\n", "").0,
        403
    );
    let turns: Value = serde_json::from_str(&gateway.send(&close, "", "").1).unwrap();
    assert_eq!(turns[0]["decision"]["args"]["token"], "hush");
    assert_eq!(turns[1]["returned"], json!({"index": 0, "text": "pong"}));
    assert_eq!(gateway.send(&close, "", "").0, 404);
}

#[test]
fn a_bad_script_is_refused_with_its_file_and_place() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("calls.yaml");
    std::fs::write(
        &file,
        "- tool: get\n  take: [{from: add, path: /id, into: /id}]\n",
    )
    .unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_proofmark"));
    let output = command
        .args(["gateway", "--script"])
        .arg(file)
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2));
    for words in [
        "calls.yaml",
        "script[0]",
        "no earlier call has the id `add`",
    ] {
        assert!(stderr.contains(words), "{stderr}");
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_official_sdks_accept_streams_and_plain_replies() {
    let gateway = Gateway::start();
    let packages = std::env::var("CLIENT_PACKAGES").expect("run this through scripts/test");
    let output = Command::new("node")
        .args(["fixtures/clients/sdk-check.mjs", &packages, &gateway.url])
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let heard: Value = serde_json::from_slice(&output.stdout).unwrap();
    let calls = json!([{"name": "notes_add", "args": add_args()}, {"name": "notes_get", "args": {"id": 7}}]);
    for api in ["chat", "responses", "messages"] {
        for mode in ["plain", "stream"] {
            let expected = json!({"calls": calls, "text": "The script is complete."});
            assert_eq!(
                heard["conversations"][format!("{api} {mode}")],
                expected,
                "{api} {mode}"
            );
        }
    }
    assert_eq!(heard["models"], json!(["scripted", "scripted"]));
    assert_eq!(
        heard["errors"],
        json!(["BadRequestError", "BadRequestError"])
    );
}
