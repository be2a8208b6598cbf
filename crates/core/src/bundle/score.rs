//! How many changed replies a suite caught, and how many it must.

use crate::suite::values::Text;
use serde::{Deserialize, Serialize};

/// A share from 0 to 1. It is written as `80`, `80%` or `0.8`.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "Text")]
pub struct Least(pub f64);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a score: write it like 80% or 0.8")]
pub struct BadScore(String);

impl std::str::FromStr for Least {
    type Err = BadScore;

    fn from_str(text: &str) -> Result<Self, BadScore> {
        let share = match text.trim_end_matches('%').trim().parse::<f64>() {
            Ok(number) if number <= 1.0 && !text.ends_with('%') => number,
            number => number.unwrap_or(f64::NAN) / 100.0,
        };
        ((0.0..=1.0).contains(&share).then_some(Self(share)))
            .ok_or_else(|| BadScore(text.to_owned()))
    }
}

impl TryFrom<Text> for Least {
    type Error = BadScore;

    fn try_from(text: Text) -> Result<Self, BadScore> {
        text.parse()
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Score {
    pub mutants: usize,
    pub caught: usize,
    /// From 0 to 1; none if there was nothing to change.
    pub score: Option<f64>,
}

impl Score {
    pub fn add(&mut self, mutants: usize, caught: usize) {
        (self.mutants, self.caught) = (self.mutants + mutants, self.caught + caught);
        self.score = (self.mutants > 0).then(|| self.caught as f64 / self.mutants as f64);
    }

    /// Why the score is too low. A suite with no reply to change has no score, and meets no minimum.
    pub fn shortfall(self, Least(least): Least) -> Option<String> {
        let said = || {
            format!(
                "its strength is {self}, and {}% is asked for",
                (least * 1000.0).round() / 10.0
            )
        };
        self.score.is_none_or(|score| score < least).then(said)
    }
}

impl std::fmt::Display for Score {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // Rounded down, so that only a suite which catches all has 100.
        match (self.caught * 100).checked_div(self.mutants) {
            Some(percent) => write!(f, "{percent}% ({} of {})", self.caught, self.mutants),
            None => f.write_str("unknown, since no reply could be changed"),
        }
    }
}
