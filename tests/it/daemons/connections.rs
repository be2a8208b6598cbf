//! Sockets and pipes, and their messages.

use super::{fails, node, passes, refused, suite};
use std::net::TcpListener;
use tokio_tungstenite::tungstenite::{self, Message};

/// Greets, then answers each line: a JSON-RPC request by its method, and anything else twice.
const PEER: &str = r#"
    const talk = (from, to) => {
      const say = message => to.write(JSON.stringify(message) + '\n');
      say({ type: 'hello' });
      readline.createInterface(from).on('error', () => {}).on('line', line => {
        const { id, method, params, result, n } = JSON.parse(line);
        if (method == 'add') { say({ jsonrpc: '2.0', id: 999, result: 0 }); say({ jsonrpc: '2.0', id, result: params[0] + params[1] }) }
        else if (method == 'both') say({ jsonrpc: '2.0', id, result: 1, error: { code: 1, message: '' } });
        else if (method == 'ask') say({ jsonrpc: '2.0', id: 'q', method: 'settings' });
        else if (method == 'leave') to.end();
        else if (method) say({ jsonrpc: '2.0', id, error: { code: -32601, message: 'unknown' } });
        else if (result) say({ type: 'answered', result });
        else { say({ type: 'echo', n }); say({ type: 'echo', n: n + 1 }) }
      });
    };
    const serve = (...where) => new Promise(up => net.createServer(socket => talk(socket, socket)).listen(...where, up));
    talk(process.stdin, process.stdout);
    Promise.all([serve(+process.argv[1], '127.0.0.1'), process.platform == 'win32' || serve('peer.sock')]).then(() => console.error('up'));
"#;

fn over(way: &str) -> String {
    node(PEER) + &format!("connections: {{ c: {{ {way}, answers: {{ settings: [4] }} }} }}")
}

fn tcp() -> String {
    over("tcp: '${{ ports.p }}'")
}

#[test]
fn each_transport_carries_the_same_talk() {
    let unix = cfg!(unix).then(|| over("unix: peer.sock"));
    for top in [tcp(), over("service: s")].into_iter().chain(unix) {
        passes(
            &top,
            r#"
            - receive: { from: c, match: { type: hello } }
            - { id: sent, send: { to: c, json: { n: 1 } } }
            - { each: [1, 2], receive: { from: c, since: sent, match: { type: echo } }, expect: { json: { n: "${{ item }}" } } }
            - { rpc: { to: c, method: add, params: [2, 3] }, expect: { data: 5 } }
            - { rpc: { to: c, method: other }, expect: { error: { code: -32601 } } }
            - rpc: { to: c, method: ask, notify: true }
            - { receive: { from: c, match: 'answered.*\[(?<tab>\d)' }, expect: { tab: "4" } }"#,
        );
    }
}

#[test]
fn a_message_is_received_once_and_only_since_its_step() {
    fails(
        "not-seen",
        &tcp(),
        "- receive: { from: c, match: hello }\n  - { receive: { from: c, match: hello }, timeout: 200ms }",
    );
    fails(
        "not-seen",
        &tcp(),
        r#"
        - rpc: { to: c, method: add, params: [1, 1] }
        - { id: later, send: { to: c, json: { n: 1 } } }
        - { receive: { from: c, since: later, match: hello }, timeout: 200ms }"#,
    );
}

#[test]
fn a_response_that_is_an_error_or_no_response_fails() {
    fails("default-error", &tcp(), "- rpc: { to: c, method: other }");
    fails(
        "broke",
        &tcp(),
        "- { rpc: { to: c, method: both }, expect: { error: { code: 1 } } }",
    );
    fails(
        "broke",
        &tcp(),
        "- { rpc: { to: c, method: leave }, timeout: 1h }",
    )
    .says("closed");
}

#[test]
fn a_closed_connection_is_not_a_silent_one() {
    let steps = |method: &str| {
        format!(
            r#"
        - receive: {{ from: c, match: hello }}
        - {{ id: asked, rpc: {{ to: c, method: {method}, notify: true }} }}
        - {{ receive: {{ from: c, since: asked, match: hello, silent: true }}, holds: 1s }}"#
        )
    };
    passes(&tcp(), &steps("ask"));
    fails("broke", &tcp(), &steps("leave")).says("shows nothing");
}

