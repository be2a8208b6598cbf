//! Nothing is packed for Linux that needs more than glibc 2.28.

use super::*;

/// A program that needs symbols of these versions from a library of that name, whatever this
/// system's own glibc is.
fn needing(sandbox: &Sandbox, library: &str, versions: &[&str]) -> PathBuf {
    let each = |line: fn(usize, &str) -> String| -> String {
        let numbered = versions.iter().enumerate();
        numbered.map(|(n, version)| line(n, version)).collect()
    };
    let map = each(|n, version| format!("{version} {{ global: f{n}; }};"));
    sandbox.write("library.map", map);
    sandbox.write("library.c", each(|n, _| format!("void f{n}(void) {{}}")));
    let calls = each(|n, _| format!("extern void f{n}(void); f{n}();"));
    sandbox.write("program.c", format!("void _start(void) {{ {calls} }}"));
    for line in [
        &format!("-shared -Wl,-soname,{library},--version-script,library.map library.c -o lib.so"),
        "program.c ./lib.so -o program",
    ] {
        let mut cc = command(sandbox, "cc");
        succeed(cc.arg("-nostdlib").args(line.split(' ')));
    }
    sandbox.dir().join("program")
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn the_newest_symbol_decides() {
    let sandbox = Sandbox::new();
    let check = |binary: PathBuf| {
        let mut check = command(&sandbox, repo("packaging/check-glibc"));
        finish(&sandbox, check.arg(binary))
    };
    for (library, versions, code, words) in [
        ("libc.so.6", ["GLIBC_2.28", "GLIBC_2.9"], 0, "of GLIBC_2.28"),
        ("libm.so.6", ["GLIBC_2.29", "GLIBC_2.9"], 1, "GLIBC_2.29,"),
        ("libc.so.6", ["GLIBC_ABI_X", "GLIBC_2.9"], 1, "GLIBC_ABI_X"),
        ("libc.so.6", ["A_1", "A_2"], 1, "unknown version"),
        ("libssl.so.3", ["A_1", "GLIBC_2.9"], 1, "needs libssl.so.3"),
    ] {
        check(needing(&sandbox, library, &versions))
            .exits(code)
            .says(words);
    }
    check(sandbox.write("script", "#!/bin/sh\n".repeat(9)))
        .exits(1)
        .says("Not an ELF file");
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn a_binary_that_is_too_new_is_not_packed() {
    let sandbox = Sandbox::new();
    let binary = needing(&sandbox, "libc.so.6", &["GLIBC_2.39"]);
    let dist = sandbox.dir().join("dist");
    let mut package = command(&sandbox, repo("scripts/ci/package"));
    package
        .env("PROOFMARK", &binary)
        .arg("Linux-X64")
        .arg(&dist);
    finish(&sandbox, &mut package)
        .exits(1)
        .says("needs GLIBC_2.39");
    assert!(!dist.exists());

    let bytes = fs::read(binary).unwrap();
    archive(&sandbox, "Linux-X64", "proofmark", bytes);
    repack(&sandbox, "http://127.0.0.1")
        .exits(1)
        .says("needs GLIBC_2.39");
    assert_eq!(fs::read_dir(dist).unwrap().count(), 1);
}
