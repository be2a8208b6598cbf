//! What Proofmark stores: the types of the journal and of the evidence, and redaction.
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used))]

pub mod evidence;
pub mod journal;
