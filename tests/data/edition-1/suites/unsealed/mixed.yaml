name: mixed
description: One run with a lane of each status but `interrupted`.
matrix: { outcome: [passed, failed, skipped, cannot-start, lacks-tool] }
independent: true
requires:
  no-such-option: { if: "matrix.outcome == 'skipped'", optional: true, hint: it does not exist }
  no-such-tool: { if: "matrix.outcome == 'lacks-tool'" }
scenarios:
  - name: first
    steps: [{ run: ["${{ {'failed': 'false', 'cannot-start': 'no-such-program'}[?matrix.outcome].orValue('true') }}"] }]
  - name: second
    steps: [{ run: ["true"] }]
