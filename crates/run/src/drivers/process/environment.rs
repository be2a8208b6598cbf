//! Finds a command's program and builds its environment from an allowlist.

use super::{Command, Input, Launch};
use crate::drivers::host::{Host, variable};
use crate::journal::Fault;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// What programs need to find their runtimes, locale and trusted certificates. None holds a secret.
const INHERITED: &[&str] = &[
    "PATH",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "USER",
    "LOGNAME",
    "JAVA_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "PYENV_ROOT",
    "PYENV_VERSION",
    "VOLTA_HOME",
    "ASDF_DATA_DIR",
    "MISE_DATA_DIR",
    "DOTNET_ROOT",
];

const INHERITED_ON_WINDOWS: &[&str] = &[
    "SYSTEMROOT",
    "SYSTEMDRIVE",
    "WINDIR",
    "COMSPEC",
    "PATHEXT",
    "OS",
    "PROGRAMDATA",
    "PROGRAMFILES",
    "PROGRAMFILES(X86)",
    "COMMONPROGRAMFILES",
    "PROCESSOR_ARCHITECTURE",
    "NUMBER_OF_PROCESSORS",
    "USERNAME",
    "COMPUTERNAME",
];

pub(super) fn command(host: &Host, launch: &Launch) -> Result<Command, Fault> {
    let Some((name, args)) = (launch.argv.split_first()).filter(|(name, _)| !name.is_empty())
    else {
        return Err(Fault::invalid("the command is empty"));
    };
    let cwd = host.path(launch.cwd.as_deref().unwrap_or(Path::new("")));
    if !cwd.is_dir() {
        return Err(Fault::io("start a command in", &cwd, "no such folder"));
    }
    let env = environment(host, launch);
    let program = match host.tool(name) {
        Some(tool) => PathBuf::from(tool.path),
        None => which::which_in(name, env.get("PATH"), &cwd).map_err(|_| not_found(name, &cwd))?,
    };
    Ok(Command {
        program,
        args: args.to_vec(),
        cwd,
        env,
        pipe_stdin: launch.stdin != Input::Closed,
        pty: launch.pty,
        #[cfg(unix)]
        trace: launch.trace.clone(),
        #[cfg(target_os = "linux")]
        confinement: host.originals.confinement()?,
    })
}

fn not_found(name: &str, cwd: &Path) -> Fault {
    let cause = if Path::new(name).components().count() == 1 {
        "it is not on PATH"
    } else if cwd.join(name).is_file() {
        "the file is not executable"
    } else if Path::new(name).is_relative() {
        "commands start in `work`; for a file beside the suite, write ${{ suite.dir }}/NAME"
    } else {
        "there is no such file"
    };
    Fault::could_not_run(format!("cannot start `{name}`: {cause}"))
}

/// The allowlisted variables, with this home and temporary folder in place of the user's.
pub fn base_environment(home: &Path, temp: &Path) -> BTreeMap<String, OsString> {
    let mut env = BTreeMap::new();
    let mut set = |name: &str, value: OsString| env.insert(name.to_owned(), value);
    set("HOME", home.into());
    for name in ["TMPDIR", "TMP", "TEMP"] {
        set(name, temp.into());
    }
    if cfg!(windows) {
        set("USERPROFILE", home.into());
        set("APPDATA", home.join("AppData").join("Roaming").into());
        set("LOCALAPPDATA", home.join("AppData").join("Local").into());
    } else if cfg!(target_os = "linux") {
        // Without a locale, the JVM cannot open a path that is not ASCII.
        set("LANG", "C.UTF-8".into());
    }
    // rustup looks for its toolchains below the home folder, which we replace.
    let rustup = std::env::home_dir().map(|home| home.join(".rustup"));
    if let Some(rustup) = rustup.filter(|dir| dir.is_dir()) {
        set("RUSTUP_HOME", rustup.into());
    }
    let windows = INHERITED_ON_WINDOWS.iter().filter(|_| cfg!(windows));
    for name in INHERITED.iter().chain(windows) {
        if let Some(value) = variable(name) {
            set(name, value);
        }
    }
    env
}

fn environment(host: &Host, launch: &Launch) -> BTreeMap<String, OsString> {
    let mut env = base_environment(&host.folders.home, &host.folders.temp);
    let path = (env.get("PATH")).and_then(|path| host.originals.search_path(path));
    env.extend(path.map(|path| ("PATH".to_owned(), path)));
    // Children must meet the very tools that the evidence names.
    let required = host.required.borrow();
    let chosen = required.iter().filter(|choice| choice.needs_path);
    let jdk = host.jdk();
    for tool in chosen.map(|choice| &choice.tool).chain(&jdk) {
        let path = env.remove("PATH").unwrap_or_default();
        let bin = Path::new(&tool.home).join("bin");
        let folders = std::iter::once(bin).chain(std::env::split_paths(&path));
        let path = std::env::join_paths(folders).unwrap_or(path);
        env.insert("PATH".to_owned(), path);
    }
    env.extend(jdk.map(|jdk| ("JAVA_HOME".to_owned(), jdk.home.into())));
    env.extend(host.shared_env.borrow().clone());
    env.extend((launch.pty).then(|| ("TERM".to_owned(), "xterm-256color".into())));
    for (name, value) in &launch.env {
        // Windows ignores the letter case of names, so `Path` in a suite must replace our `PATH`.
        let name = match cfg!(windows) {
            true => name.to_uppercase(),
            false => name.clone(),
        };
        env.insert(name, value.into());
    }
    env
}
