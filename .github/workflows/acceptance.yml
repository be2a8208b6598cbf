name: acceptance

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: ./.github/actions/rust
      - uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: 17 }
      - uses: mamba-org/setup-micromamba@v3
      - name: Allow the private networks that the client tests run in
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env: { CHROMIUM: google-chrome }

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: ./.github/actions/rust
      - uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: 17 }
      - uses: ./
        with: { args: reload, artifact: action-runs }
      - uses: ./
        with: { command: audit, args: --commit=HEAD }

  # One binary for each system: it makes all of that system's evidence, and is the one that is released.
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: ./.github/actions/rust
      - run: scripts/ci/build
      - run: scripts/ci/package "$RUNNER_OS-$RUNNER_ARCH"
      - uses: actions/upload-artifact@v6
        with:
          name: archive-${{ runner.os }}-${{ runner.arch }}
          path: target/dist
          overwrite: true

  packages:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: ./.github/actions/rust
      - uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: 17 }
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/download-artifact@v7
        with: { pattern: archive-*, path: target/dist, merge-multiple: true }
      - run: scripts/ci/unpack Linux-X64
      - run: scripts/install-check --binary target/release/proofmark wheel npm archive
      - run: packaging/repack target/dist "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/v$(packaging/version)"
      - uses: actions/upload-artifact@v6
        with: { name: dist, path: target/dist, overwrite: true }

  accept:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025, macos-15]
        jdk: [17, 21]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: ./.github/actions/binary
      - uses: actions/setup-java@v5
        with: { distribution: temurin, java-version: "${{ matrix.jdk }}" }
      - uses: gradle/actions/setup-gradle@v5
        with: { gradle-version: 8.10.2, cache-disabled: true }
      - run: scripts/ci/accept
        # The runner's own GRADLE_HOME would come before the Gradle that is pinned above.
        env: { GRADLE_HOME: "" }
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: runs-${{ matrix.os }}-${{ matrix.jdk }}
          path: proofmark-runs
          include-hidden-files: true
          overwrite: true

  audit:
    needs: accept
    # Also after a failed job: a skipped gate would count as a green one.
    if: always()
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: ./.github/actions/binary
      - uses: actions/download-artifact@v7
        with: { pattern: runs-*, path: proofmark-runs }
      - run: scripts/ci/audit
      - if: always()
        uses: actions/upload-artifact@v6
        with: { name: report, path: target/report.html, overwrite: true }
