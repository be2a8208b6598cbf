//! No shape of a secret survives redaction, wherever a stream or a message is cut.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use proofmark::journal::redact::Redactor;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

const HIDDEN: &str = "__REDACTED_S__";

/// A token, a password with every awkward character, or a key of several lines.
fn secret() -> impl Strategy<Value = String> {
    prop_oneof![
        "tok_[A-Za-z0-9]{24,90}",
        "[A-Z][a-z]{5}[0-9]([<>&\"'%/+ \\\\^é工🔥][A-Za-z0-9]{3}){4,9}",
        prop::collection::vec("[A-Za-z0-9+/]{40,64}", 2..5).prop_map(|lines| format!(
            "-----BEGIN TEST KEY-----\n{}\n-----END TEST KEY-----\n",
            lines.join("\n")
        )),
    ]
}

fn wrapped(text: &str, width: usize, between: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    characters
        .chunks(width)
        .map(String::from_iter)
        .collect::<Vec<_>>()
        .join(between)
}

/// Each character as it is or escaped, by the bits of `mix`.
fn mixed(secret: &str, mix: u64, escape: fn(char) -> String) -> String {
    let one = |(index, c): (usize, char)| {
        if mix >> (index % 64) & 1 == 1 {
            escape(c)
        } else {
            c.to_string()
        }
    };
    secret.chars().enumerate().map(one).collect()
}

/// What a program might print for a secret.
fn shapes(secret: &str, mix: u64) -> Vec<String> {
    let lines = || secret.lines();
    let json = serde_json::to_string(secret).unwrap();
    vec![
        secret.to_owned(),
        lines()
            .map(|line| format!("12:00 INFO {line}\r\n"))
            .collect(),
        lines().map(|line| format!("    {line}\n")).collect(),
        lines().collect(),
        lines().collect::<Vec<_>>().join(" "),
        serde_json::to_string(&json).unwrap(),
        format!("{secret:?}"),
        json,
        wrapped(&STANDARD.encode(secret), 76, "\n"),
        wrapped(
            &STANDARD.encode(format!("me:{}", secret.trim())),
            64,
            "\r\n> ",
        ),
        URL_SAFE_NO_PAD.encode(format!("{{\"key\":{secret}}}")),
        wrapped(&hex::encode(secret), 60, "\n"),
        wrapped(&hex::encode_upper(secret), 2, " "),
        secret
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
            .replace('"', "&quot;")
            .replace('\'', "&#x27;"),
        mixed(secret, mix, |c| format!("&#{};", u32::from(c))),
        mixed(secret, mix, |c| {
            c.to_string()
                .bytes()
                .map(|byte| format!("%{byte:02x}"))
                .collect()
        }),
        mixed(secret, mix, |c| {
            c.to_string()
                .bytes()
                .map(|byte| format!("%25{byte:02X}"))
                .collect()
        }),
    ]
}

/// Twelve characters in a row of `shape`, other than its framing, that are still in `clean`.
fn remnant(shape: &str, clean: &str) -> Option<String> {
    let pieces = clean
        .split(HIDDEN)
        .flat_map(|kept| kept.split(['\n', '\r']));
    let framing = [
        "-----BEGIN TEST KEY-----",
        "-----END TEST KEY-----",
        "12:00 INFO ",
        "    ",
    ];
    let mut pieces = pieces.map(|piece| {
        framing
            .iter()
            .fold(piece.to_owned(), |piece, frame| piece.replace(frame, "~"))
    });
    pieces.find_map(|piece| {
        let characters: Vec<char> = piece.chars().collect();
        characters
            .windows(12)
            .map(String::from_iter)
            .find(|window| shape.contains(window))
    })
}

fn knowing(secret: &str) -> Redactor {
    let mut redactor = Redactor::default();
    redactor.add("S", secret);
    redactor
}

proptest! {
    #![proptest_config(Config { cases: 96, rng_seed: RngSeed::Fixed(14), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_shape_survives_wherever_a_stream_is_split(secret in secret(), mix: u64, cuts: [Index; 3]) {
        let redactor = knowing(&secret);
        for shape in shapes(&secret, mix) {
            let text = format!("~~ {shape} ~~");
            let mut cuts = cuts.map(|cut| cut.index(text.len()));
            cuts.sort_unstable();
            let (mut pending, mut clean, mut from) = (Vec::new(), Vec::new(), 0);
            for cut in cuts.into_iter().chain([text.len()]) {
                pending.extend(&text.as_bytes()[from..cut]);
                redactor.stream(&mut pending, &mut clean);
                from = cut;
            }
            clean.extend(&*redactor.bytes(&pending));
            let clean = String::from_utf8(clean).unwrap();
            prop_assert_eq!(&clean, &redactor.text(&text));
            prop_assert_eq!(remnant(&shape, &clean), None, "{} became {}", shape, clean);
            prop_assert!(clean.starts_with("~~ ") && clean.ends_with(" ~~"));
        }
    }

    #[test]
    fn no_shape_survives_wherever_a_message_is_shortened(secret in secret(), mix: u64, before in 250..420_usize, after in 0..120_usize) {
        let redactor = knowing(&secret);
        for shape in shapes(&secret, mix) {
            let mut message = format!("{} {shape} {} {shape} {}", "~".repeat(before), "~".repeat(900), "~".repeat(after));
            redactor.message(&mut message);
            prop_assert!(message.contains("bytes left out"));
            prop_assert_eq!(remnant(&shape, &message), None, "{} became {}", shape, message);
        }
    }
}

#[test]
fn a_line_that_is_no_secret_by_itself_stays_readable() {
    let key_file = "{\n  \"type\": \"service_account\",\n  \"key\": \"-----BEGIN PRIVATE KEY-----\\nMadeUp0123456789abcdefMadeUp\\n-----END PRIVATE KEY-----\\n\"\n}\n";
    let pem =
        "-----BEGIN CERTIFICATE-----\nMadeUp0123456789abcdefMadeUp\n-----END CERTIFICATE-----\n";
    let ordinary = "{\n  \"ok\": true\n}\n-----BEGIN CERTIFICATE-----\nU29tZXRoaW5nRWxzZQ\n-----END CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----\n";
    for secret in [key_file, pem] {
        assert_eq!(knowing(secret).text(ordinary), ordinary);
        assert_eq!(
            knowing(secret).text("> MadeUp0123456789abcdefMadeUp"),
            format!("> {HIDDEN}")
        );
    }
}

/// Each `+` can be itself or a blank, so trying every reading would never end.
#[test]
fn a_long_run_of_plus_signs_is_found() {
    let secret = format!("key{}", "+".repeat(80));
    assert_eq!(
        knowing(&secret).text(&format!("<{secret}>")),
        format!("<{HIDDEN}>")
    );
}

#[test]
fn a_percent_sign_before_an_encoded_secret_keeps_none_of_it() {
    let secret = "tok_0123456789abcdefghij";
    let text = format!("100%{}", hex::encode(secret));
    assert_eq!(knowing(secret).text(&text), format!("100%{HIDDEN}"));
}
