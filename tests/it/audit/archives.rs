//! Runs in the zip and tar.gz files that CI systems hand out.

use super::*;
use std::io::{Cursor, Write};

type Files = Vec<(String, Vec<u8>)>;

fn files(dir: &Path) -> Files {
    let read = |name: String| (name.clone(), fs::read(dir.join(name)).unwrap());
    names(dir).into_iter().map(read).collect()
}

fn with(files: &Files, name: &str, bytes: impl Into<Vec<u8>>) -> Files {
    [files.clone(), vec![(name.to_owned(), bytes.into())]].concat()
}

pub(super) fn zip(files: &Files) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default()
        .compression_method(zip::CompressionMethod::Deflated);
    for (name, bytes) in files {
        match name.strip_suffix('@') {
            Some(link) => zip.add_symlink(link, "/", options).unwrap(),
            None => {
                zip.start_file(name, options).unwrap();
                zip.write_all(bytes).unwrap();
            }
        }
    }
    zip.finish().unwrap().into_inner()
}

const STRAY: &str = "data that its index does not name";

/// Takes a zip's first file out of its index, and leaves that file's bytes.
fn without_the_first(mut zip: Vec<u8>) -> Vec<u8> {
    let records = Vec::from_iter(memchr::memmem::find_iter(&zip, b"PK\x01\x02"));
    zip.drain(records[0]..records[1]);
    let (end, count) = (zip.len() - 22, (records.len() as u16 - 1).to_le_bytes());
    let size = ((end - records[0]) as u32).to_le_bytes();
    zip.splice(end + 8..end + 16, [&count[..], &count, &size].concat());
    zip
}

/// One header, with any name and size, and no content.
pub(super) fn tar_header(name: &str, size: u64, kind: tar::EntryType) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_mut_bytes()[..name.len()].copy_from_slice(name.as_bytes());
    header.set_size(size);
    header.set_entry_type(kind);
    header.set_cksum();
    header.as_bytes().to_vec()
}

#[test]
fn every_command_reads_an_archive_as_it_reads_the_folder() {
    let sandbox = project();
    commit(&sandbox);
    proofmark(&sandbox, "run --out runs --witnesses").exits(0);
    let run = files(&sandbox.dir().join("runs"));
    tool(&sandbox, "tar", &["czf", "runs.tar.gz", "-C", "runs", "."]);
    let packed = fs::read(sandbox.dir().join("runs.tar.gz")).unwrap();
    let from_powershell = run
        .iter()
        .map(|(name, bytes)| (name.replace('/', "\\"), bytes.clone()));
    sandbox.write("runs.zip", zip(&with(&run, "__MACOSX/._runs", "litter")));
    sandbox.write("RUNS-WINDOWS.ZIP", zip(&from_powershell.collect()));
    sandbox.write("nested.zip", zip(&with(&Files::new(), "runs.tgz", packed)));
    sandbox.write("downloads/job/runs.zip", zip(&run));
    sandbox.write(
        "downloads/release.zip",
        zip(&with(&Files::new(), "bin/link@", "")),
    );

    for path in [
        "runs.tar.gz",
        "runs.zip",
        "RUNS-WINDOWS.ZIP",
        "nested.zip",
        "downloads",
    ] {
        let audit = json(
            &proofmark(
                &sandbox,
                &format!("audit {path} --commit HEAD --subject app.bin --json"),
            )
            .exits(0),
        );
        let lanes = audit["lanes"].as_array().unwrap();
        assert_eq!(
            lanes.iter().filter(|lane| lane["witnesses"] == 1).count(),
            2
        );
        assert!(
            lanes[0]["dir"].as_str().unwrap().starts_with(path),
            "{audit}"
        );
        assert_eq!(audit["warnings"], serde_json::json!([]));
    }
    proofmark(&sandbox, "matrix runs.zip").exits(0);
    proofmark(&sandbox, "diff runs.zip runs.tar.gz --exit-code").exits(0);
    proofmark(&sandbox, "report runs.zip --out -")
        .exits(0)
        .says("kept.txt");
    let exported = |path| {
        proofmark(&sandbox, &format!("export {path}"))
            .exits(0)
            .stdout
    };
    assert_eq!(exported("runs.zip"), exported("runs"));
    assert_eq!(files_below(&sandbox.temp()), [""; 0].map(PathBuf::from));

    // A failed run does not hide in an archive beside the others.
    proofmark(&sandbox, "run --out failed --set word=rotten").exits(1);
    sandbox.write(
        "runs/failed.zip",
        zip(&files(&sandbox.dir().join("failed"))),
    );
    proofmark(&sandbox, "audit runs")
        .exits(1)
        .says("failed.zip");
}

