//! For each MCP rule: where the specification says so, and how a server is mended.

use crate::suite::rules::{self, Rule};

#[derive(Debug, Clone, Copy)]
pub struct Reference {
    /// A page of the specification, or whose demand it is.
    pub spec: &'static str,
    pub fix: &'static str,
}

const OURS: &str = "none; Proofmark's own";
const CLIENTS: &str = "none; clients and model APIs";

#[rustfmt::skip]
const TABLE: &[(Rule, &str, &str)] = &[
    (rules::STDOUT_NOISE, "basic/transports", "write logs and banners to stderr"),
    (rules::INVALID_UTF8, "basic/transports", "encode messages as UTF-8, whatever the locale"),
    (rules::INVALID_MESSAGE, "basic/index", "send strict JSON, in a JSON-RPC 2.0 envelope"),
    (rules::OVERSIZED_MESSAGE, OURS, "give a link to large content, or give it in parts"),
    (rules::FLOOD, "basic/utilities/progress", "limit the rate of notifications"),
    (rules::UNKNOWN_ID, "basic/index", "repeat the request's id with its type, and answer no notification"),
    (rules::REPEATED_ID, "basic/index", "answer each request once"),
    (rules::RESULT_OR_ERROR, "basic/index", "send one of `result` and `error`, and leave the other out"),
    (rules::SERVER_REQUEST, "basic/patterns/mrtr", "ask with an `input_required` result"),
    (rules::REDIRECT, CLIENTS, "give the final URL, often the one with or without a last slash"),
    (rules::CONTENT_TYPE, "basic/transports", "answer as application/json or text/event-stream"),
    (rules::REVISION_MISMATCH, "basic/lifecycle", "upgrade the server, or pin the revision that it chose"),
    (rules::HANDSHAKE, "basic/lifecycle", "give a name and a version, and each capability as an object"),
    (rules::TOOL_LIST, "server/tools", "mend that field, and leave out one that has no value"),
    (rules::DUPLICATE_TOOL, "server/tools", "give each tool its own name"),
    (rules::ENDLESS_PAGES, "server/utilities/pagination", "leave `nextCursor` out of the last page"),
    (rules::INVALID_SCHEMA, "basic/index", "mend the schema, or name its dialect in `$schema`"),
    (rules::DANGLING_REF, "basic/index", "include the definition in the tool's own schema"),
    (rules::REMOTE_REF, "basic/index", "include the definition in the tool's own schema"),
    (rules::HEADER_ANNOTATION, "server/tools", "annotate only a string, integer or boolean property, with a name of its own"),
    (rules::RESULT_SHAPE, "server/tools", "mend that field; binary data is bare base64"),
    (rules::MISSING_STRUCTURED_CONTENT, "server/tools", "give `structuredContent`, or declare no `outputSchema`"),
    (rules::OUTPUT_SCHEMA, "server/tools", "make the result and the `outputSchema` agree"),
    (rules::SDK_REJECTED, CLIENTS, "mend what the SDK names"),
    (rules::MESSAGE_SHAPE, "schema", "mend that field, and leave out one that has no value"),
    (rules::META_KEY, "basic/index", "name the key like `com.example/my-key`"),
    (rules::UNDECLARED_CAPABILITY, "basic/lifecycle", "declare what the server does, and ask only for what the client declared"),
    (rules::PROGRESS, "basic/utilities/progress", "repeat the request's own token, count upwards, and stop before the reply"),
    (rules::REQUEST_ID, "basic/index", "give each request a new integer or string"),
    (rules::CANCELLATION, "basic/utilities/cancellation", "cancel only the server's own requests, or a subscription"),
    (rules::RESULT_TYPE, "basic/index", "put `resultType: complete` into every final result"),
    (rules::ERROR_CODE, "basic/index", "use the revision's own code with its `data`, or one outside -32768 to -32000"),
    (rules::CACHING, "server/utilities/caching", "give `ttlMs`, and the same `cacheScope` on every page"),
    (rules::UNASKED_LOG, "server/utilities/logging", "log only for a request that has a `logLevel`, before its reply"),
    (rules::INPUT_REQUIRED, "basic/patterns/mrtr", "ask for input only in a call, a prompt or a read, with requests or state"),
    (rules::SUBSCRIPTION, "basic/patterns/subscriptions", "acknowledge first, then send only what was asked for, tagged with its id"),
    (rules::HTTP_STATUS, "basic/transports", "send the status that goes with that error"),
    (rules::GET_STREAM, "basic/transports", "answer GET with an event stream, or with 405"),
    (rules::ACCEPTED_BODY, "basic/transports", "send 202 with no body; in Express, `status(202).end()`"),
    (rules::SESSION_ID, "basic/transports", "use visible ASCII only, as a UUID does"),
    (rules::WRONG_STREAM, "basic/transports", "send a reply only on the stream of its own request"),
    (rules::EVENT_ID, "basic/transports", "number events across all of a session's streams"),
    (rules::UNRESOLVED_TASK, OURS, "call the tool with `tool`, or add a step that awaits or cancels the task"),
    (rules::INEXACT_RESOURCE, "basic/authorization", "give the server's whole URL as `resource`, path included"),
    (rules::NOT_ACCEPTED, "basic/transports", "answer a notification with 202"),
    (rules::SESSION_EXPIRED, "basic/transports", "keep a session while its client uses it"),
    (rules::UNLISTED_TOOL, "server/tools", "list every tool that can be called"),
    (rules::MISSPELT_NAME, OURS, "mend the name in the suite"),
    (rules::ROOT_COMBINATOR, CLIENTS, "move the choice into a property"),
    (rules::BOOLEAN_SCHEMA, CLIENTS, "write `{}` in place of `true`"),
    (rules::REF_PARAMETER, CLIENTS, "write the definition in place"),
    (rules::LONG_TOOL_NAME, CLIENTS, "shorten the name"),
    (rules::ODD_TOOL_NAME, "server/tools", "rename the tool"),
    (rules::UNNEGOTIATED, "basic/lifecycle", "declare what the server does, and ask only for what the client declared"),
    (rules::ODD_URI, "server/resources", "give a scheme, and percent-encode blanks"),
    (rules::LONE_SURROGATE, CLIENTS, "cut text between characters, not between UTF-16 units"),
    (rules::IGNORES_EOF, "basic/transports", "exit when stdin ends"),
    (rules::CLIENT_MESSAGE, "schema", "mend the step or the answer in the suite"),
    (rules::SDK_REFUSES, CLIENTS, "mend what is named, or that SDK's users get an error"),
    (rules::PROVIDER_REFUSES, CLIENTS, "mend what is named, or that model's users lose every tool"),
    (rules::OPENAPI_SCHEMA, CLIENTS, "use plainer keywords, if such clients matter to you"),
    (rules::HEAVY_TOOL_LIST, CLIENTS, "shorten the descriptions, or offer fewer tools at once"),
    (rules::ERROR_OUTPUT_SCHEMA, OURS, "give structured content that fits, with errors too"),
    (rules::TEXT_MIRRORS_STRUCTURED, "server/tools", "add a text block with the same JSON"),
    (rules::SCHEMA_REJECTS_MISSING, OURS, "name the result's fields in `required`"),
    (rules::TOOL_COVERAGE, OURS, "add a step that calls each of these"),
    (rules::TOOL_SUCCESS, OURS, "add a step in which each of these succeeds"),
];

pub fn of(rule: &str) -> Option<Reference> {
    let (_, spec, fix) = TABLE.iter().find(|(known, ..)| known.name == rule)?;
    Some(Reference { spec, fix })
}

impl Reference {
    pub fn is_specified(self) -> bool {
        ![OURS, CLIENTS].contains(&self.spec)
    }
}
