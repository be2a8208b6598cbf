//! The shapes of what messages are made of: content, tools, resources, capabilities and forms.
//!
//! An optional field is checked in revisions before its own too, since clients read it there.

use serde_json::Value;

use super::shape::Shape::{
    self, Any, Base64, Chosen, Either, Flag, Fraction, Integer, List, Meta, Null, Number, Object,
    Text, Time, Typed, Uri, Values, Word, Wrong,
};
use super::shape::{Field, is_meta_key, may, must};
use crate::suite::actions::mcp::Revision::{self, Jul2026, Jun2025, Mar2025, Nov2024, Nov2025};
use crate::suite::rules;

pub const OBJECT: Shape = Object(&[]);
pub const TEXTS: Shape = List(&Text);
pub const ID: Shape = Either(&[Text, Integer], "a string or an integer");
pub const ROLE: Shape = Word(&["user", "assistant"]);
#[rustfmt::skip]
pub const LEVEL: Shape =
    Word(&["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"]);

pub const META: Field = may("_meta", Meta(&[]));

const ANNOTATIONS: Field = may(
    "annotations",
    Object(&[&[
        may("audience", List(&ROLE)),
        may("priority", Fraction),
        may("lastModified", Time),
    ]]),
);

const ICON: Shape = Object(&[&[
    must("src", Uri),
    may("mimeType", Text),
    may("sizes", TEXTS),
    may("theme", Word(&["light", "dark"])),
]]);

const NAMED: &[Field] = &[
    must("name", Text),
    may("title", Text),
    may("description", Text),
    may("icons", List(&ICON)),
];

pub const IMPLEMENTATION: Shape =
    Object(&[NAMED, &[must("version", Text), may("websiteUrl", Uri)]]);

pub const RESOURCE: Shape = Object(&[
    NAMED,
    &[
        must("uri", Uri),
        may("mimeType", Text),
        may("size", Integer),
    ],
    &[ANNOTATIONS, META],
]);

pub const TEMPLATE: Shape = Object(&[
    NAMED,
    &[must("uriTemplate", Text), may("mimeType", Text)],
    &[ANNOTATIONS, META],
]);

pub const CONTENTS: Shape = Chosen(|contents, _| {
    const BOTH: &[Field] = &[must("uri", Uri), may("mimeType", Text), META];
    const AS_TEXT: Shape = Object(&[BOTH, &[must("text", Text)]]);
    const AS_BLOB: Shape = Object(&[BOTH, &[must("blob", Base64)]]);
    match contents["text"].is_string() || contents["blob"].is_null() {
        true => AS_TEXT,
        false => AS_BLOB,
    }
});

const TEXT: Shape = Object(&[&[must("text", Text), ANNOTATIONS, META]]);
const MEDIA: Shape = Object(&[
    &[must("data", Base64), must("mimeType", Text)],
    &[ANNOTATIONS, META],
]);

pub const CONTENT: Shape = Typed(&[
    ("text", Nov2024, TEXT),
    ("image", Nov2024, MEDIA),
    ("audio", Mar2025, MEDIA),
    ("resource_link", Jun2025, RESOURCE),
    (
        "resource",
        Nov2024,
        Object(&[&[must("resource", CONTENTS), ANNOTATIONS, META]]),
    ),
]);

pub const TOOL_OUTCOME: &[Field] = &[
    must("content", List(&CONTENT)),
    may("isError", Flag),
    may("structuredContent", OBJECT).with_handshake(),
];

const ARGUMENT: Shape = Object(&[&[
    must("name", Text),
    may("title", Text),
    may("description", Text),
    may("required", Flag),
]]);

pub const PROMPT: Shape = Object(&[NAMED, &[may("arguments", List(&ARGUMENT)), META]]);

/// A boolean is a schema too. `boolean-schema` warns of one.
const SCHEMA: &[Field] = &[
    may("$schema", Text),
    may("properties", Values(&Either(&[OBJECT, Flag], "a schema"))),
    may("required", TEXTS),
];
const OF_OBJECTS: Field = must("type", Word(&["object"]));

const HINTS: Shape = Object(&[&[
    may("title", Text),
    may("readOnlyHint", Flag),
    may("destructiveHint", Flag),
    may("idempotentHint", Flag),
    may("openWorldHint", Flag),
]]);

const EXECUTION: Shape = Object(&[&[may(
    "taskSupport",
    Word(&["forbidden", "optional", "required"]),
)]]);

pub const TOOL: Shape = Object(&[
    NAMED,
    &[
        must("inputSchema", Object(&[SCHEMA, &[OF_OBJECTS]])),
        may(
            "outputSchema",
            Object(&[SCHEMA, &[OF_OBJECTS.with_handshake()]]),
        ),
        may("annotations", HINTS),
        may("execution", EXECUTION).with_handshake(),
        META,
    ],
]);

#[rustfmt::skip]
pub const TASK_STATE: &[Field] = &[
    must("taskId", Text),
    must("status", Word(&["working", "input_required", "completed", "failed", "cancelled"])),
    may("statusMessage", Text),
    must("createdAt", Text),
    must("lastUpdatedAt", Text),
];

