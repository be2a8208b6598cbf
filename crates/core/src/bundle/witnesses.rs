//! Whether a stored witness was caught, whatever has been reworded since it ran.

use super::folder::{self, Folder};
use super::lane::Facts;
use crate::editions;
use crate::evidence::{self, EVALUATION, Evaluation, WITNESSES};
use crate::judge::{self, Failure, Missed, Verdict};
use crate::suite::plan::Witness;

/// How much of a long fact any wording shows.
const QUOTED: usize = 40;

/// As [`judge::catches`], but `because` may also quote the failure as its own release worded it.
pub(super) fn caught<'a>(
    folder: &Folder,
    witness: &'a Witness,
    lane: &Facts,
    verdict: &'a Verdict,
) -> Result<&'a Failure, Missed<'a>> {
    let missed = match judge::catches(witness, &lane.subject, verdict) {
        Ok(failure) => return Ok(failure),
        Err(missed) => missed,
    };
    let Missed::OtherCause {
        because, failure, ..
    } = missed
    else {
        return Err(missed);
    };
    let matches = |mut words: String| {
        if editions::two::matched_unstored_words(failure, lane) {
            words += because;
        }
        judge::is_because(because, failure, &words, verdict.plan.rules)
    };
    match stored_words(folder, witness, failure).is_some_and(matches) {
        true => Ok(failure),
        false => Err(missed),
    }
}

/// The words that the witness's evaluation has for this failure. They count only if they quote the
/// same names and values as today's do, so that they cannot vouch for another failure.
fn stored_words(folder: &Folder, witness: &Witness, failure: &Failure) -> Option<String> {
    let name = format!("{WITNESSES}/{}/{EVALUATION}", witness.name);
    let stored: Evaluation = folder::parse(&name, &folder.bytes(&name).ok()?).ok()?;
    let is_it = |stored: &&evidence::Failure| stored.scenario == failure.scenario;
    let stored = stored.failures.iter().find(is_it)?;
    let words = format!(
        "{}\n{}",
        stored.step.as_deref().unwrap_or(""),
        stored.text()
    );
    let (today, facts) = (failure.text(), failure.cause.facts());
    let starts = facts
        .iter()
        .map(|fact| &fact[..fact.floor_char_boundary(QUOTED)]);
    let mut quoted = starts.filter(|start| today.contains(start));
    quoted.all(|start| words.contains(start)).then_some(words)
}
