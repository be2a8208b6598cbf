//! Dates and times in a file. One is masked whole, whichever of its digits were seen to vary.

use super::Pair;
use regex::bytes::Regex;
use std::ops::Range;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// No stamp is longer.
const REACH: usize = 64;
const DAY: u64 = 24 * 60 * 60;
/// The start of the year 9999, after which a time has no spelling.
const LATEST: u64 = 253_370_764_800;

static STAMP: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let weekday = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? +";
    let month = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?";
    let (year, day) = (r"(?:19|20)\d\d", r"\d\d?(?:st|nd|rd|th)?");
    let date = [
        format!(r"{year}[-/._]\d\d?[-/._]\d\d?"),
        format!(r"\d\d?[-/.]\d\d?[-/.]{year}"),
        format!(r"{day}[ -]{month},?[ -]{year}"),
        format!(r"{month} +{year}"),
        format!(r"{month} +{day}(?:,? +{year})?"),
        format!(r"{year}[01]\d[0-3]\d"),
        r"\d\d/\d\d/\d\d".to_owned(),
    ];
    let date = format!("(?:{weekday})?(?:{})", date.join("|"));
    let zone = r"(?: ?[AP]M)?(?:Z| ?(?:UTC|GMT|[A-Z]{1,3}T\b))?(?: ?[-+]\d\d:?\d\d)?";
    let time = format!(r"\d\d?:\d\d(?::\d\d(?:[.,]\d{{1,9}})?)?{zone}");
    let packed_time = r"[-T_.]?[0-2]\d[-._]?[0-5]\d(?:[-._]?[0-5]\d)?Z?";
    let gap = "(?:,? +(?:at |on )?|[-T_])";
    Regex::new(&format!(
        "(?-u){date}(?:{gap}{time}(?: {year})?|{packed_time})?|{time}(?:{gap}{date})?"
    ))
    .ok()
});

/// The stamp that each file has at its offset. Neither starts more than `back` bytes before it.
pub fn around(files: Pair, offsets: [usize; 2], back: usize) -> Option<[Range<usize>; 2]> {
    let find = |side: usize| {
        let (bytes, at) = (files[side], offsets[side]);
        let from = at - back.min(REACH);
        let found = STAMP
            .as_ref()?
            .find_iter(&bytes[from..bytes.len().min(at + REACH)]);
        let mut places = found.map(|stamp| from + stamp.start()..from + stamp.end());
        let place = places
            .find(|place| place.end >= at)
            .filter(|place| place.start <= at)?;
        let neighbours = [bytes[..place.start].last(), bytes.get(place.end)];
        (!neighbours.into_iter().flatten().any(u8::is_ascii_digit)).then_some(place)
    };
    let (first, second) = (find(0)?, find(1)?);
    let starts_together = offsets[0] - first.start == offsets[1] - second.start;
    (starts_together && files[0][first.clone()] != files[1][second.clone()])
        .then_some([first, second])
}

/// Whether a stamp has the form of C's `__DATE__`, as in `Jan  2 2027`.
pub fn is_c_date(stamp: &[u8]) -> bool {
    matches!(stamp, [b'A'..=b'Z', _, _, b' ', _, _, b' ', _, _, _, _])
}

/// `2027-01-02T03:04:05Z`, for seconds since 1970.
pub fn spell(seconds: u64) -> String {
    let time = UNIX_EPOCH + Duration::from_secs(seconds.min(LATEST));
    humantime::format_rfc3339_seconds(time).to_string()
}

/// When the files and their samples were written, in seconds since 1970.
pub struct BuildTimes(Vec<u64>);

impl BuildTimes {
    pub fn new(times: impl IntoIterator<Item = SystemTime>) -> Self {
        let since_1970 = times
            .into_iter()
            .filter_map(|time| time.duration_since(UNIX_EPOCH).ok());
        Self(since_1970.map(|time| time.as_secs().min(LATEST)).collect())
    }

    /// With the day before and after, since a stamp may be in any time zone.
    fn days(&self) -> impl Iterator<Item = String> {
        let around = |time: &u64| [time.saturating_sub(DAY), *time, time + DAY];
        self.0
            .iter()
            .flat_map(around)
            .map(|time| spell(time)[..10].to_owned())
    }

    pub fn is_on_their_day(&self, spelt: &str) -> bool {
        self.days().any(|day| spelt.starts_with(&day))
    }

    /// Whether a stamp reads as the time of one of the builds. Samples that are seconds apart cannot
    /// show that a day or a minute varies. They do show it for a stamp with seconds, which is
    /// therefore refused if there are samples: it may be the time of a commit.
    pub fn explain(&self, stamp: &[u8], has_samples: bool) -> bool {
        let stamp = String::from_utf8_lossy(stamp);
        let clock = stamp.split_once(':').map(|(_, rest)| rest);
        if has_samples && clock.is_some_and(|rest| rest.get(2..3) == Some(":")) {
            return false;
        }
        let numbers = Vec::from_iter(
            stamp
                .split(|letter: char| !letter.is_ascii_digit())
                .filter(|it| !it.is_empty()),
        );
        let has = |number: &str| {
            (numbers.iter()).any(|it| it.trim_start_matches('0') == number.trim_start_matches('0'))
        };
        let is_named = |day: String| {
            has(&day[8..]) && (has(&day[..4]) || has(&day[2..4]))
                || stamp.starts_with(&day.replace('-', ""))
        };
        let minute = clock.and_then(|rest| rest.get(..2)?.parse::<u64>().ok());
        match minute {
            // Time zones are whole or half hours apart.
            Some(minute)
                if !self
                    .0
                    .iter()
                    .any(|time| (time / 60 + 120 - minute) % 30 <= 2) =>
            {
                false
            }
            Some(_) if numbers.len() <= 3 => true,
            _ => self.days().any(is_named),
        }
    }
}
