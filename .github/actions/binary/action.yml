name: The binary
description: Puts the binary that the `build` job made for this system at target/release/proofmark.

runs:
  using: composite
  steps:
    - uses: actions/download-artifact@v7
      with:
        name: archive-${{ runner.os }}-${{ runner.arch }}
        path: target/dist
    - shell: bash
      run: scripts/ci/unpack "$RUNNER_OS-$RUNNER_ARCH"
