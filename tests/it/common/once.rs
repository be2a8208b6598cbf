//! Java fixtures that are compiled once, though nextest gives each test a process of its own.

use super::files_below;
use sha2::{Digest, Sha256};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

/// A folder that `compile` has filled. It is filled anew when the sources, the JDK or the test
/// binary have changed.
pub fn compiled_once(
    name: &str,
    sources: &[impl AsRef<Path>],
    compile: impl FnOnce(&Path),
) -> PathBuf {
    let out = std::path::absolute(env!("CARGO_TARGET_TMPDIR"))
        .unwrap()
        .join(name);
    fs::create_dir_all(out.parent().unwrap()).unwrap();
    let lock = File::create(out.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let (stamp, inputs) = (out.join("inputs"), fingerprint(sources));
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&inputs) {
        let _ = fs::remove_dir_all(&out);
        fs::create_dir(&out).unwrap();
        compile(&out);
        fs::write(stamp, inputs).unwrap();
    }
    out
}

fn fingerprint(sources: &[impl AsRef<Path>]) -> String {
    let javac = which::which("javac").map(fs::canonicalize);
    let tests = fs::metadata(std::env::current_exe().unwrap()).unwrap();
    let mut digest = Sha256::new();
    digest.update(format!("{javac:?} {:?}", tests.modified()));
    for file in sources.iter().flat_map(|path| files_below(path.as_ref())) {
        digest.update(file.as_os_str().as_encoded_bytes());
        digest.update(fs::read(file).unwrap());
    }
    hex::encode(digest.finalize())
}
