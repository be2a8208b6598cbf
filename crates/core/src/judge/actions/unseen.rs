//! Objects to a step whose checks hold, but had nothing to look at.

use super::compare::Mismatch;
use super::judging::Seen;
use super::listings;
use crate::judge::domains::Domains;
use crate::judge::failure::{Cause, Failure};
use crate::suite::actions::Action;
use crate::suite::actions::files::looks_like_a_pattern;
use crate::suite::plan::Check;
use crate::suite::template::Template;
use serde_json::Value;

/// The keys of requests that say what to wait for or to look at, beside a file's path.
const SOUGHT: [&str; 6] = [
    "match",
    "outputs",
    "interrupt.log",
    "interrupt.file",
    "spec.ready.log",
    "spec.ready.file",
];

#[derive(Debug, thiserror::Error)]
enum Unseen {
    #[error("the path is empty, or the part of it that comes from a result is")]
    Path,
    #[error("what `{0}` takes from a result is empty")]
    Sought(&'static str),
    #[error("`calls` is empty, so nothing was asked")]
    Calls,
    #[error("{0:?} is taken letter by letter, so finding no file of that name shows nothing")]
    Wildcard(String),
    #[error("none of the listings that it compares has a file")]
    Listings,
}

impl Cause for Unseen {
    fn code(&self) -> &str {
        "saw-nothing"
    }

    fn detail(&self) -> Option<String> {
        let help = match self {
            Self::Path | Self::Sought(_) => return None,
            Self::Calls => "if there may be none, give the scenario a `when`",
            Self::Wildcard(_) => {
                "to look for a pattern, use `tree` and `assert: \"!result.files.exists(name, name.matches(REGEX))\"`"
            }
            Self::Listings => "if the folder must be empty, say `assert: size(result.files) == 0`",
        };
        Some(help.to_owned())
    }

    fn facts(&self) -> Vec<&str> {
        match self {
            Self::Wildcard(path) => vec![path],
            _ => Vec::new(),
        }
    }
}

pub(super) fn check(seen: Seen<'_>, result: &Value, domains: &Domains) -> Result<(), Failure> {
    let takes_only_empty = |part: &Template| part.takes_only_empty(seen.scope, None);
    let lacks = |path: &str| {
        let mut keys = path.split('.');
        let first = keys.next().and_then(|key| seen.step.request.field(key));
        let planned =
            first.and_then(|first| keys.try_fold(first, |part, key| part.resolved().field(key)));
        planned.is_some_and(|part| takes_only_empty(&part) && !part.has_an_empty_branch())
    };
    let lacks_path =
        |key| part(seen, key).is_some_and(|(part, value)| value == "" || takes_only_empty(&part));
    let pattern = || {
        let (_, path) = part(seen, "path")?;
        let path = path.as_str()?;
        let is_a_name = domains.odd_names.contains(path);
        (looks_like_a_pattern(below_the_lane(seen, path)) && !is_a_name)
            .then(|| Unseen::Wildcard(path.to_owned()))
    };
    let unseen = match seen.step.action {
        Action::File | Action::Tree if lacks_path("path") => Some(Unseen::Path),
        Action::File if result["exists"] == false => pattern(),
        Action::Remove if seen.request["if_exists"] == true => pattern(),
        Action::Compare if lacks_path("expected") || lacks_path("actual") => Some(Unseen::Path),
        Action::Compare if result["files"] == 0 => {
            let checked = &seen.step.checked;
            // `check: false` is no word on what a later step makes of the result.
            let is_checked_later =
                seen.step.checks.is_empty() && (checked.whole || !checked.named.is_empty());
            let may_be_empty = !seen.step.has_defaults && !is_checked_later;
            let is_meant = checked.names("files") || may_be_empty || is_left_out(seen, "paths");
            return is_meant.then_some(()).ok_or_else(|| Mismatch::Empty.into());
        }
        Action::Log | Action::Receive | Action::Send | Action::Start | Action::Run
            if let Some(key) = SOUGHT.iter().find(|key| lacks(key)) =>
        {
            Some(Unseen::Sought(key.trim_start_matches("spec.")))
        }
        Action::Mcp if is_empty_list(&seen.request["calls"]) => {
            let is_own = |check: &Check| !matches!(check, Check::Default(_));
            // Such a step only gathers, and whatever reads its result answers for that.
            let checks_nothing = seen.request["allowErrors"] == true
                && seen.step.proves.is_empty()
                && !seen.step.checks.iter().any(is_own);
            (!checks_nothing && !is_left_out(seen, "calls")).then_some(Unseen::Calls)
        }
        Action::Tree | Action::Run | Action::Value => {
            listings::compares_only_empty_ones(seen, result).then_some(Unseen::Listings)
        }
        _ => None,
    };
    unseen.map_or(Ok(()), |unseen| Err(unseen.into()))
}

/// Notes a file whose real name looks like a pattern, since its absence does show something.
pub(super) fn remember(seen: Seen<'_>, domains: &mut Domains) {
    let key = match seen.step.action {
        Action::File if seen.reply["exists"] == true => "path",
        Action::Write | Action::Touch => "path",
        Action::Copy | Action::Move => "to",
        _ => return,
    };
    let path = seen.request.get(key).unwrap_or(seen.request).as_str();
    let odd = path.filter(|path| looks_like_a_pattern(below_the_lane(seen, path)));
    domains.odd_names.extend(odd.map(str::to_owned));
}

/// A key of the request, as it is planned and as it was filled in. A request may be its `path` alone.
fn part<'a>(seen: Seen<'a>, key: &str) -> Option<(Template, &'a Value)> {
    match seen.request.is_string() && key == "path" {
        true => Some((seen.step.request.clone(), seen.request)),
        false => {
            let value = seen.request.get(key)?;
            let planned = seen.step.request.resolved().field(key);
            Some((planned.unwrap_or_else(|| value.clone().into()), value))
        }
    }
}

/// The user did not spell the lane's own folders, whatever is in their names.
fn below_the_lane<'p>(seen: Seen<'_>, path: &'p str) -> &'p str {
    let context = &seen.scope.context;
    let suite = context.get("suite").and_then(|suite| suite.get("dir"));
    let folders = [context.get("work"), context.get("cwd"), suite];
    let rests = (folders.into_iter().flatten()).filter_map(|one| path.strip_prefix(one.as_str()?));
    rests.min_by_key(|rest| rest.len()).unwrap_or(path)
}

fn is_empty_list(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty)
}

/// Whether the suite itself chose no items under this key. A proof cannot be left out.
fn is_left_out(seen: Seen<'_>, key: &str) -> bool {
    let is_chosen =
        |(part, value): (Template, _)| is_empty_list(value) && part.has_an_empty_branch();
    seen.step.proves.is_empty() && part(seen, key).is_some_and(is_chosen)
}
