//! Which JDK a build really ran on, by the logs that its own JVMs write.

use crate::drivers::Host;
use crate::drivers::file_error as error;
use crate::drivers::host::cache_dir;
use crate::drivers::process::Finished;
use crate::drivers::toolchain::{self, is_same_home, jdk_version};
use crate::journal::{Fault, Tool};
use crate::suite::probe::Probe;
use crate::suite::rules::OTHER_TOOLCHAIN;
use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use walkdir::WalkDir;

/// What Gradle says when a build asks for a JDK that the lane does not offer.
const REFUSALS: [&str; 3] = [
    "Cannot find a Java installation on your machine",
    "No matching toolchains found",
    "No locally installed toolchains match",
];

pub const UNLOCK: &str = "-XX:+UnlockDiagnosticVMOptions";

/// The lane's one JDK: that of `requires`, or else the usual one.
pub fn of_lane(host: &Host) -> Result<Tool, Fault> {
    match (host.tool("javac"), host.jdk()) {
        (None, Some(other)) => {
            let javac = toolchain::in_home(other.home.as_ref(), "javac", &Probe::default());
            // Maven and Gradle can start on a JVM that has no compiler.
            Ok(javac
                .inspect(|javac| host.add_tool(javac.clone()))
                .unwrap_or(other))
        }
        _ => super::locate::installed(host, "javac"),
    }
}

/// A folder for the logs of one Maven build. It lies beside the repository, so that its path has a
/// space only if that one has too.
pub fn log_folder() -> Result<TempDir, Fault> {
    let dir = cache_dir().join("maven");
    let made = std::fs::create_dir_all(&dir).and_then(|()| {
        let mut builder = tempfile::Builder::new();
        // The logs list the JVM's options, proxy password and all.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder.prefix("jvm-logs-").tempdir_in(&dir)
    });
    made.map_err(error::io("create a folder in", &dir))
}

/// Makes a JVM list its properties in a file, and print no more than before.
pub fn log_options(folder: &Path) -> [String; 3] {
    [
        UNLOCK.to_owned(),
        "-XX:+LogVMOutput".to_owned(),
        format!("-XX:LogFile={}", folder.join("%p.log").display()),
    ]
}

/// The JDK that a JVM's log or a Gradle daemon's log names near its start.
fn home_in(log: &Path) -> Option<PathBuf> {
    let lines = BufReader::new(std::fs::File::open(log).ok()?).split(b'\n');
    lines.map_while(Result::ok).take(200).find_map(|line| {
        let line = String::from_utf8_lossy(&line);
        if let Some(home) = line.strip_prefix("java.home=") {
            return Some(
                html_escape::decode_html_entities(home.trim_end())
                    .as_ref()
                    .into(),
            );
        }
        let context = line.split_once("DefaultDaemonContext[")?.1;
        let rest = context.split_once(",javaHome=")?.1;
        let end = [",javaVersion=", ",daemonRegistryDir="].map(|next| rest.find(next));
        Some(rest[..end.into_iter().flatten().min()?].into())
    })
}

/// Maven's plugins name the toolchain that they use in its place, as in `JDK[/opt/jdk-17]`.
fn toolchains(stdout: &str) -> impl Iterator<Item = PathBuf> {
    stdout.lines().filter_map(|line| {
        let rest = line.strip_prefix("[INFO] Toolchain in ")?;
        Some(rest.split_once(": JDK[")?.1.strip_suffix(']')?.into())
    })
}

/// The version that the build reports. Any JDK but the lane's breaks `other-toolchain`.
pub fn reported(host: &Host, tool: &str, lane: &Tool, logs: &Path, build: &Finished) -> String {
    let files = WalkDir::new(logs).into_iter().flatten();
    let files = files.filter(|file| file.path().extension().is_some_and(|end| end == "log"));
    let homes = files.filter_map(|file| home_in(file.path()));
    let homes = BTreeSet::from_iter(homes.chain(toolchains(&build.stdout)));
    let own = format!("the lane's JDK is {} at {}", lane.version, lane.home);
    let object = |detail| host.sink.anomaly(OTHER_TOOLCHAIN, tool, detail);
    let mut lines = build.stderr.lines().filter(|_| build.exit != Some(0));
    if let Some(line) = lines.find(|line| REFUSALS.iter().any(|sign| line.contains(sign))) {
        object(format!(
            "{own}, but {tool} asks for another: {}",
            line.trim()
        ));
    }
    let Some(other) = homes
        .iter()
        .find(|home| !is_same_home(home, lane.home.as_ref()))
    else {
        return lane.version.clone();
    };
    let version = jdk_version(other).unwrap_or_else(|| "unknown".to_owned());
    object(format!(
        "{own}, but {tool} ran on {version} at {}",
        other.display()
    ));
    version
}
