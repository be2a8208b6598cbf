//! Gradle with a copy of the user's settings, Proofmark's own home and the lane's own daemons.

use super::invocation::{Context, Invocation, property};
use super::user::{Env, User};
use super::{jvm_options, maven};
use crate::drivers::file_error as error;
use crate::drivers::host::cache_dir;
use crate::journal::Fault;
use sha2::{Digest, Sha256};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Ends a daemon whose Proofmark was killed. A lane that pauses for longer starts a new one.
const IDLE_MS: u32 = 120_000;
/// A toolchain that a build script asks for is then the lane's JDK, or is not found.
const NO_OTHER_JDK: [&str; 4] = [
    "auto-detect=false",
    "auto-download=false",
    "paths=",
    "fromEnv=",
];
const SETTINGS: [&str; 3] = ["gradle.properties", "init.gradle", "init.gradle.kts"];

/// Gradle finds daemons only through their registry, so a private one makes them private.
pub fn registry(private: &Path) -> PathBuf {
    private.join("gradle-daemons")
}

pub fn prepare(context: &Context, step: &Env, daemon: bool) -> Result<Invocation, Fault> {
    let user = context.user;
    let home = home(user)?;
    let ours = [
        property("gradle.user.home", &home),
        property(
            "org.gradle.daemon.registry.base",
            &registry(context.private),
        ),
        property("maven.repo.local", &maven::repository()),
        format!("-Dorg.gradle.daemon.idletimeout={IDLE_MS}"),
        format!("-Dorg.gradle.daemon={daemon}"),
        "-Dorg.gradle.caching=false".to_owned(),
        "-Dorg.gradle.welcome=never".to_owned(),
    ];
    let own_jdk = context.jdk.into_iter().flat_map(|jdk| {
        let no_other = NO_OTHER_JDK.map(|key| format!("-Dorg.gradle.java.installations.{key}"));
        no_other
            .into_iter()
            .chain([property("org.gradle.java.home", jdk)])
    });
    let ours = Vec::from_iter(ours.into_iter().chain(own_jdk));
    let mut env = user.forward(|name| name.starts_with("ORG_GRADLE_PROJECT_"));
    env.extend(step.clone());
    // In the environment, so that a Gradle started by a plugin has them too. The last value wins.
    let mut options = user.jvm_options("GRADLE_OPTS", step);
    // Only the short-lived client gets this; the build runs in a daemon.
    options.insert(0, "-XX:TieredStopAtLevel=1".to_owned());
    env.insert(
        "GRADLE_OPTS".into(),
        jvm_options::join(options.iter().chain(&ours)),
    );
    env.insert("GRADLE_USER_HOME".into(), home.display().to_string());
    let args = [
        if daemon { "--daemon" } else { "--no-daemon" },
        "--no-build-cache",
        "--console=plain",
    ];
    Ok(Invocation {
        args: args.map(str::to_owned).into(),
        env,
        cache: Some(home),
    })
}

/// Gradle reads settings from the same folder that it writes to, so each of the user's homes has a
/// twin in the cache, with a current copy of the settings.
fn home(user: &User) -> Result<PathBuf, Fault> {
    let theirs = user
        .var("GRADLE_USER_HOME")
        .map(PathBuf::from)
        .or_else(|| user.in_home(".gradle"));
    let theirs = theirs.unwrap_or_else(|| cache_dir().join("no home"));
    let name = hex::encode(&Sha256::digest(theirs.as_os_str().as_encoded_bytes())[..6]);
    let ours = cache_dir().join("gradle").join(name);
    let scripts = ours.join("init.d");
    fs::create_dir_all(&scripts).map_err(error::io("create", &scripts))?;

    let mut files: Vec<PathBuf> = SETTINGS.map(PathBuf::from).into();
    for folder in [theirs.join("init.d"), scripts] {
        let entries = present(fs::read_dir(&folder)).map_err(error::io("read", &folder))?;
        for entry in entries.into_iter().flatten() {
            let entry = entry.map_err(error::io("read", &folder))?;
            if !entry.path().is_dir() {
                files.push(Path::new("init.d").join(entry.file_name()));
            }
        }
    }
    for file in files {
        let source = theirs.join(&file);
        let wanted = present(fs::read(&source)).map_err(error::io("read", &source))?;
        let copy = ours.join(&file);
        replace(&copy, wanted, &ours).map_err(error::io("write", &copy))?;
    }
    Ok(ours)
}

/// Atomic, as another lane may be reading, and for the owner's eyes only, as settings hold passwords.
pub fn replace(path: &Path, wanted: Option<Vec<u8>>, staging: &Path) -> io::Result<()> {
    if present(fs::read(path))? == wanted {
        return Ok(());
    }
    let Some(bytes) = wanted else {
        return present(fs::remove_file(path)).map(drop);
    };
    let mut staged = tempfile::NamedTempFile::new_in(staging)?;
    staged.write_all(&bytes)?;
    staged.persist(path)?;
    Ok(())
}

pub fn present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
