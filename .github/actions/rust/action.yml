name: Pinned Rust
description: Selects one version of Rust for the rest of the job, since a newer Clippy would fail `-D warnings`.

# Not a rust-toolchain file, which would make rustup download a toolchain for every local build.
runs:
  using: composite
  steps:
    - shell: bash
      env: { VERSION: 1.95.0 }
      run: |
        rustup toolchain install "$VERSION" --profile minimal --component clippy,rustfmt --no-self-update
        echo "RUSTUP_TOOLCHAIN=$VERSION" >>"$GITHUB_ENV"
