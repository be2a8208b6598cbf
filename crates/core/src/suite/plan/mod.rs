//! The plan: one lane as a fixed list of steps, made before anything starts and again in `audit`.
//!
//! The planner refuses only what it cannot build. `judge::lint` refuses plans that would pass
//! without showing anything.

mod action;
mod checks;
mod connections;
mod explore;
mod lanes;
mod links;
mod names;
mod planner;
mod reads;
mod scenarios;
mod snapshots;
mod step;
mod steps;
mod top;
mod tours;
mod waivers;
mod whole;

pub use lanes::Lane;
pub use snapshots::UPDATE;
pub use step::*;
pub use tours::ROUTE;
pub use waivers::WAIVE;
pub use whole::*;
