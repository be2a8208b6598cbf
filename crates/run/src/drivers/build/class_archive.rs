//! An archive of javac's own classes, from which the JVM starts it in two thirds of the time.

use crate::drivers::host::{cache_dir, unix_ms};
use crate::drivers::toolchain;
use crate::journal::{Tool, sha256_hex};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

/// It uses enough of the language to load most of the compiler.
const SAMPLE: &str = "class Sample { static String of(java.util.List<Integer> all) throws Exception {
    try (java.io.Reader in = new java.io.StringReader(\"\")) { all.forEach(n -> { }); return \"n\" + in.read() + all.get(0); }
} }";

/// The option that uses this JDK's archive, which is made on first use. None if the JVM has no such
/// archives, as before JDK 13, or the cache cannot be written: javac is then only slower.
pub fn option(javac: &Tool) -> Option<String> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let name = format!("{}.jsa", &sha256_hex(jdk_key(javac).ok()?)[..16]);
    let archive = cache_dir().join("javac").join(name);
    if !archive.exists() {
        make(javac, &archive).ok()?;
    }
    // The JVM would take a separator for the end of the name.
    let name = archive
        .to_str()
        .filter(|_| std::env::join_paths([&archive]).is_ok())?;
    (fs::metadata(&archive).ok()?.len() > 0).then(|| format!("-J-XX:SharedArchiveFile={name}"))
}

/// Changes when the JDK is updated in place, which makes whatever it has produced stale.
pub fn jdk_key(javac: &Tool) -> io::Result<String> {
    let Tool { home, version, .. } = javac;
    let modules = fs::metadata(Path::new(home).join("lib").join("modules"))?;
    let (size, time) = (modules.len(), unix_ms(modules.modified()?));
    Ok(format!("{home} {version} {size} {time}"))
}

/// An empty archive says that this JDK cannot make one.
fn make(javac: &Tool, archive: &Path) -> io::Result<()> {
    let folder = archive.parent().unwrap_or(archive);
    fs::create_dir_all(folder)?;
    let scratch = tempfile::tempdir_in(folder)?;
    let (source, made) = (
        scratch.path().join("Sample.java"),
        scratch.path().join("made.jsa"),
    );
    fs::write(&source, SAMPLE)?;
    let args = [
        "-J-XX:TieredStopAtLevel=1".to_owned(),
        format!("-J-XX:ArchiveClassesAtExit={}", made.display()),
        source.display().to_string(),
    ];
    if toolchain::output(Path::new(&javac.path), &args).is_ok() && made.exists() {
        // A JVM crashes on half an archive, so a power cut must not leave one.
        let whole = scratch.path().join("whole.jsa");
        let mut copy = fs::File::create(&whole)?;
        io::copy(&mut fs::File::open(made)?, &mut copy).and_then(|_| copy.sync_all())?;
        return fs::rename(whole, archive);
    }
    fs::File::create_new(archive).map(drop)
}
