//! The suites, their projects and the clients, embedded in the binary. `build.rs` has the same list.

use include_dir::{Dir, include_dir};

static FOLDERS: [(&str, Dir<'_>); 5] = [
    ("suites", include_dir!("$CARGO_MANIFEST_DIR/suites")),
    ("projects", include_dir!("$CARGO_MANIFEST_DIR/projects")),
    ("clients", include_dir!("$CARGO_MANIFEST_DIR/clients")),
    (
        "fixtures/reference",
        include_dir!("$CARGO_MANIFEST_DIR/fixtures/reference"),
    ),
    (
        "fixtures/sdk-client",
        include_dir!("$CARGO_MANIFEST_DIR/fixtures/sdk-client"),
    ),
];

/// Must come before any suite is opened.
pub fn supply() {
    crate::suite::built_in::supply(&FOLDERS);
}
