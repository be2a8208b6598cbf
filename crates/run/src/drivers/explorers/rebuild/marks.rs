//! Most edits leave a mark with a number of their own in what is built from them. So one clean build
//! tells which edit reaches which output, where a trace cannot.

use super::change::Change;
use super::lab::Lab;
use super::search::Search;
use super::site::RunSettings;
use super::{CLEAN, CURRENT, UNBUILT, edges, extension_of};
use crate::drivers::editor;
use crate::journal::Fault;
use crate::journal::builds::TrialKind;
use crate::suite::actions::rebuild::SPOIL;
use crate::suite::user_files::read_file;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant, SystemTime};

/// Rounds begin only within so many clean builds' time, plus `TIME`.
const BUILDS: u32 = 5;
const TIME: Duration = Duration::from_secs(3);

/// For each edited input, files that hold its mark.
pub type Marked = BTreeMap<String, BTreeSet<String>>;

impl Lab<'_> {
    async fn marked(
        &self,
        stage: &str,
        inputs: impl Iterator<Item = &String>,
        files: BTreeSet<String>,
    ) -> Result<Marked, Fault> {
        let mut owners: BTreeMap<u64, Vec<String>> = BTreeMap::new();
        for input in inputs {
            let mark = editor::mark_of(input, self.seed());
            owners.entry(mark).or_default().push(input.clone());
        }
        let root = self.site.path(stage, "");
        let found = self.site.host().disk.work(move |_| {
            let mut marked = Marked::new();
            for file in files {
                let bytes = read_file(&root.join(&file)).unwrap_or_default();
                for mark in editor::marks_in(&bytes) {
                    // A number that two inputs happen to share tells nothing.
                    if let Some([input]) = owners.get(&mark).map(Vec::as_slice) {
                        (marked.entry(input.clone()).or_default()).insert(file.clone());
                    }
                }
            }
            Ok(marked)
        });
        found.await
    }

    /// Those of `expected` whose mark is not there in `current`.
    async fn lacking(&self, mut expected: Marked) -> Result<Marked, Fault> {
        let files = expected.values().flatten().cloned().collect();
        let actual = self.marked(CURRENT, expected.keys(), files).await?;
        expected.retain(|input, files| {
            files.retain(|file| !actual.get(input).is_some_and(|it| it.contains(file)));
            !files.is_empty()
        });
        Ok(expected)
    }

    /// The marks that these files have after the clean build, and not after the incremental one.
    pub async fn lost_marks(
        &self,
        inputs: impl Iterator<Item = &String>,
        files: BTreeSet<String>,
    ) -> Result<Marked, Fault> {
        self.lacking(self.marked(CLEAN, inputs, files).await?).await
    }
}

/// Edits the inputs in rounds in which no two reach the same file, and looks for their marks. That
/// takes no clean build, unless one is lacking.
pub async fn follow(search: &Search<'_>, inputs: &[&String]) -> Result<(), Fault> {
    let (lab, began) = (search.lab, Instant::now());
    let changes = edges::edits(search, inputs.iter().copied(), 0)?;
    lab.site.mirror(UNBUILT, CLEAN).await?;
    lab.site.apply(CLEAN, &changes, SystemTime::now()).await?;
    let usual = RunSettings::default();
    // If it fails, what it did make still tells something.
    lab.site.build_in_place_of_current(CLEAN, &usual).await?;
    let is_object = |file: &&String| ["o", "obj"].contains(&extension_of(file));
    let objects = lab.base.built.keys().filter(is_object);
    let made = objects.filter(|file| !lab.base.sources.contains(*file));
    let files = made.chain(&lab.base.outputs).cloned().collect();
    let marked = lab.marked(CLEAN, inputs.iter().copied(), files).await?;

    let mut allowed = lab.base.clean_time * BUILDS + TIME;
    for round in rounds(&marked) {
        if began.elapsed() > allowed || !search.may_try(SPOIL) {
            break;
        }
        let is_due = |change: &&Change| round.contains(&change.target);
        let group = Vec::from_iter(changes.iter().filter(is_due).cloned());
        let open = lab.change(TrialKind::Edit, &group).await?;
        let expected = round.iter().map(|it| ((*it).clone(), marked[*it].clone()));
        let lacking = lab.lacking(expected.collect()).await?;
        if open.trial.tested.succeeded && !lacking.is_empty() {
            let confirming = Instant::now();
            lab.suspected
                .replace(lacking.into_values().flatten().collect());
            search.settle(TrialKind::Edit, group, Some(open)).await?;
            lab.suspected.take();
            allowed += confirming.elapsed();
        }
    }
    search.add_spare_time(began.elapsed());
    Ok(())
}

/// Those that reach the most files come first, since they have the most edges to miss.
fn rounds(marked: &Marked) -> Vec<BTreeSet<&String>> {
    let mut sources: BTreeMap<&String, BTreeSet<&String>> = BTreeMap::new();
    for (input, files) in marked {
        for file in files {
            sources.entry(file).or_default().insert(input);
        }
    }
    // A program holds the marks of all its objects, and would keep every source apart. So a file
    // counts only if it is the first that some input reaches, as far as marks can tell.
    let mut direct = BTreeSet::new();
    for files in marked.values() {
        let fewest = files
            .iter()
            .map(|it| &sources[it])
            .min_by_key(|it| it.len());
        let is_gathered = |file: &&String| {
            let all = &sources[file];
            fewest.is_some_and(|few| all.len() > 2 * few.len() && all.is_superset(few))
        };
        direct.extend(files.iter().filter(|file| !is_gathered(file)));
    }
    let mut inputs = Vec::from_iter(marked);
    inputs.sort_by_key(|(_, files)| Reverse(files.len()));
    let mut rounds: Vec<(BTreeSet<&String>, BTreeSet<&String>)> = Vec::new();
    for (input, files) in inputs {
        let own = BTreeSet::from_iter(files.iter().filter(|file| direct.contains(file)));
        let free = rounds.iter().position(|(_, taken)| taken.is_disjoint(&own));
        let at = free.unwrap_or(rounds.len());
        rounds.resize_with(rounds.len().max(at + 1), Default::default);
        rounds[at].0.insert(input);
        rounds[at].1.extend(own);
    }
    rounds.into_iter().map(|(inputs, _)| inputs).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_shares_no_round_with_a_source_of_the_same_object() {
        let mut marked = Marked::new();
        let mut add = |input: &str, files: &[&str]| {
            let files = files.iter().chain(&["app"]).map(|it| it.to_string());
            marked.insert(input.to_owned(), files.collect());
        };
        add("ab.h", &["a.o", "b.o"]);
        for name in ["a", "b", "c", "d"] {
            add(&format!("{name}.c"), &[&format!("{name}.o")]);
        }
        let rounds = Vec::from_iter(rounds(&marked).into_iter().map(Vec::from_iter));
        assert_eq!(rounds, [vec!["ab.h", "c.c", "d.c"], vec!["a.c", "b.c"]]);
    }
}
