//! File errors as faults, in the shape that `map_err` takes.

use crate::journal::Fault;
use std::io;
use std::path::Path;

pub fn io(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Fault {
    move |error| Fault::io(verb, path, error)
}
