//! The plan: one lane as a fixed list of steps, made before anything starts and again in `audit`.
//!
//! The planner refuses only what it cannot build. `judge::lint` refuses plans that would pass
//! without showing anything.

mod action;
mod binding;
mod checks;
mod connections;
mod expect;
mod findings;
mod groups;
mod lanes;
mod lets;
mod links;
mod matcher;
mod planner;
mod reads;
mod scenarios;
mod services;
mod snapshots;
mod states;
mod step;
mod steps;
mod templates;
mod top;
mod tours;
mod waivers;
mod whole;
mod witnesses;

pub use lanes::Lane;
pub use matcher::*;
pub use step::*;
pub use waivers::WAIVE;
pub use whole::*;
