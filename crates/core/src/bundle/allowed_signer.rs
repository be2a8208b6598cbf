//! One line of an allowed-signers file, read as `ssh-keygen -Y verify` reads it.

use super::sign::NAMESPACE;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};
use ssh_key::PublicKey;
use ssh_key::public::KeyData;
use std::collections::HashSet;
use wildmatch::WildMatch;

/// A line that is of no use for any key.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadSignerLine {
    #[error("the signer's name must come before the key")]
    NoName,
    #[error("this line has no SSH public key")]
    NoKey,
    #[error("unknown option `{0}`")]
    Option(String),
    #[error("`{0}` is not a time such as 20270131 or 202701311200Z")]
    Time(String),
}

/// Why a line does not let its key sign evidence. Another line still may.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Barred {
    #[error("no name matches its principals")]
    NoPrincipal,
    #[error("it is a certificate authority, and evidence is not signed with certificates")]
    Authority,
    #[error("its namespaces leave out `{NAMESPACE}`")]
    Namespace,
    #[error("it is not valid yet")]
    Early,
    #[error("it has expired")]
    Expired,
    #[error("`{0}` needs its value in double quotes, or ssh-keygen refuses the line")]
    Unquoted(String),
    #[error("`{0}` is given twice, so ssh-keygen refuses the line")]
    Repeated(String),
    #[error("{0}, so ssh-keygen refuses the line")]
    Malformed(&'static str),
}

/// Splits at separators that are not between double quotes. Those may hold `\"`.
fn split(text: &str, is_separator: fn(char) -> bool) -> Vec<&str> {
    let (mut is_quoted, mut last) = (false, ' ');
    let splits = move |c| {
        is_quoted ^= c == '"' && last != '\\';
        last = c;
        !is_quoted && is_separator(c)
    };
    text.split(splits).filter(|part| !part.is_empty()).collect()
}

/// The line's key, with its principals if it may sign evidence at `now`.
pub fn read(
    line: &str,
    now: Timestamp,
    zone: &TimeZone,
) -> Result<(KeyData, Result<String, Barred>), BadSignerLine> {
    let words = split(line, char::is_whitespace);
    let key_at = |index: usize| {
        let key = PublicKey::from_openssh(&words.get(index..index + 2)?.join(" ")).ok()?;
        Some(key.key_data().clone())
    };
    let (key, options) = match (key_at(1), key_at(2)) {
        (Some(key), _) => (key, ""),
        (None, Some(key)) => (key, words[1]),
        _ if key_at(0).is_some() => return Err(BadSignerLine::NoName),
        _ => return Err(BadSignerLine::NoKey),
    };
    let principals = words[0].replace('"', "");
    let mut bars = Vec::from_iter(
        options
            .ends_with(',')
            .then_some(Barred::Malformed("its options end in a comma")),
    );
    if words[0].contains('"') && (words[0].matches('"').count() != 2 || !words[0].ends_with('"')) {
        bars.push(Barred::Malformed(
            "its principals go on after their closing quote",
        ));
    }
    let mut given = HashSet::new();
    for option in split(options, |c| c == ',') {
        let (name, quoted) = option.split_once('=').unwrap_or((option, ""));
        let (known_as, value) = (name.to_lowercase(), quoted.trim_matches('"'));
        let bar = match known_as.as_str() {
            "cert-authority" => Some(Barred::Authority),
            "namespaces" => (!matches(value, NAMESPACE)).then_some(Barred::Namespace),
            "valid-after" => readings(value, zone)?
                .iter()
                .any(|time| now < *time)
                .then_some(Barred::Early),
            "valid-before" => readings(value, zone)?
                .iter()
                .any(|time| now > *time)
                .then_some(Barred::Expired),
            _ => return Err(BadSignerLine::Option(name.to_owned())),
        };
        let inner = quoted
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        if known_as != "cert-authority"
            && inner.is_none_or(|inner| inner.replace("\\\"", "").contains('"'))
        {
            bars.push(Barred::Unquoted(name.to_owned()));
        }
        if known_as.starts_with("valid-")
            && readings(value, zone)?
                .iter()
                .any(|time| *time <= Timestamp::UNIX_EPOCH)
        {
            bars.push(Barred::Malformed("a time is not after the start of 1970"));
        }
        bars.extend((!given.insert(known_as)).then(|| Barred::Repeated(name.to_owned())));
        bars.extend(bar);
    }
    bars.extend((!admits_someone(&principals)).then_some(Barred::NoPrincipal));
    Ok((key, bars.into_iter().next().map_or(Ok(principals), Err)))
}

/// A list such as `ci-*,!ci-test`: some pattern must match, and none that starts with `!`.
fn matches(patterns: &str, name: &str) -> bool {
    let matches = |pattern: &str| WildMatch::new(pattern).matches(name);
    !patterns
        .split(',')
        .filter_map(|pattern| pattern.strip_prefix('!'))
        .any(matches)
        && patterns
            .split(',')
            .filter(|pattern| !pattern.starts_with('!'))
            .any(matches)
}

