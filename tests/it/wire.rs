//! The recorder, its checks and their controls.

use crate::common::{Ran, Sandbox, read_json, repo};
use serde_json::{Value, json};
use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

/// Serves each connection on a thread of its own.
fn serve(handle: impl Fn(TcpStream) + Send + Sync + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, handle) = (listener.local_addr().unwrap().port(), Arc::new(handle));
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let handle = handle.clone();
            thread::spawn(move || handle(stream));
        }
    });
    port
}

/// The first line and the body of an HTTP message.
fn read_message(reader: &mut impl BufRead) -> Option<(String, Vec<u8>)> {
    let head: Vec<String> = reader
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let length = head.iter().find_map(|line| {
        line.to_lowercase()
            .strip_prefix("content-length: ")?
            .parse()
            .ok()
    });
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    Some((head.first()?.clone(), body))
}

type Seen = Arc<Mutex<Vec<(String, Vec<u8>)>>>;

/// Answers every request with the text `marker`, and keeps what it got.
fn http_service() -> (u16, Seen) {
    let seen = Seen::default();
    let log = seen.clone();
    let port = serve(move |mut stream| {
        let mut reader = BufReader::new(stream.try_clone().unwrap());
        while let Some(message) = read_message(&mut reader) {
            log.lock().unwrap().push(message);
            stream
                .write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 6\r\n\r\nmarker")
                .unwrap();
        }
    });
    (port, seen)
}

fn suite(port: u16, protocol: &str, actors: &str, steps: &str) -> String {
    format!(
        "services: {{ s: {{ url: 'http://127.0.0.1:{port}' }} }}\n\
         recorders: {{ tap: {{ service: s, protocol: {protocol}, actors: [{actors}] }} }}\n\
         scenarios:\n  - name: only\n    steps:\n{steps}"
    )
}

