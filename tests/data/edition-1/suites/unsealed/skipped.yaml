name: skipped
optional: true
requires: { no-such-tool: ">=1" }
scenarios:
  - name: never-runs
    steps: [{ run: [no-such-tool] }]
