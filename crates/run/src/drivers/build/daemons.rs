//! Ends the lane's Gradle daemons in good order, so that none is reported as a leak.

use crate::drivers::Host;
use crate::drivers::process::Launch;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;
use walkdir::WalkDir;

/// After this, what is left is the core's to kill and report.
const LIMIT: Duration = Duration::from_secs(30);

/// For each Gradle version that was run, the command that stops its daemons.
#[derive(Default)]
pub struct Daemons(RefCell<BTreeMap<String, Launch>>);

impl Daemons {
    pub fn remember(&self, version: &str, stop: Launch) {
        self.0.borrow_mut().insert(version.to_owned(), stop);
    }

    pub async fn stop(&self, host: &Host, registry: &Path) {
        for (version, stop) in self.0.take() {
            let mut pids = daemons(&registry.join(version));
            pids.retain(|pid| alive(*pid));
            if pids.is_empty() {
                continue;
            }
            // If this fails the daemon stays, and is then reported.
            let _ = host.output(stop, LIMIT).await;
            // `--stop` returns when the daemon has agreed to end, not when it has ended.
            let ended = async {
                while pids.iter().any(|pid| alive(*pid)) {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
            };
            let _ = tokio::time::timeout(LIMIT, ended).await;
        }
    }
}

/// Each daemon names its log after its process id.
fn daemons(folder: &Path) -> Vec<u32> {
    let pid = |entry: walkdir::DirEntry| {
        let name = entry.file_name().to_str()?;
        name.strip_prefix("daemon-")?
            .strip_suffix(".out.log")?
            .parse()
            .ok()
    };
    WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter_map(pid)
        .collect()
}

/// Only asks; an id read from a file name is never used to send a signal.
#[cfg(unix)]
fn alive(pid: u32) -> bool {
    let pid = i32::try_from(pid).ok().filter(|pid| *pid > 0);
    pid.is_some_and(|pid| nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid), None).is_ok())
}

#[cfg(windows)]
fn alive(pid: u32) -> bool {
    use windows_sys::Win32::Foundation::{CloseHandle, WAIT_TIMEOUT};
    use windows_sys::Win32::System::Threading::{
        OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject,
    };
    // SAFETY: the handle is checked before use and closed once.
    unsafe {
        let process = OpenProcess(PROCESS_SYNCHRONIZE, 0, pid);
        if process.is_null() {
            return false;
        }
        let running = WaitForSingleObject(process, 0) == WAIT_TIMEOUT;
        CloseHandle(process);
        running
    }
}
