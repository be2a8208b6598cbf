//! What `strength` prints.

use super::sheet::Sheet;
use crate::bundle::score::{Least, Score};
use crate::bundle::strength::{Strength, Survivor};
use crate::journal::excerpt;
use serde::Serialize;
use std::collections::HashMap;

const SHOWN: usize = 40;

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    score: Score,
    lanes: Vec<Strength>,
    survivors: Vec<Survivor>,
    /// Why `--min` is not met.
    pub problems: Vec<String>,
    /// The lanes that have no evidence.
    #[serde(skip)]
    partial: Vec<String>,
}

impl Report {
    /// Each lane comes with whether it has evidence. Of one that has none, only a part was measured.
    pub fn of(lanes: Vec<(Strength, bool)>, least: Option<Least>) -> Self {
        let mut problems = Vec::from_iter(
            least
                .filter(|_| lanes.is_empty())
                .map(|_| "no lane ran".to_owned()),
        );
        let (mut score, mut survivors, mut measured) = (Score::default(), Vec::new(), Vec::new());
        let partial = lanes.iter().filter(|(_, has_evidence)| !has_evidence);
        let partial = partial.map(|(lane, _)| lane.lane.clone()).collect();
        for (mut lane, has_evidence) in lanes {
            let problem = least.and_then(|least| match has_evidence {
                true => lane.score.shortfall(least),
                false => Some("it has no evidence".to_owned()),
            });
            problems.extend(problem.map(|problem| format!("{}: {problem}", lane.lane)));
            score.add(lane.score.mutants, lane.score.caught);
            survivors.append(&mut lane.survivors);
            measured.push(lane);
        }
        Self {
            score,
            lanes: measured,
            survivors,
            problems,
            partial,
        }
    }

    pub fn sheet(&self) -> Sheet {
        let mut sheet = Sheet {
            verdict: format!("strength: {}", self.score),
            ..Sheet::default()
        };
        let (rows, more) = rows(&self.survivors);
        sheet.table(
            &[
                "step",
                "unnoticed",
                "times",
                "an `expect` that would catch it",
            ],
            rows.into_iter().map(Vec::from),
        );
        sheet.notes(
            "note",
            (more > 0).then(|| format!("{more} more are in --json\n")),
        );
        for (head, scores) in [
            ("scenario", (|lane| &lane.scenarios) as fn(&Strength) -> &_),
            ("tool", |lane| &lane.tools),
        ] {
            let rows = self.lanes.iter().flat_map(|lane| {
                scores(lane)
                    .iter()
                    .map(|(name, score)| vec![lane.lane.clone(), name.clone(), score.to_string()])
            });
            sheet.table(&["lane", head, "caught"], rows);
        }
        let partial = |lane| format!("{lane} has no evidence, so only the steps that passed count");
        sheet.notes("note", self.partial.iter().map(partial));
        sheet.notes("problem", &self.problems);
        sheet
    }
}

/// One row for each line of the suite and path, and how many rows are left out.
pub fn rows(survivors: &[Survivor]) -> (Vec<[String; 4]>, usize) {
    let (mut counts, mut firsts) = (HashMap::new(), Vec::new());
    for survivor in survivors {
        let count = counts
            .entry((&survivor.file, survivor.line, &survivor.path))
            .or_insert(0_usize);
        firsts.extend((*count == 0).then_some(survivor));
        *count += 1;
    }
    let rows = firsts.iter().take(SHOWN).map(|one| {
        let count = counts[&(&one.file, one.line, &one.path)];
        [
            format!("{}:{}", one.file, one.line),
            excerpt(&one.path, 60),
            count.to_string(),
            one.expect.clone(),
        ]
    });
    (rows.collect(), firsts.len().saturating_sub(SHOWN))
}
