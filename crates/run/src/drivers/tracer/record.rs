//! Builds a trace from single accesses, within a size limit.

use crate::journal::replies::trace::{
    FileTrace, Mechanism, Moment, PathIndex, TraceGap, TracedProcess,
};
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// About what a trace may take as JSON.
const MAX_BYTES: usize = 16 << 20;
const ACCESS_BYTES: usize = 16;
const PROCESS_BYTES: usize = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Listed,
    Found,
    Missing,
    Executed,
    Written,
    Removed,
    RenamedTo(PathIndex),
}

pub struct Record {
    folder: PathBuf,
    trace: FileTrace,
    now: Moment,
    bytes: usize,
    indices: HashMap<PathBuf, PathIndex>,
    /// Where each access stands in its process's list.
    positions: HashMap<(usize, Access, PathIndex), usize>,
}

/// Bytes as text, in the form that [`FileTrace::paths`] describes.
pub fn text_of(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("\0{byte:02x}")));
    }
    text
}

impl Record {
    pub fn new(folder: PathBuf, mechanism: Mechanism) -> Self {
        Self {
            folder,
            trace: FileTrace {
                mechanism,
                ..FileTrace::default()
            },
            now: 0,
            bytes: 0,
            indices: HashMap::new(),
            positions: HashMap::new(),
        }
    }

    pub fn finish(self) -> FileTrace {
        self.trace
    }

    /// What follows belongs to the next call.
    pub fn advance(&mut self) {
        self.now += 1;
    }

    pub fn note_gap(&mut self, gap: TraceGap) {
        self.trace.incomplete.insert(gap);
    }

    /// None if that many bytes no longer fit.
    fn reserve(&mut self, bytes: usize) -> Option<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BYTES {
            self.note_gap(TraceGap::Limit);
            return None;
        }
        Some(())
    }

    fn name_of(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.folder).unwrap_or(path);
        match relative.as_os_str().as_encoded_bytes() {
            [] => ".".to_owned(),
            bytes => text_of(bytes),
        }
    }

    /// None if the path is outside the folder, or the trace is full.
    pub fn index(&mut self, path: &Path) -> Option<PathIndex> {
        if let Some(&index) = self.indices.get(path) {
            return Some(index);
        }
        let name = path.starts_with(&self.folder).then(|| self.name_of(path))?;
        self.reserve(name.len())?;
        let index = self.trace.paths.len();
        self.trace.paths.push(name);
        self.indices.insert(path.to_owned(), index);
        Some(index)
    }

    /// Adds a process, which runs its parent's program until it executes another.
    pub fn start(&mut self, parent: Option<usize>) -> Option<usize> {
        self.reserve(PROCESS_BYTES)?;
        let index = self.trace.processes.len();
        self.trace.processes.push(TracedProcess {
            parent,
            started: self.now,
            ended: self.now,
            ..TracedProcess::default()
        });
        if let Some(parent) = parent.and_then(|parent| self.trace.processes.get(parent)) {
            self.describe(index, parent.program.clone(), parent.command.clone());
        }
        Some(index)
    }

    pub fn execute(&mut self, process: usize, program: &Path, command: Vec<String>) {
        self.describe(process, self.name_of(program), command);
    }

    fn describe(&mut self, process: usize, program: String, command: Vec<String>) {
        let words: usize = command.iter().map(|word| word.len() + r#""","#.len()).sum();
        if self.reserve(program.len() + words).is_some()
            && let Some(process) = self.trace.processes.get_mut(process)
        {
            (process.program, process.command) = (program, command);
        }
    }

    pub fn end(&mut self, process: usize) {
        if let Some(process) = self.trace.processes.get_mut(process) {
            process.ended = self.now;
        }
    }

    pub fn add(&mut self, process: usize, access: Access, path: &Path) -> Option<()> {
        let (path, now) = (self.index(path)?, self.now);
        let key = (process, access, path);
        if let Some(&position) = self.positions.get(&key) {
            let process = self.trace.processes.get_mut(process)?;
            match access {
                Access::Written => process.written.get_mut(position)?.2 = now,
                Access::Removed => process.removed.get_mut(position)?.1 = now,
                Access::RenamedTo(_) => process.renamed.get_mut(position)?.2 = now,
                _ => {}
            }
            return Some(());
        }
        self.reserve(ACCESS_BYTES)?;
        let process = self.trace.processes.get_mut(process)?;
        let position = match access {
            Access::Read => push(&mut process.read, (path, now)),
            Access::Listed => push(&mut process.listed, path),
            Access::Found => push(&mut process.found, path),
            Access::Missing => push(&mut process.missing, (path, now)),
            Access::Executed => push(&mut process.executed, (path, now)),
            Access::Written => push(&mut process.written, (path, now, now)),
            Access::Removed => push(&mut process.removed, (path, now)),
            Access::RenamedTo(to) => push(&mut process.renamed, (path, to, now)),
        };
        self.positions.insert(key, position);
        Some(())
    }
}

/// Gives the item's position.
fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_trace_says_so_and_stops_growing() {
        let mut record = Record::new("/top".into(), Mechanism::Seccomp);
        let (process, long) = (record.start(None).unwrap(), "x".repeat(4000));
        for number in 0..5000 {
            let path = PathBuf::from(format!("/top/{number}{long}"));
            let is_kept = record.add(process, Access::Missing, &path).is_some();
            assert_eq!(record.trace.is_complete(), is_kept);
        }
        let trace = record.finish();
        assert_eq!(trace.incomplete, [TraceGap::Limit].into());
        assert!(trace.paths.concat().len() <= MAX_BYTES);
    }
}
