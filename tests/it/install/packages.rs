//! The wheels, the npm packages and the sdist, as pip and npm see them.

use super::*;
use crate::common::mcp::pinned;
use crate::common::{files_below, read_json};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

/// Serves `dist` on loopback.
struct Server {
    child: Child,
    url: String,
}

impl Server {
    fn start(sandbox: &Sandbox) -> Self {
        let mut child = command(sandbox, "python3")
            .args("-u -m http.server --bind 127.0.0.1 --directory dist 0".split(' '))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        let serving = lines.next().unwrap().unwrap();
        let url = format!("http://127.0.0.1:{}", serving.split(' ').nth(5).unwrap());
        Self { child, url }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
#[ignore = "needs the pinned tools: scripts/test"]
fn each_package_installs_the_binary_of_its_archive() {
    // The test binary needs this system's glibc, and would take a minute to pack three times.
    let sandbox = Sandbox::new();
    let program = "#include <stdio.h>\nint main(int n, char **v) { puts(v[n - 1]); return 7; }";
    sandbox.write("main.c", program);
    succeed(command(&sandbox, "cc").args(["-static", "main.c", "-o", "main"]));
    let read = |path: &str| fs::read(sandbox.dir().join(path)).unwrap();
    let platforms = [
        ("Linux-X64", "proofmark", read("main")),
        ("macOS-ARM64", "proofmark", b"for macOS".into()),
        ("Windows-X64", "proofmark.exe", b"for Windows".into()),
    ];
    for (platform, file, binary) in &platforms {
        archive(&sandbox, platform, file, binary);
    }
    let server = Server::start(&sandbox);
    repack(&sandbox, &server.url).exits(0);

    let targets = [
        ("manylinux_2_28_x86_64", "linux", "x64"),
        ("macosx_11_0_arm64", "darwin", "arm64"),
        ("win_amd64", "win32", "x64"),
    ];
    for ((_, file, binary), (tag, os, cpu)) in platforms.iter().zip(targets) {
        let mut pip = command(&sandbox, format!("{}/pip", pinned("PACKAGERS")));
        let options = "install --disable-pip-version-check --no-index --only-binary=:all:";
        pip.args(options.split(' ')).args(["--find-links", "dist"]);
        succeed(pip.args(["--platform", tag, "--target", tag, "proofmark"]));
        assert!(read(&format!("{tag}/bin/{file}")) == *binary, "{tag}");

        let mut npm = command(&sandbox, "npm");
        npm.args("install --no-audit --no-update-notifier --cache npm-cache".split(' '));
        npm.args(["--registry", &server.url, "--prefix", os]);
        npm.args(["--os", os, "--cpu", cpu]);
        succeed(npm.arg(format!("{}/proofmark-{VERSION}.tgz", server.url)));
        let modules = format!("{os}/node_modules");
        assert!(read(&format!("{modules}/proofmark-{os}-{cpu}/bin/{file}")) == *binary);
        let mut manifests = files_below(&sandbox.dir().join(modules));
        manifests.retain(|file| file.ends_with("package.json"));
        assert_eq!(manifests.len(), 2, "{manifests:?}");
        for manifest in manifests {
            assert!(read_json(&manifest).get("scripts").is_none());
        }
    }
    for folder in ["manylinux_2_28_x86_64/bin", "linux/node_modules/.bin"] {
        let mut installed = command(&sandbox, sandbox.dir().join(folder).join("proofmark"));
        assert_eq!(
            finish(&sandbox, installed.arg("a b")).exits(7).stdout,
            "a b\n"
        );
    }

    // The same digest means the same files: nothing that the build embeds is left out.
    let sdist = format!("dist/proofmark-{VERSION}.tar.gz");
    succeed(command(&sandbox, "tar").args(["-xzf", &sdist]));
    let script = repo("scripts/ci/source-digest");
    let in_sdist = format!("proofmark-{VERSION}/scripts/ci/source-digest");
    let in_sdist = sandbox.write(&in_sdist, fs::read(&script).unwrap());
    assert_eq!(
        succeed(command(&sandbox, "bash").arg(in_sdist)),
        succeed(&mut command(&sandbox, script))
    );
}
