//! Runs a plan: the engine, and the drivers that act for it.
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used))]

pub mod drivers;
pub mod engine;
pub mod event_loop;

use proofmark_core::{bundle, judge, protocol, suite};
use proofmark_format::{evidence, journal};
use proofmark_system::{git, own_output, temp_folder, threads};
