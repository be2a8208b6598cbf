//! What a lane hides, and when it comes to know of it. A credential is best known before anything
//! that holds it is written down, since the stored suite and the journal must agree on it.

mod issued;
mod met;
mod outline;
mod planned;

pub(super) use issued::IssuedCredentials;
pub(super) use met::MetCredentials;
pub(super) use planned::{Planned, environment, missing_variable};