/// Runs `checks` after the test itself has acted on the recorder's endpoints.
fn with_actors(
    port: u16,
    protocol: &str,
    actors: &str,
    checks: &str,
    act: impl FnOnce(&dyn Fn(&str) -> TcpStream),
) -> (Sandbox, Ran) {
    let steps = format!(
        "      - write: {{ path: '${{{{ cwd }}}}/endpoints.json', text: '${{{{ toJson(recorders.tap) }}}}' }}\n\
         \x20     - {{ file: '${{{{ cwd }}}}/done', until: 5m, expect: {{ exists: true }} }}\n{checks}"
    );
    let sandbox = Sandbox::with_suite(&suite(port, protocol, actors, &steps));
    let mut child = sandbox
        .command(&["run"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let endpoints: Value = loop {
        match serde_json::from_slice(
            &std::fs::read(sandbox.dir().join("endpoints.json")).unwrap_or_default(),
        ) {
            Ok(endpoints) => break endpoints,
            Err(_) if child.try_wait().unwrap().is_some() => panic!(
                "{}",
                sandbox.finish(child.wait_with_output().unwrap()).text()
            ),
            Err(_) => thread::sleep(Duration::from_millis(5)),
        }
    };
    act(&|actor| {
        TcpStream::connect((
            "127.0.0.1",
            endpoints[actor]["port"].as_u64().unwrap() as u16,
        ))
        .unwrap()
    });
    sandbox.write("done", "");
    let ran = sandbox.finish(child.wait_with_output().unwrap());
    (sandbox, ran)
}

fn traffic(ran: &Ran) -> Vec<Value> {
    let journal = std::fs::read_to_string(ran.lane(0).join("journal.jsonl")).unwrap();
    let events = journal
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["event"]["wire"].take());
    events.filter(|wire| !wire.is_null()).collect()
}

#[test]
fn ten_thousand_requests_of_eight_actors_are_attributed_and_arrive_unchanged() {
    let body = |actor: usize, number: usize| -> Vec<u8> {
        (0..number % 300)
            .map(|at| (at * 131 + number * 7 + actor) as u8)
            .collect()
    };
    let (port, seen) = http_service();
    let checks = "      - each: '${{ range(8) }}'\n        wire: { recorder: tap, actor: 'a${{ item }}' }\n        expect: { count: 1250, connections: 1 }\n";
    let (_sandbox, ran) = with_actors(
        port,
        "http",
        "a0, a1, a2, a3, a4, a5, a6, a7",
        checks,
        |connect| {
            thread::scope(|scope| {
                for actor in 0..8 {
                    let mut stream = connect(&format!("a{actor}"));
                    scope.spawn(move || {
                    let mut reader = BufReader::new(stream.try_clone().unwrap());
                    for number in 0..1250 {
                        let body = body(actor, number);
                        let head = format!("POST /a{actor}/{number} HTTP/1.1\r\nhost: x\r\ncontent-length: {}\r\n\r\n", body.len());
                        stream.write_all(&[head.as_bytes(), &body].concat()).unwrap();
                        assert_eq!(read_message(&mut reader).unwrap().1, b"marker");
                    }
                });
                }
            });
        },
    );
    let ran = ran.exits(0);
    let pairs = || (0..8).flat_map(|actor| (0..1250).map(move |number| (actor, number)));
    let sent: HashSet<_> = pairs()
        .map(|(actor, number)| {
            (
                format!("POST /a{actor}/{number} HTTP/1.1"),
                body(actor, number),
            )
        })
        .collect();
    let seen = seen.lock().unwrap();
    assert_eq!(seen.len(), 10_000);
    assert!(seen.iter().cloned().collect::<HashSet<_>>() == sent);
    let requests = traffic(&ran)
        .into_iter()
        .filter(|row| row["direction"] == "request");
    let recorded: HashSet<_> = requests
        .map(|row| {
            (
                row["actor"].as_str().unwrap().to_owned(),
                row["path"].as_str().unwrap().to_owned(),
            )
        })
        .collect();
    assert!(
        recorded
            == pairs()
                .map(|(actor, number)| (format!("a{actor}"), format!("/a{actor}/{number}")))
                .collect()
    );
}

#[test]
fn a_stream_passes_as_it_arrives_and_each_event_is_recorded() {
    let (go_on, gate) = mpsc::channel::<()>();
    let gate = Mutex::new(gate);
    let port = serve(move |mut stream| {
        if read_message(&mut BufReader::new(&stream)).is_some() {
            stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\ndata: one\r\ndata: more\r\n\r\n").unwrap();
            gate.lock().unwrap().recv().unwrap();
            stream.write_all(b": comment\rdata:two\r\r").unwrap();
        }
    });
    let checks = r#"      - wire: { recorder: tap, actor: a }
        expect:
          requests: [{ method: POST, rpc: tools/call, tool: add, args: { n: 1 } }]
          responses: [{ status: 200 }, { text: "one\nmore" }, { text: two }]
"#;
    let (_sandbox, ran) = with_actors(port, "http", "a", checks, |connect| {
        let mut stream = connect("a");
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "add", "arguments": { "n": 1 } } }).to_string();
        write!(stream, "POST /mcp HTTP/1.1\r\nhost: x\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n{:x}\r\n{call}\r\n0\r\n\r\n", call.len()).unwrap();
        let mut lines = BufReader::new(stream).lines().map(Result::unwrap);
        // The service sends the rest only once the first event has come through.
        assert!(lines.any(|line| line == "data: more"));
        go_on.send(()).unwrap();
        assert!(lines.any(|line| line.contains("data:two")));
    });
    ran.exits(0);
}

#[test]
fn a_request_for_another_host_goes_only_to_the_named_service() {
    let ((port, seen), (other, elsewhere)) = (http_service(), http_service());
    let checks = "      - { wire: { recorder: tap, actor: a }, expect: { count: 2 } }\n";
    let (_sandbox, ran) = with_actors(port, "http", "a", checks, |connect| {
        for target in [
            format!("http://127.0.0.1:{other}/x"),
            format!("//127.0.0.1:{other}/x"),
        ] {
            let mut stream = connect("a");
            write!(
                stream,
                "GET {target} HTTP/1.1\r\nhost: 127.0.0.1:{other}\r\n\r\n"
            )
            .unwrap();
            read_message(&mut BufReader::new(stream)).unwrap();
        }
    });
    ran.exits(0);
    assert_eq!(
        (seen.lock().unwrap().len(), elsewhere.lock().unwrap().len()),
        (2, 0)
    );
}

