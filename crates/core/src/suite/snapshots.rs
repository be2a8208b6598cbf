//! Makes the snapshots and baselines that a suite's steps name part of that suite.

use super::actions::Action;
use super::error::Problem;
use super::file::SuiteFile;
use super::template::{Piece, split};
use super::yaml::Node;
use super::{Span, Suite, source};
use wildmatch::WildMatch;

fn is_plain(path: &str) -> bool {
    !path.is_empty() && !path.starts_with(['/', '\\']) && !path.contains(':')
}

impl Suite {
    /// A path that stands at `span`, as a path from the main file's folder.
    pub(super) fn beside(&self, span: Span, path: &str) -> Option<String> {
        let (file, _) = self.texts.get(span.file as usize)?;
        is_plain(path).then(|| source::join(source::folder_of(file), path))
    }

    /// A file that is missing fails its step.
    pub(super) fn read_snapshots(&mut self, file: &SuiteFile) -> Result<(), Problem> {
        for step in file.all_steps() {
            if let Some(snapshot) = &step.snapshot {
                self.read_snapshot(&snapshot.0.file)?;
            }
            let baseline = step
                .request_of(Action::Mcp)
                .and_then(|request| request.get("baseline"));
            // Unlike a snapshot's, its path starts at the main file. The step reports what is unreadable.
            if let Some(path) = baseline.map(Node::text).filter(|path| is_plain(path)) {
                let _ = self.sources.add(&source::join("", path));
            }
        }
        Ok(())
    }

    /// For `lists/${{ item }}.json`, every file that the name could come to.
    fn read_snapshot(&mut self, named: &Node) -> Result<(), Problem> {
        let pieces = split(named.text()).unwrap_or_default().into_iter();
        let glob = String::from_iter(pieces.map(|piece| match piece {
            Piece::Text(text) => text,
            Piece::Expression(_) => "*",
        }));
        let Some(pattern) = self.beside(named.span, &glob) else {
            return Ok(());
        };
        let start = match glob.split_once('*') {
            Some((fixed, _)) if !fixed.contains('/') => {
                let problem = "a snapshot whose name has an expression needs a folder of its own";
                return Err(named
                    .span
                    .problem(problem)
                    .help("write it like snapshots/${{ item }}.json"));
            }
            _ => pattern
                .split_once('*')
                .map_or(&*pattern, |(fixed, _)| source::folder_of(fixed)),
        };
        let (files, wanted) = (self.sources.origin.list(start), WildMatch::new(&pattern));
        for file in files
            .unwrap_or_default()
            .iter()
            .filter(|file| wanted.matches(file))
        {
            (self.sources.add(file))
                .map_err(|cause| named.span.problem(format!("cannot read {file}: {cause}")))?;
        }
        Ok(())
    }
}
