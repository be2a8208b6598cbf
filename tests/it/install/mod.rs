//! What a release is packed into, and how the action gets its binary. `scripts/install-check` does
//! the same with the release build, and runs the main job.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

mod action;
mod glibc;
mod launcher;
mod packages;

use crate::common::builds::succeed;
use crate::common::{Ran, Sandbox, repo};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn command(sandbox: &Sandbox, program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command
        .current_dir(sandbox.dir())
        .env("TMPDIR", sandbox.temp());
    command
}

fn finish(sandbox: &Sandbox, command: &mut Command) -> Ran {
    sandbox.finish(command.output().unwrap())
}

fn write_program(sandbox: &Sandbox, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = sandbox.write(name, bytes);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

/// Writes `dist/proofmark-VERSION-PLATFORM.tar.gz`, with this as its binary.
fn archive(sandbox: &Sandbox, platform: &str, file: &str, binary: impl AsRef<[u8]>) {
    let name = format!("proofmark-{VERSION}-{platform}");
    write_program(sandbox, &format!("stage/{name}/{file}"), binary);
    fs::create_dir_all(sandbox.dir().join("dist")).unwrap();
    let archive = format!("dist/{name}.tar.gz");
    succeed(command(sandbox, "tar").args(["-czf", &archive, "-C", "stage", &name]));
}

fn repack(sandbox: &Sandbox, url: &str) -> Ran {
    let mut repack = command(sandbox, repo("packaging/repack"));
    repack.args(["dist", url]).env("CARGO_NET_OFFLINE", "true");
    finish(sandbox, &mut repack)
}
