//! An agent's lines and port file.
#![no_main]

use proofmark_run::drivers::agent::line::{
    Event, Reply, parse_event, parse_port_file, parse_reply,
};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(event) = parse_event(bytes) {
        let line = serde_json::to_string(&event).unwrap() + "\r\n";
        assert_eq!(parse_event(line.as_bytes()).as_ref(), Ok(&event));
        check_reply(&event);
    }
    // Few mutations leave a whole event, so the bytes also stand for its message alone.
    let text = String::from_utf8_lossy(bytes);
    check_reply(&Event {
        level: "INFO".to_owned(),
        message: text.trim_end().to_owned(),
        timestamp: String::new(),
        other: serde_json::Map::new(),
    });
    if let Some(endpoint) = parse_port_file(&text) {
        assert!(endpoint.port != 0 && text.contains(&endpoint.port.to_string()));
        assert!(endpoint.token.is_none_or(|token| token.len() == 64));
    }
});

/// A reply says nothing that its line does not.
fn check_reply(event: &Event) {
    let Some((token, Ok(reply))) = parse_reply(event) else {
        return;
    };
    let words: Vec<&str> = event.message.split(' ').collect();
    assert_eq!((&*event.level, words[1]), ("INFO", token));
    match reply {
        Reply::Build {
            accepted, state, ..
        } => {
            assert_eq!(accepted, words[0] == "BUILD_ACK");
            assert_eq!(state, words[2]);
        }
        Reply::Doctor(report) | Reply::Verify(report) => assert_eq!(report["requestId"], token),
        Reply::Reload(state) => assert!(words.contains(&&*format!("paused={}", state.paused))),
    }
}