#[test]
fn closed_waits_for_the_other_side_and_gives_all_that_came() {
    passes(
        &tcp(),
        r#"
        - receive: { from: c, match: hello }
        - send: { to: c, json: { n: 1 } }
        - rpc: { to: c, method: leave, notify: true }
        - { closed: c, assert: "result.messages.map(text, parseJson(text).type) == ['hello', 'echo', 'echo']" }"#,
    );
    fails("still-open", &tcp(), "- { closed: c, timeout: 200ms }");
    suite(&tcp(), "- disconnect: c\n  - closed: c")
        .run(&["run"])
        .exits(1)
        .says("the suite itself has closed `c`");
}

#[test]
fn a_connection_is_opened_anew_and_its_refusal_can_be_expected() {
    passes(
        &tcp(),
        r#"
        - receive: { from: c, match: hello }
        - disconnect: c
        - connect: c
        - receive: { from: c, match: hello }
        - stop: s
        - { connect: c, assert: result.error != null }"#,
    );
}

#[test]
fn a_connect_that_never_asked_the_subject_is_no_refusal() {
    let steps = "- { connect: c, assert: result.error != null }";
    let top = |way: &str| format!("connections: {{ c: {{ {way}, start: manual }} }}");
    let websocket = "websocket: 'ws://localhost:${{ ports.p }}/'";
    passes(&top(websocket), steps);
    for way in [
        "tcp: localhost",
        "tcp: '127.0.0.1:99999'",
        &format!("{websocket}, headers: {{ 'a b': c }}"),
    ] {
        fails("invalid-request", &top(way), steps);
    }
    if cfg!(unix) {
        passes(&top("unix: absent.sock"), steps);
        fails(
            "invalid-request",
            &top(&format!("unix: {}", "long".repeat(40))),
            steps,
        );
    }
}

#[test]
#[cfg(unix)]
fn http_goes_over_a_unix_socket() {
    let server = node(
        "http.createServer((request, reply) => reply.end(request.url)).listen('web.sock', () => console.log('up'))",
    );
    passes(
        &server,
        "- { http: { url: 'http://docker/v1/info', unix: web.sock }, expect: { text: /v1/info } }",
    );
}

#[test]
fn what_cannot_be_a_connection_is_refused() {
    for (way, words) in [
        ("framing: lines", "needs one of"),
        ("tcp: 1, service: s", "needs one of"),
        ("websocket: 'ws://a', framing: lines", "no `framing`"),
        ("tcp: 1, start: manual", "connect: c"),
    ] {
        refused(&over(way), "- receive: { from: c }").says(words);
    }
    refused(&tcp(), "- receive: { from: d }").says("no connection `d`");
    refused(
        &tcp(),
        "- receive: { from: c, match: { a: { $contains: b } } }",
    )
    .says("no operators");
    refused(&tcp(), "- send: { to: c, text: a }").says("checks nothing");
}

/// Answers each message with a marker. The handshake is tungstenite's own.
fn websocket_server() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut socket in listener
            .incoming()
            .filter_map(|stream| tungstenite::accept(stream.ok()?).ok())
        {
            std::thread::spawn(move || {
                while let Ok(Message::Text(text)) = socket.read() {
                    socket.send(format!("marker {text}").into()).unwrap();
                }
            });
        }
    });
    port
}

#[test]
fn a_recorder_relays_a_websocket_and_sees_each_message() {
    let top = format!(
        r#"
services: {{ s: {{ url: "http://127.0.0.1:{}" }} }}
recorders: {{ tap: {{ service: s, protocol: http, actors: [page] }} }}
connections: {{ c: {{ websocket: "${{{{ recorders.tap.page.url }}}}/live" }} }}"#,
        websocket_server()
    );
    let steps = |silence: &str| {
        format!(
            r#"
        - id: talk
          steps:
            - send: {{ to: c, text: é }}
            - {{ id: got, receive: {{ from: c }}, expect: {{ text: marker é }} }}
        - wire: {{ recorder: tap, actor: page, since: talk, driver: d, control: marker }}
          expect: {{ requests: [{{ text: é }}], responses: [{{ text: marker é }}] }}
        - {{ id: later, {silence} }}
        - {{ wire: {{ recorder: tap, actor: page, since: later, driver: d, silent: true }}, holds: 500ms }}"#
        )
    };
    passes(&top, &steps("sleep: 1ms"));
    suite(&top, &steps("send: { to: c, text: psst }"))
        .run(&["run"])
        .exits(1)
        .says("psst");
}