#[test]
fn lines_are_recorded_in_order_and_an_empty_connection_counts() {
    let port = serve(|stream| {
        for line in BufReader::new(&stream).lines().map_while(Result::ok) {
            writeln!(&stream, "ack {line}").unwrap();
        }
    });
    let checks = "      - wire: { recorder: tap, actor: a }\n        expect: { connections: 2, requests: [{ text: one }, { text: two }], responses: [{ text: ack one }, { text: ack two }] }\n";
    let (_sandbox, ran) = with_actors(port, "lines", "a", checks, |connect| {
        drop(connect("a"));
        let mut stream = connect("a");
        stream.write_all(b"one\r\ntwo\n").unwrap();
        assert_eq!(
            BufReader::new(stream).lines().nth(1).unwrap().unwrap(),
            "ack two"
        );
    });
    ran.exits(0);
}

#[test]
fn a_message_too_long_to_record_fails_the_lane() {
    let port = serve(|mut stream| drop(std::io::copy(&mut stream, &mut std::io::sink())));
    let checks = "      - { wire: { recorder: tap, actor: a }, expect: { connections: 1 } }\n";
    let (_sandbox, ran) = with_actors(port, "lines", "a", checks, |connect| {
        let mut stream = connect("a");
        let _ = stream.write_all(&vec![b'x'; 41 << 20]);
        let _ = stream.read(&mut [0]);
    });
    ran.exits(1).says("[wire-overflow]").has_no_evidence();
}

#[test]
#[ignore = "writes 256 MiB: scripts/test"]
fn more_traffic_than_a_lane_can_record_fails_it() {
    let port = serve(|mut stream| drop(std::io::copy(&mut stream, &mut std::io::sink())));
    let (_sandbox, ran) = with_actors(port, "lines", "a", "", |connect| {
        let (mut stream, mut line) = (connect("a"), vec![b'x'; 1 << 20]);
        line.push(b'\n');
        let _ = (0..257).try_for_each(|_| stream.write_all(&line));
        let _ = stream.shutdown(std::net::Shutdown::Write);
        let _ = stream.read(&mut [0]);
    });
    ran.exits(1)
        .says("more than 256 MiB of traffic")
        .has_no_evidence();
}

const SILENCE: &str =
    "      - { wire: { recorder: tap, actor: a, driver: d, silent: true }, holds: 50ms }\n";
const CONTROL: &str = "      - { id: ask, http: { url: '${{ recorders.tap.b.url }}' } }\n      - wire: { recorder: tap, actor: b, driver: d, since: ask, control: marker }\n";

#[test]
fn silence_holds_only_if_nothing_at_all_came() {
    let (port, _) = http_service();
    let checks = format!("{SILENCE}{CONTROL}");
    with_actors(port, "http", "a, b", &checks, |_| {})
        .1
        .exits(0);
    let empty = with_actors(port, "http", "a, b", &checks, |connect| drop(connect("a")));
    empty
        .1
        .exits(1)
        .says("1 connections and 0 requests")
        .has_no_evidence();

    // On a connection that is older than the window, half a request is no silence either.
    let mut open = None;
    let later = format!(
        "      - {{ id: now, value: 1 }}\n{}{CONTROL}",
        SILENCE.replace("driver", "since: now, driver")
    );
    let half = with_actors(port, "http", "a, b", &later, |connect| {
        let stream = open.insert(connect("a"));
        stream
            .write_all(b"POST / HTTP/1.1\r\nhost: x\r\ncontent-length: 9\r\n\r\nhalf")
            .unwrap();
    });
    half.1.exits(1).says("was not silent");
}

