//! What the MCP specification, and the model APIs behind it, demand of a message. The judge applies
//! these rules to the journal, to our own client's messages and to a recorder's alike.

pub mod build_graph;
pub mod capabilities;
pub mod cases;
pub mod conversation;
pub mod examples;
mod messages;
mod methods;
mod parts;
pub mod providers;
pub mod references;
pub mod session;
mod shape;
pub mod tasks;

pub use messages::{Misfits, error, notification, request, result};
pub use shape::Misfit;

/// The prefix of the specification's own keys in `_meta`.
pub const META: &str = "io.modelcontextprotocol/";
