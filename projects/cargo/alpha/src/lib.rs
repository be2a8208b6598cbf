//! The first of two modules.

pub fn value() -> &'static str {
    "one"
}
