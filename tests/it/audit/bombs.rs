//! Small inputs that stand for large ones, under a cap of 1 GiB.

use super::archives::{tar_header, zip};
use super::*;
use crate::common::eventually;
use nix::sys::signal::{Signal, kill};
use std::io::Write;
use std::process::Stdio;
use tar::EntryType::{Directory, GNULongLink, GNULongName, Regular, XGlobalHeader, XHeader};

const MIB: usize = 1 << 20;

pub(super) fn capped(sandbox: &Sandbox, line: &str) -> Ran {
    let mut command = Command::new("sh");
    command.args([
        "-c",
        &format!("ulimit -v 1048576; exec \"$0\" {line}"),
        PROOFMARK,
    ]);
    command
        .current_dir(sandbox.dir())
        .env("TMPDIR", sandbox.temp());
    sandbox.finish(command.output().unwrap())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

/// A tar.gz of one entry, which is so many MiB of this text.
fn bomb(name: &str, kind: tar::EntryType, text: &str, mib: usize) -> Vec<u8> {
    let header = gzip(&tar_header(name, (mib * MIB) as u64, kind));
    let content = gzip(text.repeat(MIB / text.len()).as_bytes()).repeat(mib);
    [header, content, gzip(&[0; 1024])].concat()
}

#[test]
fn long_names_headers_and_indexes_are_refused_in_little_memory() {
    let sandbox = Sandbox::new();
    let headers = "headers of one file take more than 1 MiB";
    let kinds = [GNULongName, GNULongLink, XHeader, XGlobalHeader];
    let mut cases = Vec::from(kinds.map(|kind| ("tgz", bomb("x", kind, "a", 2000), headers)));
    let named = |length: usize| {
        [
            tar_header("x", length as u64, GNULongName),
            vec![b'a'; length],
            tar_header("x", 0, Regular),
        ]
        .concat()
    };
    cases.push(("tar", named(8192), "a name of more than 4096 bytes"));
    let folders = gzip(&tar_header("d", 0, Directory).repeat(1000)).repeat(20_000);
    cases.push(("tgz", folders, "more than 100000 files"));

    let one = zip(&vec![("a".to_owned(), Vec::new())]);
    let (start, end) = (
        memchr::memmem::find(&one, b"PK\x01\x02").unwrap(),
        one.len() - 22,
    );
    let with_index = |record: &[u8], count: usize| {
        let mut tail = one[end..].to_vec();
        tail[12..16].copy_from_slice(&((record.len() * count) as u32).to_le_bytes());
        [&one[..start], &record.repeat(count), &tail].concat()
    };
    let mut record = one[start..end].to_vec();
    cases.push((
        "zip",
        with_index(&record, 100_001),
        "more than 100000 files",
    ));
    cases.push((
        "zip",
        with_index(&record, 800_000),
        "its index is larger than 32 MiB",
    ));
    record[24..28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    cases.push(("zip", with_index(&record, 5), "larger than 4096 MiB"));
    for (extension, bytes, cause) in cases {
        sandbox.write(&format!("given.{extension}"), bytes);
        capped(&sandbox, &format!("audit given.{extension}"))
            .exits(1)
            .says(cause);
    }
    // One that lies in a folder is first listed, by other code.
    sandbox.write("runs/found.tgz", bomb("x", GNULongName, "a", 2000));
    capped(&sandbox, "audit runs").exits(1).says(headers);
}

#[test]
fn a_journal_that_would_fill_memory_is_refused() {
    let sandbox = project();
    let lane = copy(
        &sandbox,
        &proofmark(&sandbox, "run --lane small").exits(0).lane(0),
    );
    fs::remove_file(lane.join("evidence.json")).unwrap();
    let (journal, line) = (
        lane.join("journal.jsonl"),
        format!("audit '{}'", text(&lane)),
    );
    let mut file = fs::File::options().append(true).open(&journal).unwrap();
    let note = r#"{"seq":99,"ms":0,"event":{"note":{"topic":"mcp","service":"s","data":"#;
    let whole = file.metadata().unwrap().len();
    file.write_all(format!("{note}[{}0]}}}}}}\n", "0,".repeat(16 * MIB)).as_bytes())
        .unwrap();
    capped(&sandbox, &line).exits(1).says("not enough memory");
    file.set_len(whole).unwrap();
    file.set_len(1 << 30).unwrap();
    capped(&sandbox, &line).exits(1).says("longer than 320 MiB");
}

#[test]
fn a_signal_to_a_reading_command_leaves_nothing_unpacked() {
    let sandbox = Sandbox::new();
    commit(&sandbox);
    sandbox.write("a.tgz", bomb("lane/journal.jsonl", Regular, "\0", 1000));
    let lines = [
        "audit",
        "matrix",
        "report",
        "export",
        "strength",
        "diff a.tgz",
        "store push",
    ];
    let signals = [Signal::SIGTERM, Signal::SIGINT].into_iter().cycle();
    for (line, signal) in lines.into_iter().zip(signals) {
        let mut command = sandbox.command(&Vec::from_iter(line.split(' ').chain(["a.tgz"])));
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        eventually("it unpacks", || !files_below(&sandbox.temp()).is_empty());
        kill(nix::unistd::Pid::from_raw(child.id().cast_signed()), signal).unwrap();
        let ran = sandbox.finish(child.wait_with_output().unwrap()).exits(130);
        assert_eq!(ran.text(), "", "{line}");
        assert_eq!(fs::read_dir(sandbox.temp()).unwrap().count(), 0, "{line}");
    }
}