/// `ssh-keygen` is told the signer's name and we are not, so any name that the list allows will do. To
/// find one, each pattern's wildcards are filled with text that no other pattern has.
fn admits_someone(principals: &str) -> bool {
    let mut tries = principals.split(',').filter(|pattern| !pattern.is_empty());
    tries.any(|pattern| {
        matches(
            principals,
            &pattern.replace('?', "\0").replace('*', &"\0".repeat(64)),
        )
    })
}

/// Each moment that `YYYYMMDD[HHMM[SS]][Z]` can mean. Without `Z`, `ssh-keygen` reads local time,
/// and some of its releases leave out summer time. UTC stays one reading, so that no machine accepts
/// what a machine on UTC refuses.
fn readings(text: &str, zone: &TimeZone) -> Result<Vec<Timestamp>, BadSignerLine> {
    let upper = text.to_uppercase();
    let in_utc = upper.strip_suffix('Z').or(upper.strip_suffix("UTC"));
    let digits = in_utc.unwrap_or(&upper);
    let is_time =
        [8, 12, 14].contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
    let time = is_time.then(|| DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}")).ok());
    let time = time
        .flatten()
        .ok_or_else(|| BadSignerLine::Time(text.to_owned()))?;
    // The last day of the year 9999 is past the last timestamp.
    let at = |offset: Offset| offset.to_timestamp(time).unwrap_or(Timestamp::MAX);
    let mut readings = vec![at(Offset::UTC)];
    if in_utc.is_none() {
        let local = || zone.to_ambiguous_timestamp(time);
        readings.extend([local().earlier(), local().later()].into_iter().flatten());
        let quarters = (0..4).filter_map(|quarter| {
            at(Offset::UTC)
                .checked_sub(SignedDuration::from_hours(quarter * 91 * 24))
                .ok()
        });
        let standard = quarters
            .map(|moment| zone.to_offset_info(moment))
            .find(|info| !info.dst().is_dst());
        readings.extend(standard.map(|info| at(info.offset())));
    }
    Ok(readings)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const KEY: &str =
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f";

    fn read_in(zone: &str, line: &str) -> Result<Result<String, Barred>, BadSignerLine> {
        let now = "2027-06-15T00:00:00Z".parse().unwrap();
        read(line, now, &TimeZone::posix(zone).unwrap()).map(|(_, principals)| principals)
    }

    #[test]
    fn options_decide_whether_a_key_may_sign() {
        for (options, allowed) in [
            ("", true),
            (r#"namespaces="git,proof*""#, true),
            (r#"namespaces="git""#, false),
            (r#"namespaces="*,!proofmark""#, false),
            (
                r#"valid-after="20270101",valid-before="202706151200Z""#,
                true,
            ),
            (r#"valid-before="20270614235959""#, false),
            (r#"Valid-After="20270616""#, false),
            ("cert-authority", false),
        ] {
            let signer = read_in(
                "UTC0",
                &format!("\"release key\" {options} {KEY} it's a comment"),
            )
            .unwrap();
            assert_eq!(
                signer.ok().as_deref(),
                allowed.then_some("release key"),
                "{options}"
            );
        }
        for options in ["restrict", "valid-before=soon", "valid-before=20271301"] {
            assert!(
                read_in("UTC0", &format!("ci {options} {KEY}")).is_err(),
                "{options}"
            );
        }
    }

    #[test]
    fn a_time_without_z_must_hold_in_utc_and_locally() {
        let berlin = "CET-1CEST,M3.5.0,M10.5.0/3";
        for (zone, option, bar) in [
            (
                berlin,
                r#"valid-before="202706150130""#,
                Some(Barred::Expired),
            ),
            (berlin, r#"valid-before="202706150130Z""#, None),
            (berlin, r#"valid-before="202706150230""#, None),
            (berlin, r#"valid-after="202706150030""#, Some(Barred::Early)),
            (
                "EST5EDT,M3.2.0,M11.1.0",
                r#"valid-after="202706141930""#,
                Some(Barred::Early),
            ),
            (
                "EST5EDT,M3.2.0,M11.1.0",
                r#"valid-after="202706141830""#,
                None,
            ),
            (
                "EST5",
                r#"valid-before="202706142200""#,
                Some(Barred::Expired),
            ),
        ] {
            assert_eq!(
                read_in(zone, &format!("ci {option} {KEY}")).unwrap().err(),
                bar,
                "{zone} {option}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_line_without_a_key_is_an_error(line in r#"[a-zé0-9 ",=!-]{0,60}"#) {
            prop_assert!(read_in("UTC0", &line).is_err());
        }

        #[test]
        fn an_expired_key_stays_expired_whatever_surrounds_it(name in "[a-zé@*,]{1,9}", comment in r#"[a-z ",=]{0,20}"#) {
            let line = format!("{name} valid-before=\"20200101\" {KEY} {comment}");
            prop_assert_eq!(read_in("UTC0", &line), Ok(Err(Barred::Expired)));
        }
    }
}
