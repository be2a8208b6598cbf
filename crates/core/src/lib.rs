//! Suites, plans and the judge, and the check of one lane's files. It starts no process and opens no socket.
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used))]

pub mod bundle;
pub mod editions;
pub mod judge;
pub mod memory;
pub mod protocol;
pub mod suite;

use proofmark_format::{evidence, journal};