#[test]
fn a_damaged_or_hostile_archive_fails_the_audit_and_writes_nothing() {
    use tar::EntryType::{Directory, Link, Regular, Symlink};
    let sandbox = project();
    proofmark(&sandbox, "run --out runs").exits(0);
    let run = files(&sandbox.dir().join("runs"));
    tool(&sandbox, "tar", &["czf", "runs.tgz", "runs"]);
    tool(&sandbox, "tar", &["cf", "runs.tar", "runs"]);
    let [gzipped, tar] =
        ["runs.tgz", "runs.tar"].map(|name| fs::read(sandbox.dir().join(name)).unwrap());
    let before = |header: Vec<u8>| [header, tar.clone()].concat();
    let end = tar
        .iter()
        .rposition(|byte| *byte != 0)
        .unwrap()
        .next_multiple_of(512);
    let planted = sandbox.dir().join("planted");
    let mut flipped = gzipped.clone();
    flipped[gzipped.len() - 6] ^= 1;
    let twice = zip(&with(&with(&run, "name-1", "x"), "name-2", "y"));
    let twice = regex::bytes::Regex::new("name-2")
        .unwrap()
        .replace_all(&twice, b"name-1")
        .into_owned();
    let in_a_zip = |bytes| zip(&with(&Files::new(), "inner.zip", bytes));

    let cases = [
        (
            "zip",
            zip(&with(&run, "../../project/planted", "x")),
            "outside its folder",
        ),
        (
            "zip",
            zip(&with(&run, text(&planted), "x")),
            "outside its folder",
        ),
        (
            "zip",
            zip(&with(&run, "..\\..\\project\\planted", "x")),
            "outside its folder",
        ),
        ("zip", zip(&with(&run, "link@", "")), "is a link"),
        (
            "zip",
            zip(&with(&run, &format!("./{}", run[0].0), "x")),
            "cannot unpack",
        ),
        (
            "zip",
            zip(&with(&run, &("d/".repeat(70) + "x"), "x")),
            "folders deep",
        ),
        ("zip", zip(&run)[..1000].to_vec(), "cannot read the archive"),
        ("zip", Vec::new(), "cannot read the archive"),
        (
            "zip",
            zip(&with(&run, "inner.zip", in_a_zip(zip(&run)))),
            "more archives than are read",
        ),
        (
            "tar",
            before(tar_header("../planted", 0, Regular)),
            "outside its folder",
        ),
        ("tar", before(tar_header("link", 0, Symlink)), "is a link"),
        ("tar", before(tar_header("link", 0, Link)), "is a link"),
        (
            "tar",
            before(tar_header("huge", 2 << 30, Regular)),
            "larger than 1024 MiB",
        ),
        ("tar", tar[..end].to_vec(), "ends too early"),
        ("tgz", gzipped[..gzipped.len() / 2].to_vec(), "cannot"),
        (
            "tgz",
            [&gzipped[..], &gzipped].concat(),
            "goes on after its end",
        ),
        ("zip", twice, "two files of one name"),
        ("zip", zip(&run).repeat(2), STRAY),
        ("zip", [&gzipped[..], &zip(&run)].concat(), STRAY),
        ("zip", [&zip(&run)[..], &gzipped].concat(), STRAY),
        ("zip", without_the_first(zip(&run)), STRAY),
        ("zip", zip(&with(&run, "folder/", "x")), "content of a file"),
        (
            "tar",
            [
                tar_header("folder", tar.len() as u64, Directory),
                tar.repeat(2),
            ]
            .concat(),
            "content of a file",
        ),
        ("tar", [&tar[..end], &tar].concat(), "cannot unpack"),
        ("tgz", flipped, "cannot read the archive"),
    ];
    for (extension, bytes, cause) in cases {
        let name = format!("given.{extension}");
        sandbox.write(&name, bytes);
        // The sound run beside it must not carry the audit.
        let audit = proofmark(&sandbox, &format!("audit runs {name}"));
        audit.exits(1).says(&format!("problem: {name}")).says(cause);
        assert!(!planted.exists());
        assert_eq!(files_below(&sandbox.temp()), [""; 0].map(PathBuf::from));
    }
    // The zip that can be listed has no run, and the one before it may.
    let notes = zip(&with(&Files::new(), "notes.txt", "x"));
    sandbox.write("runs/two.zip", [&zip(&run)[..], &notes].concat());
    proofmark(&sandbox, "audit runs").exits(1).says(STRAY);
    sandbox.write("runs/two.zip", [&b"#!/bin/sh\n"[..], &notes].concat());
    proofmark(&sandbox, "audit runs")
        .exits(0)
        .says("two.zip was not read");
    // A download that was cut short shows no names, and may hold a failed run.
    sandbox.write("runs/cut.zip", &zip(&run)[..1000]);
    proofmark(&sandbox, "audit runs")
        .exits(1)
        .says("cut.zip: cannot read the archive");
    proofmark(&sandbox, "report given.tgz")
        .exits(1)
        .says("cannot read the archive");
}

