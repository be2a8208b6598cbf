name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  acceptance:
    uses: ./.github/workflows/acceptance.yml

  publish:
    needs: acceptance
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/download-artifact@v7
        with: { pattern: runs-*, path: proofmark-runs }
      - uses: actions/download-artifact@v7
        with: { name: dist, path: target/dist }
      - run: scripts/ci/unpack Linux-X64
      - run: scripts/ci/release "$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" target/dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
