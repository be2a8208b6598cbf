//! What the MCP specification, and the model APIs behind it, demand of a message. There is no I/O
//! here: the client asks while it listens, and the judge while it reads the journal.
//!
//! The judge holds to these shapes every reply that the journal keeps whole. The client holds the
//! rest (notifications, the server's requests, pages and rounds), since their order matters.

pub mod capabilities;
pub mod cases;
pub mod conversation;
pub mod examples;
mod messages;
mod methods;
mod parts;
pub mod providers;
pub mod references;
mod shape;
pub mod tasks;

pub use messages::{Misfits, error, notification, request, result, task};
pub use shape::Misfit;

/// The prefix of the specification's own keys in `_meta`.
pub const META: &str = "io.modelcontextprotocol/";
