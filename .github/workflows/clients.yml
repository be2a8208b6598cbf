name: clients

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  clients:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: ./.github/actions/rust
      - uses: mamba-org/setup-micromamba@v3
      - name: Allow the private network that the clients run in
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/ci/build
      - if: github.event_name != 'schedule'
        run: scripts/ci/clients
      - if: github.event_name == 'schedule'
        run: scripts/ci/clients --newest
      - if: always()
        run: scripts/ci/audit .github/clients-policy.yaml
      - if: always()
        uses: actions/upload-artifact@v6
        with:
          name: client-runs
          path: |
            proofmark-runs
            target/report.html
          include-hidden-files: true
          overwrite: true
