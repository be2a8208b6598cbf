//! Redaction. An input is two secrets and a text, one a line.
#![no_main]

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proofmark_format::journal::redact::{MIN_SECRET, Redactor, placeholder};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut lines = bytes.splitn(3, |&byte| byte == b'\n');
    let mut secret = || {
        let secret = str::from_utf8(lines.next()?).ok()?;
        (MIN_SECRET..=24).contains(&secret.len()).then_some(secret)
    };
    let (Some(first), Some(second), Some(text)) = (secret(), secret(), lines.next()) else {
        return;
    };
    let mut redactor = Redactor::default();
    redactor.add("S", first);
    redactor.add("S", second);

    // Each secret stands between pieces of the text, in every spelling.
    let (before, after) = text.split_at(text.len() / 2);
    let (mut output, mut forbidden) = (text.to_vec(), Vec::new());
    for secret in [first, second] {
        let quoted = serde_json::to_string(secret).unwrap();
        let escaped = quoted[1..quoted.len() - 1].to_owned();
        let encoded = utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string();
        for spelling in [secret.to_owned(), escaped, encoded] {
            output.extend([before, spelling.as_bytes(), after].concat());
            forbidden.push(spelling);
        }
        // The base64 of a shorter secret would also match by chance, so it is left.
        for engine in [&STANDARD, &URL_SAFE].iter().filter(|_| secret.len() >= 6) {
            let encoded = engine.encode([before, secret.as_bytes(), after].concat());
            output.extend(encoded.as_bytes());
            forbidden.push(encoded);
        }
    }
    let clean = check_streaming(&redactor, &output);
    for kept in String::from_utf8_lossy(&clean).split(&placeholder("S")) {
        // Decoding for the search can itself make a replacement character.
        for spelling in forbidden.iter().filter(|text| !text.contains('\u{fffd}')) {
            assert!(
                !kept.contains(spelling),
                "{spelling:?} survives in {kept:?}"
            );
        }
    }

    redactor.learn(&String::from_utf8_lossy(text));
    check_streaming(&redactor, text);
});

/// However the bytes arrive, the log is the same. Gives that log.
fn check_streaming(redactor: &Redactor, bytes: &[u8]) -> Vec<u8> {
    let whole = redactor.bytes(bytes).into_owned();
    for size in [1 + bytes.len() % 7, 8 + bytes.len() % 53] {
        let (mut pending, mut clean) = (Vec::new(), Vec::new());
        for chunk in bytes.chunks(size) {
            pending.extend_from_slice(chunk);
            redactor.stream(&mut pending, &mut clean);
        }
        clean.extend_from_slice(&redactor.bytes(&pending));
        assert_eq!(clean, whole, "in chunks of {size}");
    }
    whole
}
