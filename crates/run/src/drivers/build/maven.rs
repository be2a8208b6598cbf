//! Maven with the user's settings and Proofmark's own local repository.

use super::invocation::{Context, Invocation, property};
use super::user::Env;
use super::{jdk, jvm_options, settings};
use crate::drivers::file_error as error;
use crate::drivers::host::cache_dir;
use crate::journal::Fault;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const REPOSITORY: &str = "maven.repo.local";

/// From 3.9 on, the locks let several processes download into one repository.
const SHARING: [&str; 5] = [
    "-Dmaven.build.cache.enabled=false",
    "-Daether.syncContext.named.factory=file-lock",
    "-Daether.syncContext.named.nameMapper=file-gav",
    "-Daether.syncContext.named.time=600",
    // On Unix, Maven would delete each lock file as it opens it, and so lock nobody out. It reads
    // this only as a property of the JVM.
    "-Daether.named.file-lock.deleteLockFiles=false",
];

pub fn repository() -> PathBuf {
    cache_dir().join("maven").join("repository")
}

/// Maven finds `~/.m2/settings.xml` by itself; only the places it writes to are moved.
pub fn prepare(context: &Context, step: &Env, home: Option<&Path>, args: &[String]) -> Invocation {
    let user = context.user;
    let repository = repository();
    let more = (step.get("MAVEN_ARGS").map(String::as_str)).or(user.var("MAVEN_ARGS"));
    let more = more
        .unwrap_or_default()
        .split_whitespace()
        .map(str::to_owned);
    let args = Vec::from_iter(more.chain(args.iter().cloned()));
    let settings = settings::text(context.dir, home, &args, user);
    let mut env = user.forward(|name| {
        name == "MAVEN_ARGS"
            || name.starts_with("MVNW_")
            || settings.contains(&format!("${{env.{name}}}"))
    });
    env.extend(step.clone());

    // The environment carries the repository too, for a Maven that a plugin starts.
    let ours = property(REPOSITORY, &repository);
    let mut options = user.jvm_options("MAVEN_OPTS", step);
    options.retain(|option| !option.starts_with(&format!("-D{REPOSITORY}=")));
    options.push(ours.clone());
    options.extend(SHARING.map(str::to_owned));
    options.extend(context.jvm_logs.into_iter().flat_map(jdk::log_options));
    // The start script splits MAVEN_OPTS at every space, whatever the quotes.
    let (mut spaced, plain): (Vec<_>, Vec<_>) = options
        .into_iter()
        .partition(|option| option.contains(char::is_whitespace));
    if spaced
        .iter()
        .any(|option| option.starts_with("-XX:LogFile="))
    {
        // The JVM refuses that option unless this one stands before it.
        spaced.insert(0, jdk::UNLOCK.to_owned());
    }
    env.insert("MAVEN_OPTS".into(), plain.join(" "));
    if !spaced.is_empty() {
        let all = env.entry("JDK_JAVA_OPTIONS".into()).or_default();
        *all = format!("{all} {}", jvm_options::join(&spaced));
    }
    if let Some(args) = env.get_mut("MAVEN_ARGS") {
        let elsewhere = |arg: &&str| !arg.starts_with(&format!("-D{REPOSITORY}="));
        *args = args
            .split_whitespace()
            .filter(elsewhere)
            .collect::<Vec<_>>()
            .join(" ");
    }
    // Where mvnw keeps the Maven that it downloads.
    let home = cache_dir().join("maven");
    env.insert("MAVEN_USER_HOME".into(), home.display().to_string());

    let args = ["--batch-mode", "--no-transfer-progress", &ours];
    Invocation {
        args: args.into_iter().chain(SHARING).map(str::to_owned).collect(),
        env,
        cache: Some(repository),
    }
}

/// Whether this build must have the repository to itself: Maven before 3.9 has no locks of its own.
fn needs_sole_use(version: &str, args: &[String]) -> bool {
    let mut numbers = version
        .split(['.', '-'])
        .map(|part| part.parse::<u32>().unwrap_or(0));
    let locks_itself = (numbers.next(), numbers.next()) >= (Some(3), Some(9));
    !locks_itself && !args.iter().any(|arg| arg == "-o" || arg == "--offline")
}

/// Waits for other lanes and other runs. The lock ends with the file, even after `kill -9`.
pub async fn lock(version: &str, args: &[String], limit: Duration) -> Result<File, Fault> {
    let repository = repository();
    fs::create_dir_all(&repository).map_err(error::io("create", &repository))?;
    let path = repository.with_extension("lock");
    let file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(&path);
    let file = file.map_err(error::io("open", &path))?;
    let sole = needs_sole_use(version, args);
    let start = Instant::now();
    while start.elapsed() < limit {
        match if sole {
            file.try_lock()
        } else {
            file.try_lock_shared()
        } {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(25)).await,
            Err(TryLockError::Error(cause)) => return Err(Fault::io("lock", &path, cause)),
        }
    }
    Err(Fault::io(
        "lock",
        &path,
        "another Maven build kept it for this step's whole timeout",
    ))
}

#[cfg(test)]
mod tests {
    use super::needs_sole_use;

    #[test]
    fn only_an_old_maven_that_may_download_needs_the_repository_alone() {
        assert!(needs_sole_use("3.8.7", &["compile".into()]));
        assert!(!needs_sole_use("3.8.7", &["-o".into()]));
        for version in ["3.9.0", "3.10.1", "4.0.0-rc-4"] {
            assert!(!needs_sole_use(version, &[]), "{version}");
        }
    }
}
