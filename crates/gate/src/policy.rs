//! A release policy: which lanes must have been observed, and on what terms they count.

use crate::bundle::lane::Facts;
use crate::bundle::score::Least;
use crate::bundle::signers::Signers;
use crate::journal::{Edition, Paths};
use crate::suite::values::Text;
use crate::suite::version::{BadRange, Range};
use crate::suite::{Error, shape};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, SystemTime};
use wildmatch::WildMatch;

/// How far ahead of ours another machine's clock may be.
const CLOCK_SKEW: Duration = Duration::from_secs(3600);

/// A Proofmark release policy.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    /// For editors; ignored.
    #[serde(rename = "$schema")]
    pub schema: Option<String>,
    /// The version of this format: 1.
    pub format: Option<u32>,
    /// Each entry asks for every combination of its lanes, systems, architectures and tool versions.
    pub require: Vec<PolicyEntry>,
    /// Older evidence is stale, as in `30d`. In a range it holds for the newest commit alone.
    #[schemars(with = "Option<Text>")]
    #[serde(default, deserialize_with = "given")]
    pub max_age: Option<Age>,
    /// Evidence that an older edition judged is refused.
    #[serde(default, deserialize_with = "given")]
    pub min_edition: Option<Edition>,
    /// Whether evidence that was made outside a git repository counts.
    #[serde(default)]
    pub without_commit: bool,
    /// An allowed-signers file, relative to this one. All evidence must be signed by a key in it.
    #[serde(default, deserialize_with = "given")]
    pub signers: Option<Text>,
    /// Whether runs of another commit count if it has the very same tree, as a squashed one has.
    #[serde(default)]
    pub same_tree: bool,
    /// Who may excuse a flaky lane; by default nobody.
    #[serde(default, deserialize_with = "given")]
    pub exceptions: Option<Exceptions>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exceptions {
    /// An allowed-signers file, relative to this one. An exception must be signed by a key in it.
    pub signers: Text,
    /// The lanes that may be excused, as globs of `SUITE/LANE`; by default all.
    #[serde(default, deserialize_with = "given")]
    pub lanes: Option<Several<Text>>,
}

/// A policy's `exceptions`, with its file read.
pub struct Excusers {
    pub signers: Signers,
    lanes: Option<Vec<WildMatch>>,
}

impl Excusers {
    pub fn covers(&self, facts: &Facts) -> bool {
        let title = format!("{}/{}", facts.begin.suite.name, facts.planned.lane);
        (self.lanes.as_ref()).is_none_or(|globs| globs.iter().any(|glob| glob.matches(&title)))
    }
}

/// A policy, and the files that it names.
pub struct LoadedPolicy {
    pub policy: Policy,
    pub signers: Option<Signers>,
    pub excusers: Option<Excusers>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyEntry {
    /// The suite's name.
    pub suite: Text,
    /// The digests that the suite may have. Vars must then have their defaults, unless named here.
    #[serde(default, deserialize_with = "given")]
    pub sha256: Option<Several<Text>>,
    /// Names or globs; by default every lane of the suite's matrix.
    #[serde(default, deserialize_with = "given")]
    pub lanes: Option<Several<Text>>,
    /// By default any one will do.
    #[serde(default, deserialize_with = "given")]
    pub os: Option<Several<Os>>,
    /// `x86_64`, `aarch64` and so on; by default any one will do.
    #[serde(default, deserialize_with = "given")]
    pub arch: Option<Several<Text>>,
    /// The kinds of path; by default those that the suite names, or else any one.
    #[serde(default, deserialize_with = "given")]
    pub paths: Option<Several<Paths>>,
    /// A version range for each tool, or a list of ranges that must each be observed.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Several<Text>>")]
    pub tools: BTreeMap<String, Several<ToolRanges>>,
    /// Values that vars must have.
    #[serde(default)]
    pub vars: BTreeMap<String, Value>,
    /// The vars that may have any value. All others must then have their defaults, unless in `vars`.
    #[serde(default, deserialize_with = "given")]
    pub free_vars: Option<Vec<Text>>,
    /// `true` for all of the lane's witnesses, at least one; or the names that must be among them.
    #[serde(default, deserialize_with = "given")]
    pub witnesses: Option<Witnesses>,
    /// Scenarios that must have passed, so that none was left out by its `if` or `when`.
    #[serde(default, deserialize_with = "given")]
    pub scenarios: Option<Several<Text>>,
    /// The rules and scenarios that the suite may waive; by default none.
    #[serde(default)]
    pub waivers: Vec<Text>,
    /// The least score of `proofmark strength`, as in `80%`.
    #[schemars(with = "Option<Text>")]
    #[serde(default, deserialize_with = "given")]
    pub strength: Option<Least>,
    /// Whether a lane that ran on the reference subject counts.
    #[serde(default)]
    pub reference: bool,
    /// How many verdicts may rest on data that redaction removed; by default none.
    #[serde(default)]
    pub unverifiable: u64,
}

/// Refuses an empty value, as an unset variable in a template leaves, so that it cannot switch a check
/// off.
fn given<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    let value = Option::deserialize(deserializer)?;
    value
        .map(Some)
        .ok_or_else(|| serde::de::Error::custom("the key has no value; give it one or remove it"))
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Os {
    Linux,
    Macos,
    Windows,
    Wine,
}

impl Os {
    pub fn name(self) -> &'static str {
        match self {
            Self::Linux => "linux",
            Self::Macos => "macos",
            Self::Windows => "windows",
            Self::Wine => "wine",
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Witnesses {
    All(bool),
    Named(Vec<Text>),
}

/// One value or a list of them. An empty list would ask for nothing, so it is an error.
#[derive(Debug, JsonSchema)]
#[schemars(untagged, inline)]
pub enum Several<T> {
    One(T),
    More(Vec<T>),
}

impl<T> Several<T> {
    pub fn all(&self) -> &[T] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::More(more) => more,
        }
    }
}

impl<'de, T: serde::de::DeserializeOwned> Deserialize<'de> for Several<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let several = match Value::deserialize(deserializer)? {
            Value::Array(items) if items.is_empty() => {
                Err(serde::de::Error::custom("an empty list asks for nothing"))
            }
            items @ Value::Array(_) => Vec::deserialize(items).map(Self::More),
            one => T::deserialize(one).map(Self::One),
        };
        several.map_err(serde::de::Error::custom)
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Text")]
pub struct ToolRanges(pub Range);

impl TryFrom<Text> for ToolRanges {
    type Error = BadRange;