#[test]
fn a_silence_without_a_sound_control_is_refused() {
    let (port, _) = http_service();
    let run = |command: &str, steps: &str| {
        Sandbox::with_suite(&suite(port, "http", "a, b", steps)).run(&[command])
    };
    run("check", SILENCE).exits(2).says("has no control");
    run(
        "check",
        &format!("{SILENCE}{}", CONTROL.replace("driver: d", "driver: other")),
    )
    .exits(2)
    .says("has no control");
    run(
        "check",
        &format!("{}{CONTROL}", SILENCE.replace(", holds: 50ms", "")),
    )
    .exits(2)
    .says("needs a window");
    for disguise in [
        "expect: { count: 0 }",
        "expect: { requests: [] }",
        "assert: \"!result.requests.exists(r, r.method != 'GET')\"",
    ] {
        run(
            "check",
            &format!("      - {{ wire: {{ recorder: tap, actor: a }}, {disguise} }}\n"),
        )
        .exits(2)
        .says("only with a control");
    }
    run(
        "run",
        "      - { wire: { recorder: tap, actor: a }, assert: 'result.count < size(nonce)' }\n",
    )
    .exits(1)
    .says("only with a control");
    run("run", &format!("{SILENCE}{CONTROL}"))
        .exits(1)
        .says("no step gave the endpoint of `a`");
    run(
        "run",
        &CONTROL.replace("control: marker", "control: absent"),
    )
    .exits(1)
    .says("got no reply with the marker");
    run("run", &CONTROL.replace("actor: b", "actor: a"))
        .exits(1)
        .says("made no request");
    let hidden = "      - { id: quiet, value: 1 }\n".to_owned()
        + &CONTROL.replace("since: ask", "since: quiet");
    run("run", &hidden)
        .exits(1)
        .says("did not surface the marker");
}

#[test]
fn a_silence_in_a_scenario_that_need_not_run_covers_nothing() {
    let coverage = "      - coverage: { paths: [{ id: p, applies_to: [i] }] }\n";
    let driven = format!("{SILENCE}{CONTROL}").replace("driver: d", "driver: i/p");
    let steps = format!("{coverage}  - name: other\n    when: nonce == ''\n    steps:\n{driven}");
    Sandbox::with_suite(&suite(http_service().0, "http", "a, b", &steps))
        .run(&["run"])
        .exits(1)
        .says("`i/p` is listed but has no driver");
}

#[test]
fn a_driver_without_a_listing_fails_coverage() {
    let steps = format!(
        "      - coverage: {{ paths: [{{ id: p, applies_to: [i] }}] }}\n{SILENCE}{CONTROL}"
    );
    let ran = Sandbox::with_suite(&suite(http_service().0, "http", "a, b", &steps)).run(&["run"]);
    ran.exits(1)
        .says("`i/p` is listed but has no driver; `d` is driven but not listed");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_stdio_server_is_recorded_through_the_shim() {
    let server = repo("suites/examples/notes/server.js");
    let sandbox = Sandbox::with_suite(&format!(
        r#"
services:
  notes: {{ command: [node, '{server}'], mcp: {{ transport: stdio }} }}
  shimmed: {{ command: "${{{{ recorders.tap.a.command }}}}", mcp: {{ transport: stdio }} }}
recorders: {{ tap: {{ service: notes, protocol: stdio, actors: [a] }} }}
scenarios:
  - name: shim
    steps:
      - {{ id: add, mcp: {{ service: shimmed, tool: add, args: {{ title: hi }} }} }}
      - wire: {{ recorder: tap, actor: a }}
        expect: {{ requests: {{ $some: {{ tool: add, args: {{ title: hi }} }} }} }}
      - mcp: {{ service: notes, tool: get, args: {{ id: "${{{{ steps.add.data.id }}}}" }} }}
        expect: {{ data: {{ title: hi }} }}
"#
    ));
    sandbox.run(&["run"]).exits(0);
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_isolation_example_passes_and_catches_its_witnesses() {
    let modules = format!("modules={}", std::env::var("MCP_SERVERS").unwrap());
    let sandbox = Sandbox::new();
    let ran = sandbox
        .run(&[
            "run",
            &repo("suites/examples/isolation.yaml"),
            "--set",
            &modules,
            "--witnesses",
        ])
        .exits(0);
    let evidence = read_json(&ran.lane(0).join("evidence.json"));
    let caught: Vec<_> = evidence["witnesses"]
        .as_array()
        .unwrap()
        .iter()
        .map(|witness| witness["caught_by"].as_str().unwrap())
        .collect();
    assert_eq!(
        caught,
        [
            "off",
            "off",
            "off",
            "off-while-the-daemon-is-down",
            "full",
            "every-path-has-a-driver",
            "three-sessions-at-once"
        ]
    );
    sandbox.run(&["audit", "proofmark-runs"]).exits(0);
}
