//! Proofmark runs acceptance suites against real programs. This API is not public interface.
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used))]

pub mod cli;
pub mod drivers;
pub mod engine;
pub mod evidence;
pub mod journal;
pub mod judge;
pub mod memory;
pub mod protocol;
pub mod report;
pub mod suite;
mod threads;
