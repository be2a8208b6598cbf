//! What Linux's `/proc` says about a process tree.

use std::fs;
use std::path::PathBuf;

pub(super) struct Stat {
    parent: u32,
    pub session: u32,
    /// In ticks since the machine started.
    pub started: u64,
}

pub(super) fn stat(pid: u32) -> Option<Stat> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name before the last `)` is the process's own choice and may hold anything.
    let stat = String::from_utf8_lossy(&stat);
    let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    Some(Stat {
        parent: fields.get(1)?.parse().ok()?,
        session: fields.get(3)?.parse().ok()?,
        started: fields.get(19)?.parse().ok()?,
    })
}

fn parent(pid: u32) -> Option<u32> {
    Some(stat(pid)?.parent)
}

/// Every process, with its parent.
fn table() -> Vec<(u32, u32)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter_map(|pid| Some((pid, parent(pid)?))).collect()
}

pub(super) fn children(of: u32) -> Vec<u32> {
    let children = table().into_iter().filter(|&(_, parent)| parent == of);
    children.map(|(pid, _)| pid).collect()
}

pub(super) fn descendants(of: u32) -> Vec<u32> {
    let mut table = table();
    let mut found = vec![of];
    let mut next = 0;
    while let Some(&current) = found.get(next) {
        let children = table.extract_if(.., |&mut (_, parent)| parent == current);
        found.extend(children.map(|(pid, _)| pid));
        next += 1;
    }
    found.split_off(1)
}

pub(super) fn describe(pid: u32) -> String {
    let words = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let words = String::from_utf8_lossy(&words);
    // Whole words only: a secret that was cut in two would escape redaction.
    let words = (words.split('\0').take(6)).take_while(|word| word.len() < 300);
    format!("pid {pid} ({})", words.collect::<Vec<_>>().join(" ").trim())
}

/// Whether a process below `pid`'s keeper listens on `port`; none if `/proc` cannot tell.
pub(super) fn tree_listens(pid: u32, port: u16) -> Option<bool> {
    const LISTEN: &str = "0A";
    let tables = fs::read_to_string("/proc/net/tcp").ok()?
        + &fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
    let local = format!(":{port:04X}");
    let listener = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
        [_, address, _, LISTEN, _, _, _, _, _, inode, ..] if address.ends_with(&local) => {
            Some(PathBuf::from(format!("socket:[{inode}]")))
        }
        _ => None,
    };
    let sockets = Vec::from_iter(tables.lines().filter_map(listener));
    for member in descendants(parent(pid)?) {
        let descriptors = match fs::read_dir(format!("/proc/{member}/fd")) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
            other => other.ok()?,
        };
        let mut targets = (descriptors.flatten()).flat_map(|entry| fs::read_link(entry.path()));
        if targets.any(|target| sockets.contains(&target)) {
            return Some(true);
        }
    }
    Some(false)
}
