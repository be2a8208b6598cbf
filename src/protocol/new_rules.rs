//! Rows of edition 3 for the table in `suite::rules`.

use crate::journal::Edition;
use crate::suite::rules::{Kind, Rule};

/// A call gave a task's handle, and nothing followed that task to its end.
pub const UNRESOLVED_TASK: Rule = Rule {
    name: "unresolved-task",
    kind: Kind::Fatal,
    since: Edition::number(3),
};

/// OAuth's metadata names a parent of the server's address.
pub const INEXACT_RESOURCE: Rule = Rule {
    name: "inexact-resource",
    kind: Kind::Fatal,
    since: Edition::number(3),
};