    fn try_from(text: Text) -> Result<Self, BadRange> {
        Range::parse(&text).map(Self)
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "Text")]
pub struct Age(Duration);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not an age: write it with a unit, like `12h` or `30d`")]
pub struct BadMaxAge(Text);

impl TryFrom<Text> for Age {
    type Error = BadMaxAge;

    fn try_from(text: Text) -> Result<Self, BadMaxAge> {
        humantime::parse_duration(&text)
            .map(Self)
            .map_err(|_| BadMaxAge(text))
    }
}

impl Policy {
    pub fn load(path: &Path) -> Result<LoadedPolicy, Error> {
        #[derive(Deserialize, JsonSchema)]
        struct Versioned {
            format: Option<u32>,
        }
        let invalid =
            |message: String| Err(Error::new(format!("{}: {message}", path.display()), None));
        if let Versioned {
            format: Some(format @ (0 | 2..)),
        } = shape::load(path)?
        {
            return invalid(format!(
                "it has format {format}, and this Proofmark reads format 1"
            ));
        }
        let policy: Self = shape::load(path)?;
        if policy.require.is_empty() {
            return invalid("`require` is empty, so the policy asks for nothing".to_owned());
        }
        if let Some(edition) = policy
            .min_edition
            .filter(|edition| *edition > Edition::TODAY)
        {
            return invalid(format!(
                "`min_edition` is {edition}, and this Proofmark judges editions up to {}: use a newer Proofmark",
                Edition::TODAY
            ));
        }
        let is_digest =
            |text: &&Text| text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let mut digests = policy
            .require
            .iter()
            .flat_map(|rule| &rule.sha256)
            .flat_map(Several::all);
        if let Some(digest) = digests.find(|text| !is_digest(text)) {
            return invalid(format!(
                "`{digest}` is not a SHA-256, which has 64 hexadecimal digits"
            ));
        }
        let signers = |file: &Text| Signers::load(&path.with_file_name(&**file));
        let excusers = |allowed: &Exceptions| {
            let globs = |lanes: &Several<Text>| {
                lanes
                    .all()
                    .iter()
                    .map(|glob| WildMatch::new(glob))
                    .collect()
            };
            signers(&allowed.signers).map(|signers| Excusers {
                signers,
                lanes: allowed.lanes.as_ref().map(globs),
            })
        };
        Ok(LoadedPolicy {
            signers: policy.signers.as_ref().map(signers).transpose()?,
            excusers: policy.exceptions.as_ref().map(excusers).transpose()?,
            policy,
        })
    }

    /// Lanes without a commit count only if the policy says so, since their sources are unknown.
    pub fn lacks_commit(&self, facts: &Facts) -> Option<String> {
        (facts.begin.commit.is_none() && !self.without_commit).then(|| {
            "it ran outside a git repository, and the policy has no `without_commit: true`"
                .to_owned()
        })
    }

    /// Why a lane's age rules it out.
    pub fn too_old(&self, facts: &Facts, now: SystemTime) -> Option<String> {
        let (Age(limit), started) = (self.max_age.as_ref()?, &facts.begin.started);
        match humantime::parse_rfc3339(started).map(|started| now.duration_since(started)) {
            Ok(Ok(age)) if age <= *limit => None,
            Ok(Err(ahead)) if ahead.duration() <= CLOCK_SKEW => None,
            Ok(Ok(_)) => Some(format!(
                "it ran at {started}, more than {} ago",
                humantime::format_duration(*limit)
            )),
            _ => Some(format!(
                "it says that it ran at {started}, which is not in the past"
            )),
        }
    }
}
