//! File errors as faults, in the shape that `map_err` takes.

use crate::journal::Fault;
use crate::suite::user_files::walk_cause;
use std::io;
use std::path::Path;

pub fn io(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Fault {
    move |error| Fault::io(verb, path, error)
}

pub fn walk(root: &Path) -> impl FnOnce(walkdir::Error) -> Fault {
    move |error| {
        let path = error.path().unwrap_or(root).to_owned();
        Fault::io("read", &path, walk_cause(error))
    }
}