pub const TASK_TIMES: &[Field] = &[
    must("ttl", Either(&[Integer, Null], "an integer or null")),
    may("pollInterval", Integer),
];

pub const AS_TASK: Field = may("task", Object(&[&[may("ttl", Integer)]])).with_handshake();

const CHANGES: Field = may("listChanged", Flag);

const EXTENSIONS: Shape = Chosen(|extensions, revision| {
    let mut names = extensions
        .as_object()
        .into_iter()
        .flat_map(|map| map.keys());
    match revision.has_handshake() || names.all(|name| name.contains('/') && is_meta_key(name)) {
        true => Values(&OBJECT),
        false => Wrong("has a name that is not like `com.example/name`"),
    }
});

#[rustfmt::skip]
pub const SERVER_CAPABILITIES: Shape = Object(&[&[
    may("tools", Object(&[&[CHANGES]])),
    may("prompts", Object(&[&[CHANGES]])),
    may("resources", Object(&[&[CHANGES, may("subscribe", Flag)]])),
    may("logging", OBJECT),
    may("completions", OBJECT),
    may("experimental", Values(&OBJECT)),
    may("extensions", EXTENSIONS),
    may("tasks", Object(&[&[
        may("list", OBJECT),
        may("cancel", OBJECT),
        may("requests", Object(&[&[may("tools", Object(&[&[may("call", OBJECT)]]))]])),
    ]])).with_handshake(),
]]);

#[rustfmt::skip]
const SAMPLED: Shape = Typed(&[
    ("text", Nov2024, TEXT),
    ("image", Nov2024, MEDIA),
    ("audio", Mar2025, MEDIA),
    ("tool_use", Nov2025, Object(&[&[must("id", Text), must("name", Text), must("input", OBJECT), META]])),
    ("tool_result", Nov2025, Object(&[TOOL_OUTCOME, &[must("toolUseId", Text), META]])),
]);

pub const SAMPLING_MESSAGE: &[Field] = &[
    must("role", ROLE),
    must(
        "content",
        Chosen(
            |content, revision| match content.is_array() && revision >= Nov2025 {
                true => List(&SAMPLED),
                false => SAMPLED,
            },
        ),
    ),
    META,
];

const LABELS: &[Field] = &[may("title", Text), may("description", Text)];
const CHOICES: Shape = List(&Object(&[&[must("const", Text), must("title", Text)]]));
const STRING: Field = must("type", Word(&["string"]));

#[rustfmt::skip]
const FORM_FIELD: Shape = Typed(&[
    ("string", Nov2024, Chosen(text_field)),
    ("number", Nov2024, NUMBER_FIELD),
    ("integer", Nov2024, NUMBER_FIELD),
    ("boolean", Nov2024, Object(&[LABELS, &[may("default", Flag)]])),
    ("array", Nov2025, Object(&[LABELS, &[
        must("items", Either(
            &[Object(&[&[STRING, must("enum", TEXTS)]]), Object(&[&[must("anyOf", CHOICES)]])],
            "a choice of strings",
        )),
        may("minItems", Integer),
        may("maxItems", Integer),
        may("default", TEXTS),
    ]])),
]);

const NUMBER_FIELD: Shape = Object(&[
    LABELS,
    &[
        may("minimum", Number),
        may("maximum", Number),
        may("default", Number),
    ],
]);

fn text_field(field: &Value, _: Revision) -> Shape {
    const DEFAULT: &[Field] = &[may("default", Text)];
    const CHOICE: Shape = Object(&[LABELS, DEFAULT]);
    const FREE: Shape = Object(&[
        LABELS,
        DEFAULT,
        &[
            may("format", Word(&["email", "uri", "date", "date-time"])),
            may("minLength", Integer),
            may("maxLength", Integer),
        ],
    ]);
    match field["enum"].is_array() || field["oneOf"].is_array() {
        true => CHOICE,
        false => FREE,
    }
}

pub const FORM: Shape = Object(&[&[
    OF_OBJECTS,
    must("properties", Values(&FORM_FIELD)),
    may("required", TEXTS),
    may("$schema", Text),
]]);

pub const FILTER: Shape = Object(&[&[
    may("toolsListChanged", Flag),
    may("promptsListChanged", Flag),
    may("resourcesListChanged", Flag),
    may("resourceSubscriptions", TEXTS),
]]);

/// What every result has.
pub const RESULT: &[Field] = &[
    may(
        "_meta",
        Meta(&[may("io.modelcontextprotocol/serverInfo", IMPLEMENTATION).since(Jul2026)]),
    ),
    must("resultType", Text)
        .since(Jul2026)
        .under(rules::RESULT_TYPE),
];

#[rustfmt::skip]
pub const CACHEABLE: &[Field] = &[
    must("ttlMs", Shape::Count).since(Jul2026).under(rules::CACHING),
    must("cacheScope", Word(&["public", "private"])).since(Jul2026).under(rules::CACHING),
];

pub const LOG: &[Field] = &[must("level", LEVEL), must("data", Any), may("logger", Text)];
