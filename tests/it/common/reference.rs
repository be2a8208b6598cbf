//! Builds the reference pair, for the `agent` and `reload` tests.

use super::once::compiled_once;
use super::{files_below, repo};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

/// A folder with the reference `agent.jar` and `mcp.jar`, and the plain application's `classes`.
pub fn built() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    let (reference, plain) = (repo("fixtures/reference"), repo("projects/plain"));
    BUILT.get_or_init(|| {
        compiled_once("reference", &[&reference, &plain], |out| {
            let classes = out.join("reference");
            javac(reference.as_ref(), &classes);
            javac(plain.as_ref(), &out.join("classes"));
            let mut pack = Command::new("java");
            pack.arg("-cp").arg(&classes).arg("reference.Pack").args([
                reference.as_ref(),
                classes.as_path(),
                out,
            ]);
            assert!(pack.status().unwrap().success());
        })
    })
}

fn javac(sources: &Path, classes: &Path) {
    let files = files_below(sources).into_iter();
    let mut javac = Command::new("javac");
    javac.args(["-J-XX:TieredStopAtLevel=1", "-d"]).arg(classes);
    javac.args(files.filter(|file| {
        file.extension()
            .is_some_and(|extension| extension == "java")
    }));
    assert!(javac.status().unwrap().success());
}
