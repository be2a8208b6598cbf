//! Code that only the stored bundles of an older edition need. A new run executes none of it.
//!
//! Each item lives in the module of the last edition that needs it, and serves the earlier ones too.
//! `suite::rules` says which edition has which rule.

pub mod one;
pub mod two;
