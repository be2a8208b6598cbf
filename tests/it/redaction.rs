//! No shape of a secret survives redaction, wherever a stream or a message is cut.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use proofmark_format::journal::redact::places::{self, Author};
use proofmark_format::journal::redact::{Redactor, env_files, masked};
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

const CODES: [&str; 8] = [
    "\x1b[0m",
    "\x1b[38;5;196m\x1b[K",
    "\x1b]8;;file:///é\x1b\\",
    "\x1b]0;title\x07",
    "\x1b(B\x1b[m\x0f",
    "\u{9b}1m",
    r"\u001b[31m",
    r"\033[1m",
];

const PLACES: [&str; 16] = [
    "Authorization: Bearer HERE",
    "authorization:  BEARER  HERE --debug",
    "curl -H 'Proxy-Authorization: Custom-V2 HERE' -s",
    "Authorization: HERE",
    r#"Authorization: Digest username="me", response="HERE", qop=auth"#,
    r#"{"headers": {"Authorization": "SSWS HERE", "a": 1}}"#,
    r#"{\"client_secret\":\"HERE\"}"#,
    "Cookie: theme=dark; sid=HERE; lang=en",
    "Set-Cookie: a=HERE; Path=/; HttpOnly",
    "X-Api-Key: HERE",
    "run --db-password HERE --fast",
    "[run, --token, HERE, --fast]",
    "java -Dstore.password=HERE -jar a",
    "export GITHUB_PAT='HERE'",
    "curl -u me:HERE localhost",
    "Server=db;Pwd=HERE;Timeout=3",
];

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "token", "Authorization", "Cookie", "Bearer", "-u", "--password", "key", "://", "@", ":", "=", "; ", ",", " ",
    "\"", "'", "\\", "\n", "é", "工", "&", "?", "\x1b", "[", "]", "$", "a1B2c3D4e5F6", "-----BEGIN PRIVATE KEY-----",
];

fn streamed(redactor: &Redactor, text: &str, size: usize) -> String {
    let (mut pending, mut clean) = (Vec::new(), Vec::new());
    for chunk in text.as_bytes().chunks(size) {
        pending.extend(chunk);
        redactor.stream(&mut pending, &mut clean);
    }
    clean.extend(&*redactor.bytes(&pending));
    String::from_utf8(clean).unwrap()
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
    fn no_terminal_code_hides_a_secret_from_the_search(secret in "[A-Za-z0-9]{8,40}", mix: u64, code in 0..CODES.len(), size in 1..9_usize) {
        let painted = |(index, c): (usize, char)| match index > 0 && mix >> index & 1 == 1 {
            true => format!("{}{c}", CODES[code]),
            false => c.to_string(),
        };
        let text = format!("<{}>", String::from_iter(secret.chars().enumerate().map(painted)));
        prop_assert_eq!(streamed(&knowing(&secret), &text, size), format!("<{HIDDEN}>"));
    }

    #[test]
    fn a_credential_is_found_whatever_its_characters(secret in "Made[A-Za-z0-9]{3}([|%!:*+/=~@$^#-][A-Za-z0-9]{4}){1,3}Up0123456789") {
        for place in PLACES {
            let text = place.replace("HERE", &secret);
            let clean = masked(&text);
            prop_assert!(!clean.contains("Made") && !clean.contains("0123456789"), "{} became {}", text, clean);
        }
    }

    #[test]
    fn a_word_is_hidden_after_its_label_alone_wherever_a_stream_is_split(size in 1..30_usize) {
        let mut redactor = Redactor::default();
        redactor.learn("--password=postgres");
        prop_assert_eq!(
            streamed(&redactor, r#"postgres {"password": "postgres"} password=postgresql"#, size),
            r#"postgres {"password": "__REDACTED_PASSWORD__"} password=postgresql"#
        );
    }

    #[test]
    fn any_text_is_searched_without_a_panic(parts in prop::collection::vec(prop::sample::select(PIECES), 0..24)) {
        let text = parts.concat();
        for found in places::in_text(&text, Author::User).iter().chain(&places::in_variable("A_KEY", &text)) {
            prop_assert!(!found.value.is_empty());
        }
        prop_assert!(env_files::variables(&text).iter().all(|(name, _)| text.contains(name)));
    }

    #[test]
    fn a_variable_is_read_back_from_an_env_file(name in "[A-Z_]{1,9}", value in "[ -~é\n]{0,30}", export in "(export )?") {
        let quoted = value.replace('\\', "\\\\").replace('"', "\\\"");
        let text = format!("# a comment\n{export}{name}=\"{quoted}\" # another\r\nLAST=1 # x");
        prop_assert_eq!(env_files::variables(&text), [(name, value), ("LAST".into(), "1".into())]);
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

#[test]
fn ordinary_output_stays_readable() {
    for text in [
        "SyntaxError: Unexpected token: punctuation (})",
        "const token = lexer2.next(); password: form.password2",
        r#"{"max_tokens": 4096, "nextPageToken": "a1B2c3D4e5F6g7", "key": "a1B2c3D4e5F6g7"}"#,
        r#"{"password": "must be at least 8 characters", "token": "Identifier"}"#,
        r#"WWW-Authenticate: Bearer realm="mcp", error="invalid_token""#,
        r#"Bearer resource_metadata="http://127.0.0.1:8000/.well-known/x""#,
        "This server uses Bearer authentication. Bearer tokens expire.",
        "Authorization: Bearer <token>, or Authorization: Bearer $API_TOKEN",
        "Authorization: header is missing",
        r"$matches: '^\d+\ntoken=[0-9a-f]{64}$', 'Authorization: Bearer \S+', 'api_key=sk-[a-z0-9]+'",
        "http://localhost:5173/@vite/client http://[::1]:80/@fs/a https://a.test/?mail=me@a.test",
        "ssh://git@example.test/a.git https://registry.test/@scope/name",
        "docker run -u 1000:1000 image; python -u main.py; --token-file ./token2.txt",
        "Cookie: theme=dark; lang=en-US",
        "TOKEN_TTL=360000 AUTH_MODE=oauth2 SSL_KEY=/etc/ssl/key2024.pem PWD=/home/me/app2024",
        "test result: pass=12 fail=0; commit 8e79a33f0c1d2b3a4e5f60718293a4b5c6d7e8f9",
    ] {
        assert_eq!(masked(text), text);
    }
}
