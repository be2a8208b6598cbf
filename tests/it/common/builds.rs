//! What the tests of builds share.

use super::{Ran, Sandbox, read_json};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn write(path: impl AsRef<Path>, text: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let done = command.output().unwrap();
    let output = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    assert!(done.status.success(), "{command:?}:\n{output}");
    output
}

/// The folder that a tool on PATH is installed in.
pub fn home_of(program: &str) -> PathBuf {
    let real = which::which(program).unwrap().canonicalize().unwrap();
    real.ancestors().nth(2).unwrap().to_owned()
}

/// The result of the step with this id.
#[track_caller]
pub fn result<'a>(evidence: &'a Value, id: &str) -> &'a Value {
    let results = evidence["results"].as_array().unwrap();
    &results.iter().find(|step| step["id"] == id).unwrap()["result"]
}

/// One field of each element, as text.
pub fn column<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|row| row[field].as_str().unwrap())
        .collect()
}

/// The evidence of each lane of a run that must have passed in all of them.
#[track_caller]
pub fn passed(ran: Ran) -> Vec<Value> {
    let ran = ran.exits(0);
    let lanes = 0..ran.summary()["lanes"].as_array().unwrap().len();
    lanes
        .map(|lane| read_json(&ran.lane(lane).join("evidence.json")))
        .collect()
}

/// `proofmark run`, which must leave no process behind.
#[track_caller]
pub fn run_in(sandbox: &Sandbox, args: &[&str], adjust: impl FnOnce(&mut Command)) -> Ran {
    let mut command = sandbox.command(&[&["run"], args].concat());
    adjust(&mut command);
    let ran = sandbox.finish(command.output().unwrap());
    #[cfg(target_os = "linux")]
    assert_eq!(sandbox.survivors(), [""; 0], "{}", ran.text());
    ran
}

pub fn only_a_jdk(command: &mut Command) {
    command
        .env("PATH", home_of("javac").join("bin"))
        .env_remove("MAVEN_HOME")
        .env_remove("GRADLE_HOME");
}
