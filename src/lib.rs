//! Proofmark runs acceptance suites against real programs. This API is not public interface.
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used))]

pub mod built_in;
pub mod cli;

use proofmark_core::{bundle, judge, protocol, suite};
use proofmark_format::{evidence, journal};
use proofmark_gate::report;
use proofmark_run::{drivers, engine, event_loop};
use proofmark_system::{git, temp_folder, threads};
