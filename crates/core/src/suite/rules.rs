//! The table of every rule that can change a verdict or a plan, with the edition that introduced it.
//!
//! Stored evidence is judged by the rows of its own edition, so a released row is never edited or
//! removed. To change a rule's kind, add a row of the same name under today's edition.

use crate::journal::Edition;
use crate::journal::numbers::Precision;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Fails the lane, unless `waive` names it.
    Fatal,
    /// Is reported, and fails the lane if `fatal` names it.
    Warning,
    /// Is not applied, unless `fatal` names it.
    OptIn,
    /// Part of judging, such as a default check or a correction. No suite can waive it.
    Fixed,
    /// Refuses a suite before anything starts.
    Lint,
    /// `check` remarks on it.
    Remark,
    /// Changes how a suite is planned or what is stored. A journal fits only the plan of its own
    /// edition, so this gives no advisory.
    Layout,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rule {
    pub name: &'static str,
    pub kind: Kind,
    pub since: Edition,
}

macro_rules! table {
    ($(since $since:literal {
        $($kind:ident { $($(#[$doc:meta])* $constant:ident = $name:literal,)* })*
    })*) => {
        $($($(
            $(#[$doc])*
            pub const $constant: Rule =
                Rule { name: $name, kind: Kind::$kind, since: Edition::number($since) };
        )*)*)*
        /// Oldest first.
        pub static TABLE: &[Rule] = &[$($($($constant,)*)*)*];
    };
}

table! {
    // docs/services.md and docs/mcp.md say what breaks each rule that a suite can name.
    since 1 {
        Fatal {
            PROCESS_LEAK = "process-leak",
            SERVICE_EXIT = "service-exit",
            STDOUT_NOISE = "stdout-noise",
            INVALID_UTF8 = "invalid-utf8",
            INVALID_MESSAGE = "invalid-message",
            OVERSIZED_MESSAGE = "oversized-message",
            FLOOD = "flood",
            UNKNOWN_ID = "unknown-id",
            REPEATED_ID = "repeated-id",
            RESULT_OR_ERROR = "result-or-error",
            SERVER_REQUEST = "server-request",
            REDIRECT = "redirect",
            CONTENT_TYPE = "content-type",
            REVISION_MISMATCH = "revision-mismatch",
            HANDSHAKE = "handshake",
            TOOL_LIST = "tool-list",
            DUPLICATE_TOOL = "duplicate-tool",
            ENDLESS_PAGES = "endless-pages",
            INVALID_SCHEMA = "invalid-schema",
            DANGLING_REF = "dangling-ref",
            REMOTE_REF = "remote-ref",
            HEADER_ANNOTATION = "header-annotation",
            RESULT_SHAPE = "result-shape",
            MISSING_STRUCTURED_CONTENT = "missing-structured-content",
            OUTPUT_SCHEMA = "output-schema",
            SDK_REJECTED = "sdk-rejected",
        }
        Warning {
            NOT_ACCEPTED = "not-accepted",
            SESSION_EXPIRED = "session-expired",
            UNLISTED_TOOL = "unlisted-tool",
            MISSPELT_NAME = "misspelt-name",
            ROOT_COMBINATOR = "root-combinator",
            BOOLEAN_SCHEMA = "boolean-schema",
            REF_PARAMETER = "ref-parameter",
            LONG_TOOL_NAME = "long-tool-name",
            ODD_TOOL_NAME = "odd-tool-name",
        }
        OptIn {
            ERROR_OUTPUT_SCHEMA = "error-output-schema",
            TEXT_MIRRORS_STRUCTURED = "text-mirrors-structured",
            SCHEMA_REJECTS_MISSING = "schema-rejects-missing",
            TOOL_COVERAGE = "tool-coverage",
            TOOL_SUCCESS = "tool-success",
        }
        Fixed {
            /// Lost traffic could pass for silence.
            WIRE_OVERFLOW = "wire-overflow",
            /// What cannot be journaled cannot be judged.
            TOO_DEEP = "too-deep",
            DEFAULT_EXIT = "default-exit",
            DEFAULT_STATUS = "default-status",
            DEFAULT_ERROR = "default-error",
            DEFAULT_IS_ERROR = "default-is-error",
            DEFAULT_ACCEPTED = "default-accepted",
            DEFAULT_PROBLEM = "default-problem",
        }
        Lint {
            NEEDS_A_CHECK = "needs-a-check",
            EMPTY_SCENARIO = "empty-scenario",
            UNPROVEN_CLAIM = "unproven-claim",
            CLIENT_PROOF = "client-proof",
            SILENCE_AND_CONTROL = "silence-and-control",
            UNCONTROLLED_SILENCE = "uncontrolled-silence",
        }
    }
    // CHANGELOG.md lists each row from here on.
    since 2 {
        Fatal {
            /// A build ran on another JDK, Maven or Gradle than the lane names.
            OTHER_TOOLCHAIN = "other-toolchain",
            BREAKING_CHANGE = "breaking-change",
            MESSAGE_SHAPE = "message-shape",
            META_KEY = "meta-key",
            UNDECLARED_CAPABILITY = "undeclared-capability",
            PROGRESS = "bad-progress",
            REQUEST_ID = "request-id",
            CANCELLATION = "bad-cancellation",
            RESULT_TYPE = "result-type",
            ERROR_CODE = "error-code",
            CACHING = "cache-hints",
            UNASKED_LOG = "unasked-log",
            INPUT_REQUIRED = "input-required",
            SUBSCRIPTION = "bad-subscription",
            HTTP_STATUS = "http-status",
            GET_STREAM = "get-stream",
            ACCEPTED_BODY = "accepted-body",
            SESSION_ID = "session-id",
            WRONG_STREAM = "wrong-stream",
            EVENT_ID = "event-id",
        }
        Fixed {
            /// `handshake`, `tool-list` and `result-shape` cover every field, and know of tasks.
            WHOLE_SHAPES = "whole-shapes",
            ECMASCRIPT_PATTERNS = "ecmascript-patterns",
            /// An expression with no value is neither false nor "no claim".
            NOT_EVALUATED = "not-evaluated",
            /// An error in the suite's own values catches no witness.
            WITNESS_OWN_ERROR = "witness-own-error",
            EXACT_NUMBERS = "exact-numbers",
            /// `isError` is read from the reply to any request, not only to a `tool` step.
            ANY_TOOL_RESULT = "any-tool-result",
            NO_SESSION = "no-session",
            /// `stop` is held to `service-exit`, as the lane's end is.
            STOP_EXIT = "stop-exit",
            GUESSED_ENCODING = "guessed-encoding",
            FOLDER_CONTENTS = "folder-contents",
            /// A `$matches` has no value if its pattern comes from a result, and is empty.
            EMPTY_PATTERN = "empty-pattern",
            /// A default check of a step that awaits no reply does not count as a check.
            UNANSWERED_DEFAULT = "unanswered-default",
        }
        Warning {
            /// A scenario that is waived as a known failure has passed.
            STALE_WAIVER = "stale-waiver",
            COMPATIBLE_CHANGE = "compatible-change",
            WORDING_CHANGE = "wording-change",
            UNNEGOTIATED = "unnegotiated",
            ODD_URI = "odd-uri",
            LONE_SURROGATE = "lone-surrogate",
            IGNORES_EOF = "ignores-eof",
            CLIENT_MESSAGE = "client-message",
            SDK_REFUSES = "sdk-refuses",
            PROVIDER_REFUSES = "provider-refuses",
            OPENAPI_SCHEMA = "openapi-schema",
            HEAVY_TOOL_LIST = "heavy-tool-list",
        }
        Lint {
            /// `silent` in `log` or `receive` needs `since`, `holds` and a control.
            AWAITED_SILENCE = "awaited-silence",
            UNKNOWN_FUNCTION = "unknown-function",
            PROOF_AFTER_CLAIM = "proof-after-claim",
        }
        Remark {
            EMPTY_EACH = "empty-each",
            /// A wait for output has no `since`, though an earlier step changed something.
            STALE_OUTPUT = "stale-output",
        }
        Layout {
            FAILURE_CODES = "failure-codes",
            /// An unquoted integer past 64 bits in a payload, an `expect` or JSON data is a number.
            LONG_INTEGERS = "long-integers",
            /// A step waits for the start of its service, if that is in another branch.
            SHARED_START = "shared-start",
            /// `item.name` is known before the run even if `item.path` is not.
            KNOWN_FIELDS = "known-fields",
            /// `steps.rows[2]` depends on that step alone, not on all of `rows`.
            PICKED_ITEMS = "picked-items",
            /// Of a long text, only as much JSON is parsed as some check reads.
            UNREAD_JSON = "unread-json",
            /// Once the evidence holds 16 MiB of results, it names further ones by their digests.
            RESULT_BUDGET = "result-budget",
            /// A result has `elapsed_ms` if the suite names that field.
            ELAPSED_TIME = "elapsed-time",
            PATH_KIND = "path-kind",
            EVERY_WARNING = "every-warning",
            /// A tool that a real client called counts as covered.
            CLIENT_COVERAGE = "client-coverage",
        }
    }
    since 3 {
        Fatal {
            /// A project that the lane had copied changed while it ran.
            PROJECT_CHANGED = "project-changed",
            /// A call gave a task's handle, and nothing followed that task to its end.
            UNRESOLVED_TASK = "unresolved-task",
            /// OAuth's metadata names a parent of the server's address.
            INEXACT_RESOURCE = "inexact-resource",
            /// The command of a `run` step crashed, and no check of the step names that status.
            COMMAND_CRASH = "command-crash",
        }
        Fixed {
            /// A check fails if the list, pattern, path or file that it looks at is empty or absent.
            SAW_NOTHING = "saw-nothing",
            /// A silence and its control have the same `match` once it is filled in.
            SAME_PATTERN = "same-pattern",
            /// A `silent` check in a scenario that is waived or only warns does not count for `coverage`.
            BINDING_COVERAGE = "binding-coverage",
            /// A scenario that may fail is excused only for failures that it can have caused.
            OWN_FAILURES = "own-failures",
            /// `service-exit` also covers a crash on a `stop` command or on termination.
            SHUTDOWN_CRASH = "shutdown-crash",
            /// A `because` that is a failure's code matches no words.
            BECAUSE_CODE = "because-code",
            /// `fatal`, `secrets` and `matrix` add to those of the suite in `extends`.
            EXTENDS_ADDS = "extends-adds",
            /// A snapshot is of the redacted result, as a text file can hold it.
            STORABLE_SNAPSHOT = "storable-snapshot",
            /// A verdict may rest on what was redacted in an earlier step, a var or the suite.
            REDACTED_EARLIER = "redacted-earlier",
            /// A tool gave a result for arguments that its schema forbids.
            ACCEPTS_INVALID = "accepts-invalid",
            /// An explorer's history covers too little.
            UNEXPLORED = "unexplored",
            /// A build does not give what a clean build of the same sources gives.
            STALE_BUILD = "stale-build",
            /// An integer past 64 bits in `expect` does not match a text, as no other number does.
            NUMBER_NOT_TEXT = "number-not-text",
        }
        Lint {
            UNKNOWN_OPERATOR = "unknown-operator",
            /// A key in `expect`, or a path that a step looks for, has a wildcard.
            WILDCARD = "wildcard",
        }
        Layout {
            /// A teardown that failed, or a witness that was missed, before the lane was stopped is a
            /// failure. A lane that was killed as it wrote its last files is interrupted, not invalid.
            STOPPED_LANE = "stopped-lane",
            /// A step that reads many results is tried with a sample of their mutants.
            SAMPLED_STRENGTH = "sampled-strength",
            /// The MCP client journals what it heard, and the judge applies the rules to that.
            PROTOCOL_LOG = "protocol-log",
            /// A scenario's warning or waived failure has `scenario` and `step`, and no `rule`.
            SCENARIO_FIELD = "scenario-field",
            /// A suite's file is UTF-16 only if it has a byte order mark.
            MARKED_UTF_16 = "marked-utf-16",
            /// The digest of a large result leaves out our own sentences.
            RESULT_FACTS = "result-facts",
            /// The digest of a suite covers the baselines that its lane used.
            BASELINE_DIGEST = "baseline-digest",
            /// `expect` has `$not` and `$size`, and takes operators from rows, vars and arguments.
            MORE_OPERATORS = "more-operators",
            /// A name in `waive` is not both a rule and a scenario of the user's.
            AMBIGUOUS_WAIVER = "ambiguous-waiver",
        }
    }
}

impl Rule {
    /// Whether `waive` and `fatal` can name it.
    pub fn is_adjustable(self) -> bool {
        matches!(self.kind, Kind::Fatal | Kind::Warning | Kind::OptIn)
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

/// The rows of the table that are in force for one lane.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Rulebook {
    layout: Edition,
    judging: Edition,
}

impl Default for Rulebook {
    fn default() -> Self {
        Self::TODAY
    }
}

impl Rulebook {
    pub const TODAY: Self = Self::of(Edition::TODAY);

    pub const fn of(edition: Edition) -> Self {
        Self {
            layout: edition,
            judging: edition,
        }
    }

    /// Today's judge on the plan of an older edition, to find advisories.
    pub fn today_on(edition: Edition) -> Self {
        Self {
            layout: edition,
            judging: Edition::TODAY,
        }
    }

    pub fn has(self, rule: Rule) -> bool {
        match rule.kind {
            Kind::Layout => rule.since <= self.layout,
            _ => rule.since <= self.judging,
        }
    }

    /// The kind of the rule of this name, or none if a later edition introduced it. A name that is
    /// in no edition is fatal, so that a missing row never hides an anomaly.
    pub fn kind(self, name: &str) -> Option<Kind> {
        let mut rows = TABLE
            .iter()
            .rev()
            .filter(|rule| rule.name == name)
            .peekable();
        match rows.peek() {
            None => Some(Kind::Fatal),
            Some(_) => rows.find(|rule| self.has(**rule)).map(|rule| rule.kind),
        }
    }

    pub fn precision(self) -> Precision {
        match self.has(EXACT_NUMBERS) {
            true => Precision::Exact,
            false => Precision::Rounded,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_rule_judges_old_evidence_only_for_its_advisories() {
        for rule in TABLE.iter().filter(|rule| !rule.since.is_first()) {
            let (own, advising) = (
                Rulebook::of(Edition::FIRST),
                Rulebook::today_on(Edition::FIRST),
            );
            assert!(
                !own.has(*rule) && Rulebook::of(rule.since).has(*rule),
                "{rule}"
            );
            assert_eq!(advising.has(*rule), rule.kind != Kind::Layout, "{rule}");
            assert!(rule.since <= Edition::TODAY, "{rule}");
        }
    }
}
