# shellcheck shell=bash
cargo fmt --all --check
cargo clippy --locked --all-targets -- -D warnings
