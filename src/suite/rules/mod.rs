//! Named rules that hold for a whole lane. A suite can waive one, or make one fatal.

pub mod mcp;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// Fails the lane, unless `waive` names it.
    Fatal,
    /// Is reported, and fails the lane if `fatal` names it.
    Warning,
    /// Is not applied, unless `fatal` names it.
    Off,
}

#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    pub level: Level,
}

pub const PROCESS_LEAK: &str = "process-leak";
pub const SERVICE_EXIT: &str = "service-exit";
/// Lost traffic could pass for silence, so this is in no list that a suite can waive from.
pub const WIRE_OVERFLOW: &str = "wire-overflow";
/// What cannot be journaled cannot be judged, so this cannot be waived either.
pub const TOO_DEEP: &str = "too-deep";

static CORE: &[Rule] = &[
    Rule {
        name: PROCESS_LEAK,
        level: Level::Fatal,
    },
    Rule {
        name: SERVICE_EXIT,
        level: Level::Fatal,
    },
];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    CORE.iter().chain(mcp::RULES)
}

/// An unknown rule is fatal: a finding is never dropped for want of a name.
pub fn level(name: &str) -> Level {
    let known = all().find(|rule| rule.name == name);
    known.map_or(Level::Fatal, |rule| rule.level)
}
