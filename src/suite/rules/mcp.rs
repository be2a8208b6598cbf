//! The rules that an MCP server is held to. docs/mcp.md says what breaks each.

use super::{Level, Rule};

macro_rules! rules {
    ($($level:ident { $($constant:ident = $name:literal,)* })*) => {
        $($(pub const $constant: &str = $name;)*)*
        pub static RULES: &[Rule] = &[$($(Rule { name: $name, level: Level::$level },)*)*];
    };
}

rules! {
    Fatal {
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
    Off {
        ERROR_OUTPUT_SCHEMA = "error-output-schema",
        TEXT_MIRRORS_STRUCTURED = "text-mirrors-structured",
        SCHEMA_REJECTS_MISSING = "schema-rejects-missing",
        TOOL_COVERAGE = "tool-coverage",
        TOOL_SUCCESS = "tool-success",
    }
}
