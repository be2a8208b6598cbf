//! Tool versions as tools state them, and ranges of them.

use semver::{Version, VersionReq};

/// The first word of `text` that reads as a version, preferring one with a dot.
pub fn find(text: &str) -> Option<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !".-_+".contains(c));
    let mut versions = words.filter_map(|word| {
        let version = word
            .trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '-')
            .trim_end_matches('.');
        let named_with_digit =
            version.len() < word.len() && !version.contains('.') && !word.starts_with('v');
        (version.starts_with(|c: char| c.is_ascii_digit()) && !named_with_digit).then_some(version)
    });
    versions
        .clone()
        .find(|version| version.contains('.'))
        .or_else(|| versions.next())
}

/// Reads `17.0.15`, `25-ea` (as 25) and `1.8.0_292` (as 8.0.292). A pre-release counts as its release.
pub fn parse(text: &str) -> Option<Version> {
    let numeric = text
        .split(|c: char| !c.is_ascii_digit() && c != '.' && c != '_')
        .next()?;
    let mut numbers: Vec<u64> = numeric
        .split(['.', '_'])
        .map_while(|part| part.parse().ok())
        .collect();
    if numeric.starts_with("1.") && numeric.contains('_') {
        numbers.remove(0);
    }
    let part = |index| numbers.get(index).copied().unwrap_or(0);
    Some(Version::new(*numbers.first()?, part(1), part(2)))
}

/// Alternatives joined by `||`, each of comparisons joined by commas or spaces. `3.10` means 3.10.x.
#[derive(Debug, Clone)]
pub struct Range {
    text: String,
    alternatives: Vec<VersionReq>,
}

#[derive(Debug, thiserror::Error)]
#[error("`{text}` is not a version range such as \">=17\" or \">=3.8, <4\": {cause}")]
pub struct BadRange {
    text: String,
    cause: semver::Error,
}

impl Range {
    pub fn parse(text: &str) -> Result<Self, BadRange> {
        let alternative = |text: &str| {
            let mut comparisons = Vec::new();
            let mut operator = String::new();
            for word in text.split([' ', ',']).filter(|word| !word.is_empty()) {
                if word.chars().all(|c| "<>=~^".contains(c)) {
                    operator += word;
                    continue;
                }
                let exact = operator.is_empty() && word.starts_with(|c: char| c.is_ascii_digit());
                comparisons.push(format!(
                    "{}{}{word}",
                    if exact { "=" } else { "" },
                    std::mem::take(&mut operator)
                ));
            }
            VersionReq::parse(&(comparisons.join(", ") + &operator))
        };
        match text.split("||").map(alternative).collect() {
            Ok(alternatives) => Ok(Self {
                text: text.to_owned(),
                alternatives,
            }),
            Err(cause) => Err(BadRange {
                text: text.to_owned(),
                cause,
            }),
        }
    }

    /// Whether it refuses the versions of a far future, as `17` does and `>=17` does not.
    pub fn has_top(&self) -> bool {
        !self.admits("999999")
    }

    pub fn admits(&self, version: &str) -> bool {
        parse(version).is_some_and(|version| {
            self.alternatives
                .iter()
                .any(|range| range.matches(&version))
        })
    }
}

impl std::fmt::Display for Range {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}
