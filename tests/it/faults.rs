//! Faults of the machine and of the subject: a clear cause, the right exit, and no evidence.

use crate::common::{Ran, Sandbox, files_below};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::time::Duration;

const PASSES: &str =
    "scenarios: [{ name: s, steps: [{ file: f, holds: 100ms, expect: { exists: false } }] }]\n";

fn ask(address: &str, keys: &str, answer: fn(TcpStream) -> std::io::Result<()>) -> (Ran, Sandbox) {
    let listener = TcpListener::bind(address).unwrap();
    let url = format!(
        "http://localhost:{}/",
        listener.local_addr().unwrap().port()
    );
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            if stream.read(&mut [0; 4096]).is_ok_and(|length| length > 0) {
                let _ = answer(stream);
            }
        }
    });
    let sandbox = Sandbox::with_suite(&format!(
        "services: {{ s: {{ url: '{url}' }} }}\nscenarios: [{{ name: s, steps: [{{ http: {{ url: '{url}' }}, {keys} }}] }}]\n"
    ));
    (sandbox.run(&["run"]), sandbox)
}

const HEAD: &[u8] = b"HTTP/1.1 200 OK\r\ncontent-length: 999999999\r\n\r\n";

#[test]
fn a_subject_that_hangs_trickles_floods_or_dies_in_mid_reply_fails() {
    let fails = |keys, answer, cause| {
        drop(
            ask("127.0.0.1:0", keys, answer)
                .0
                .exits(1)
                .says(cause)
                .has_no_evidence(),
        )
    };
    fails(
        "timeout: 200ms",
        |mut stream| stream.read(&mut [0]).map(drop),
        "no answer within 200ms",
    );
    let trickle = |mut stream: TcpStream| {
        stream.write_all(HEAD)?;
        loop {
            stream.write_all(b"x")?;
            std::thread::sleep(Duration::from_millis(10));
        }
    };
    fails("timeout: 200ms", trickle, "no answer within 200ms");
    let flood = |mut stream: TcpStream| {
        stream.write_all(HEAD)?;
        std::io::copy(&mut std::io::repeat(b'x'), &mut stream).map(drop)
    };
    fails("timeout: 5m", flood, "longer than 40 MiB");
    fails(
        "expect: { status: 200 }",
        |mut stream| stream.write_all(&[HEAD, b"half"].concat()),
        "end of file before message length",
    );
    fails(
        "",
        |mut stream| {
            stream.write_all(b"HTTP/1.1 307 Moved\r\nlocation: /x\r\ncontent-length: 0\r\n\r\n")
        },
        "2xx",
    );
}

#[test]
fn a_result_of_sixteen_mebibytes_is_checked_whole() {
    let large = |mut stream: TcpStream| {
        write!(
            stream,
            "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{}end",
            (16 << 20) + 3,
            "x".repeat(16 << 20)
        )
    };
    let (ran, _sandbox) = ask(
        "127.0.0.1:0",
        "assert: \"result.text.endsWith('xend')\"",
        large,
    );
    assert!(
        ran.exits(0).evidence()["results"][0]["result"]["bytes"]
            .as_u64()
            .unwrap()
            > 16 << 20
    );
}

#[test]
fn localhost_is_reached_on_either_address_family() {
    for address in ["127.0.0.1:0", "[::1]:0"] {
        ask(address, "", |mut stream| {
            stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n")
        })
        .0
        .exits(0);
    }
}

#[test]
fn an_output_that_cannot_be_written_is_exit_3() {
    let sandbox = Sandbox::with_suite(PASSES);
    sandbox
        .run(&["run", "--out", "proofmark.yaml/runs"])
        .exits(3)
        .says("cannot write to proofmark.yaml/runs");
}

#[test]
fn a_closed_terminal_pipe_does_not_stop_the_run() {
    let sandbox = Sandbox::with_suite(PASSES);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = sandbox
        .command(&["run"])
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .stdin(Stdio::null())
        .status()
        .unwrap();
    assert_eq!(status.code(), Some(0));
    assert!(
        files_below(&sandbox.dir())
            .iter()
            .any(|file| file.ends_with("evidence.json"))
    );
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs a mount namespace: scripts/test"]
fn a_disk_that_fills_at_any_point_gives_exit_3_and_no_evidence() {
    let sandbox = Sandbox::with_suite("scenarios: [{ name: s, steps: [{ run: [seq, 3000] }] }]\n");
    // The small disk goes with its namespace, so what is on it is copied out to be audited.
    let script = r#"mkdir -p out && mount -t tmpfs -o "size=$1k" tmpfs out || exit 99; "$0" run --out out; code=$?; find out -name evidence.json -printf 'SEALED\n'; cp -r out "kept-$1"; exit $code"#;
    let codes: Vec<_> = (1..=24)
        .map(|pages| {
            let mut command = std::process::Command::new("unshare");
            command
                .args([
                    "-rm",
                    "sh",
                    "-c",
                    script,
                    crate::common::PROOFMARK,
                    &(pages * 4).to_string(),
                ])
                .current_dir(sandbox.dir());
            let ran = sandbox.finish(command.env("TMPDIR", sandbox.temp()).output().unwrap());
            if ran.code != Some(0) {
                let ran = ran.exits(3).says("No space left on device");
                // A lane that was sealed before the disk filled keeps its evidence.
                assert_eq!(
                    ran.stdout.contains("SEALED"),
                    ran.stdout.contains("PASSED"),
                    "{}",
                    ran.text()
                );
                return 3;
            }
            0
        })
        .collect();
    assert_eq!((codes[0], codes[23]), (3, 0));
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_that_is_lost_to_a_full_disk_is_exit_3() {
    let sandbox = Sandbox::with_suite(PASSES);
    sandbox.run(&["run"]).exits(0);
    for args in [
        &["audit", "proofmark-runs", "--json"][..],
        &["matrix"],
        &["check"],
        &["schema"],
    ] {
        let full = std::fs::File::create("/dev/full").unwrap();
        let output = sandbox.command(args).stdout(full).output().unwrap();
        sandbox
            .finish(output)
            .exits(3)
            .says("No space left on device");
    }
}
