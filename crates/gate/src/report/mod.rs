//! Ways of showing runs to people and to other tools. None of them decides anything.

pub mod diff;
pub mod explorations;
pub mod github;
mod history;
pub mod html;
pub mod in_toto;
pub mod junit;
pub mod requirements;
pub mod sheet;
pub mod sheets;
pub mod strength;
pub mod text;
