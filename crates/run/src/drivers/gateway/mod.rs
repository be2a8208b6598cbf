//! A deterministic model server on loopback. It speaks four provider formats and plays a script of
//! tool calls, so that a real agent client can be driven with no account and no model.

mod chat;
mod conversation;
mod gemini;
mod messages;
mod player;
pub mod remote;
mod responses;
mod rules;
mod server;
mod session;

pub use player::Programme;
pub use server::Gateway;
