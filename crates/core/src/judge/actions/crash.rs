//! A command's crash fails its step, even if the step expects a failure or would try again.

use super::judging::Seen;
use crate::journal::{Anomaly, ending, excerpt};
use crate::suite::rules::COMMAND_CRASH;
use serde_json::Value;

/// What a command with this status died of. A shell passes on its child's signal in the same way.
fn cause(status: i32, os: &str) -> Option<&'static str> {
    let is_windows = matches!(os, "windows" | "wine");
    Some(match (status.cast_unsigned(), os) {
        (132, _) => "SIGILL",
        (135, "linux") | (138, "macos") => "SIGBUS",
        (136, _) => "SIGFPE",
        (139, _) => "SIGSEGV",
        _ if !is_windows => return None,
        (0xC000_0005, _) => "an access violation",
        (0xC000_0006, _) => "an in-page error",
        (0xC000_001D, _) => "an illegal instruction",
        (0xC000_0094, _) => "a division by zero",
        (0xC000_00FD, _) => "a stack overflow",
        _ => return None,
    })
}

/// Whether a check takes this status and none of the harmless ones on either side. That is true of
/// `exit: 139` and `exit in [0, item.status]`, and not of `exit != 0` or `exit > 128`.
fn is_named(seen: Seen<'_>, result: &Value, status: i32) -> bool {
    let around = match status {
        0.. => [131, 140],
        _ => [0xC000_0000, 0xC000_0100].map(u32::cast_signed),
    };
    let others = around.map(|status| {
        let mut other = result.clone();
        other["exit"] = status.into();
        other
    });
    seen.step.checks.chunks(1).any(|check| {
        let holds = |result| seen.checker(result).check(check).is_ok();
        holds(result) && !others.iter().any(holds)
    })
}

pub(super) fn unexpected(seen: Seen<'_>, result: &Value, os: &str) -> Option<Anomaly> {
    let status = i32::try_from(result["exit"].as_i64()?).ok()?;
    let cause = cause(status, os)?;
    if is_named(seen, result, status) {
        return None;
    }
    let said = ending(result["stderr"].as_str().unwrap_or_default().trim()).into_iter();
    let said = String::from_iter(said.map(|line| format!("\n  {}", excerpt(line, 600))));
    let detail = format!(
        "the command died of {cause}; if that is right, give the step `expect: {{ exit: {status} }}`{said}"
    );
    Some(Anomaly::new(COMMAND_CRASH, detail).at("run"))
}

#[cfg(test)]
mod tests {
    use super::cause;

    #[test]
    fn a_status_is_read_by_the_system_that_gave_it() {
        let crashes = |status| ["linux", "macos", "windows"].map(|os| cause(status, os).is_some());
        assert_eq!(crashes(135), [true, false, false]);
        assert_eq!(crashes(138), [false, true, false]);
        assert_eq!(crashes(-1_073_741_819), [false, false, true]);
        // Ctrl-C on Windows, and a status that is unknown.
        assert_eq!([-1_073_741_510, -1].map(crashes), [[false; 3]; 2]);
    }
}
