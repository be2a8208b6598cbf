//! From many lanes to one verdict: the search, policies, the matrix, the store in git, and reports.
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used))]

mod archive;
pub mod artifacts;
pub mod audit;
pub mod bundles;
pub mod exception;
pub mod excuses;
pub mod matrix;
pub mod policy;
pub mod report;
pub mod requirements;
pub mod same_tree;
pub mod search;
pub mod store;
mod terms;
mod unpack;

use proofmark_core::{bundle, judge, protocol, suite};
use proofmark_format::{evidence, journal};
use proofmark_system::{git, temp_folder, threads};
