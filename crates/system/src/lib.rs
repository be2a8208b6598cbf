//! What both a run and the gate need of the machine: git, temporary folders and threads.
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used))]

pub mod git;
pub mod own_output;
pub mod temp_folder;
pub mod threads;

use proofmark_format::journal;
