//! Which files of a build derive from which.

use crate::journal::builds::BuildStep;
use std::collections::{BTreeSet, HashMap};

#[derive(Default)]
pub struct BuildGraph {
    steps: Vec<BuildStep>,
    /// For each file, the steps that read it.
    readers: HashMap<String, Vec<usize>>,
    writers: HashMap<String, Vec<usize>>,
}

impl BuildGraph {
    pub fn new(steps: Vec<BuildStep>) -> Self {
        let mut graph = Self::default();
        for (index, step) in steps.iter().enumerate() {
            let sides = [
                (&step.reads, &mut graph.readers),
                (&step.writes, &mut graph.writers),
            ];
            for (files, steps_of) in sides {
                for file in files {
                    steps_of.entry(file.clone()).or_default().push(index);
                }
            }
        }
        Self { steps, ..graph }
    }

    pub fn is_read(&self, file: &str) -> bool {
        self.readers.contains_key(file)
    }

    pub fn is_written(&self, file: &str) -> bool {
        self.writers.contains_key(file)
    }

    pub fn writers<'a>(&'a self, file: &str) -> impl Iterator<Item = &'a BuildStep> + use<'a> {
        let indices = self.writers.get(file).into_iter().flatten();
        indices.map(|index| &self.steps[*index])
    }

    /// What the steps that read this file write.
    pub fn next<'a>(&'a self, file: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let indices = self.readers.get(file).into_iter().flatten();
        indices.flat_map(|index| self.steps[*index].writes.iter().map(String::as_str))
    }

    /// Every file that derives from one of these, by one step or more.
    pub fn reach<'a, 'f>(&'a self, files: impl IntoIterator<Item = &'f str>) -> BTreeSet<&'a str> {
        let readers = |file: &str| self.readers.get(file).into_iter().flatten().copied();
        let mut pending = Vec::from_iter(files.into_iter().flat_map(readers));
        let (mut visited, mut reached) = (BTreeSet::new(), BTreeSet::new());
        while let Some(step) = pending.pop() {
            if visited.insert(step) {
                let written = self.steps[step].writes.iter().map(String::as_str);
                pending.extend(written.filter(|it| reached.insert(*it)).flat_map(readers));
            }
        }
        reached
    }
}
