//! Whether a trial's two builds disagree, and the words for that.

use crate::journal::builds::BuildTrial;
use crate::journal::excerpt;
use crate::judge::failure::Cause;

/// How many stale outputs are named.
const NAMED: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mismatch {
    Succeeds,
    Fails,
    /// It failed, and then succeeded with nothing changed.
    Forgets,
    Outputs,
    Probe,
}

impl Mismatch {
    /// `has_stale` says whether an output differs in a way that counts.
    pub fn of(trial: &BuildTrial, has_stale: bool) -> Option<Self> {
        let (tested, clean) = (&trial.tested, trial.clean.as_ref()?);
        match (tested.succeeded, clean.succeeded) {
            (true, false) => Some(Self::Succeeds),
            (false, true) => Some(Self::Fails),
            (false, false) => trial.repeated.as_ref()?.succeeded.then_some(Self::Forgets),
            (true, true) if has_stale => Some(Self::Outputs),
            (true, true) => (tested.probe != clean.probe).then_some(Self::Probe),
        }
    }

    pub fn summary(self, trial: &BuildTrial, stale: &[&str]) -> String {
        let what = match self {
            Self::Succeeds => "succeeds, but a clean build fails".to_owned(),
            Self::Fails => "fails, but a clean build succeeds".to_owned(),
            Self::Forgets => "fails, and leaves what the next build takes for finished work".into(),
            Self::Outputs if trial.changes.is_empty() && !trial.rewritten.is_empty() => {
                format!("writes {} again", some_of(stale))
            }
            Self::Outputs => format!("gets {} wrong", some_of(stale)),
            Self::Probe => "makes the probe print something else than a clean build does".into(),
        };
        format!("{} {what}", trial.label)
    }

    /// What was seen of these stale outputs.
    pub fn details(self, trial: &BuildTrial, stale: &[&str]) -> String {
        let clean = trial.clean.clone().unwrap_or_default();
        match self {
            Self::Succeeds => clean.said,
            Self::Fails | Self::Forgets => trial.tested.said.clone(),
            Self::Probe => {
                let [expected, actual] = [&clean.probe, &trial.tested.probe]
                    .map(|said| excerpt(said.as_deref().unwrap_or_default(), 300));
                format!("expected: {expected:?}\nactual:   {actual:?}")
            }
            Self::Outputs => {
                let describe = |file: &&str| {
                    let mut known = trial.differences.iter();
                    let start = format!("{file} ");
                    let found = known.find(|words| words.starts_with(&start)).cloned();
                    found.unwrap_or_else(|| format!("{file} is not as after a clean build"))
                };
                Vec::from_iter(stale.iter().take(NAMED).map(describe)).join("\n")
            }
        }
    }
}

/// As in `a.o, b.o, c.o and 24 more`.
pub(super) fn some_of(files: &[&str]) -> String {
    let named = files[..files.len().min(NAMED)].join(", ");
    match files.len().saturating_sub(NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// The command lines of both builds, with only these of the trial's changes.
pub(super) fn reproduction(trial: &BuildTrial, changes: &[&str], mismatch: Mismatch) -> String {
    let commands = changes.iter().filter_map(|it| trial.changes.get(*it));
    let commands = Vec::from_iter(commands.map(String::as_str)).join("; ");
    let mut tested = trial.tested_line.join(&commands);
    if mismatch == Mismatch::Forgets {
        tested += trial.tested_line.last().map_or("", String::as_str);
    }
    let clean = trial.clean_line.join(&commands);
    format!(
        "  # each in a fresh copy of the project, at the same path\n  incremental: {tested}\n  clean:       {clean}"
    )
}

/// A build that does not give what a clean one does.
#[derive(Debug, thiserror::Error)]
#[error("{summary}")]
pub(super) struct StaleBuild {
    pub summary: String,
    pub detail: Option<String>,
}

impl Cause for StaleBuild {
    fn code(&self) -> &str {
        "stale-build"
    }

    fn detail(&self) -> Option<String> {
        self.detail.clone()
    }
}