#[test]
fn a_failed_run_hides_in_no_archive_whatever_its_name_or_kind() {
    let sandbox = project();
    proofmark(&sandbox, "run --lane small --out runs").exits(0);
    proofmark(&sandbox, "run --lane small --out failed --set word=rotten").exits(1);
    tool(&sandbox, "tar", &["cf", "failed.tar", "failed"]);
    let tar = fs::read(sandbox.dir().join("failed.tar")).unwrap();
    let zipped = zip(&files(&sandbox.dir().join("failed")));
    let gzip = |bytes: &[u8]| {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        gzip.write_all(bytes).unwrap();
        gzip.finish().unwrap()
    };
    let holding = |name, bytes: &[u8]| zip(&with(&Files::new(), name, bytes));
    let (xz, notes) = (b"\xfd7zXZ\0...".to_vec(), holding("notes.txt", b"x"));
    let linked = zip(&with(&with(&Files::new(), "a.tar", &*tar), "b@", ""));
    let (found, unread) = (Some("demo/small"), Some("may hold a failed run"));
    let cases = [
        ("artifact", zipped.clone(), found),
        ("artifact.bin", tar.clone(), found),
        ("artifact.gz", gzip(&tar), found),
        ("artifact.jar", zipped.clone(), found),
        ("artifact", holding("inner", &gzip(&tar)), found),
        ("artifact", zipped[..1000].to_vec(), unread),
        ("artifact", gzip(&zipped), unread),
        ("artifact", b"\x28\xb5\x2f\xfd...".to_vec(), unread),
        ("job.tar.xz", xz.clone(), unread),
        ("job.zip", holding("job.tar.xz", &xz), unread),
        ("job.zip", linked, unread),
        ("journal.jsonl.gz", gzip(b"{}"), unread),
        ("notes", notes.clone(), None),
        ("build.log.gz", gzip(b"words"), None),
        ("release.zip", holding("app.jar", &notes), None),
        ("app.whl", holding("sample.zip", b"damaged"), None),
        ("app.apk", [&notes[..], b"signature"].concat(), None),
    ];
    for (name, bytes, said) in cases {
        let file = sandbox.write(&format!("runs/{name}"), bytes);
        let audit = proofmark(&sandbox, "audit runs");
        match said {
            Some(words) => drop(audit.exits(1).says(name).says(words)),
            None => assert!(!audit.exits(0).text().contains(name)),
        }
        fs::remove_file(file).unwrap();
    }
    sandbox.write("artifact", zip(&files(&sandbox.dir().join("runs"))));
    proofmark(&sandbox, "audit artifact").exits(0);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("../failed.tar", sandbox.dir().join("runs/job")).unwrap();
        let audit = proofmark(&sandbox, "audit runs");
        audit.exits(1).says("job was not read (it is a link)");
    }
}

#[test]
fn an_archive_that_is_to_be_published_need_not_be_read() {
    let sandbox = project();
    let suite = SUITE.replace("PROOFMARK", PROOFMARK);
    sandbox.write(
        "proofmark.yaml",
        suite.replace("app.bin", "all/dist/app.7z"),
    );
    sandbox.write("all/dist/app.7z", "7z");
    proofmark(&sandbox, "run --lane small --out all").exits(0);
    proofmark(&sandbox, "audit all").exits(1).says("--subject");
    for subject in ["all/dist/app.7z", "./all/dist"] {
        let audit = proofmark(&sandbox, &format!("audit all --subject {subject}"));
        assert!(!audit.exits(0).text().contains("not read"));
    }
    sandbox.write("all/job.7z", "7z");
    let audit = proofmark(&sandbox, "audit all --subject all/dist");
    audit.exits(1).says("job.7z was not read");
}

#[test]
fn a_hard_link_in_a_tar_is_a_copy_of_an_earlier_file_of_that_tar() {
    let sandbox = project();
    proofmark(&sandbox, "run --out runs").exits(0);
    let mut suites = files_below(&sandbox.dir().join("runs"));
    suites.retain(|file| file.ends_with("proofmark.yaml"));
    fs::remove_file(&suites[1]).unwrap();
    fs::hard_link(&suites[0], &suites[1]).unwrap();
    tool(&sandbox, "tar", &["czf", "runs.tgz", "./runs"]);
    proofmark(&sandbox, "audit runs.tgz").exits(0);

    let own = sandbox.dir().join("app.bin");
    for target in ["../../project/app.bin", text(&own), "folder", "later"] {
        let mut tar = tar::Builder::new(tar_header("folder/first", 0, tar::EntryType::Regular));
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Link);
        header.set_size(0);
        tar.append_link(&mut header, "copy", target).unwrap();
        (tar.get_mut()).extend(tar_header("later", 0, tar::EntryType::Regular));
        sandbox.write("links.tar", tar.into_inner().unwrap());
        let audit = proofmark(&sandbox, "audit runs links.tar");
        audit.exits(1).says("copy is a link");
    }
}
