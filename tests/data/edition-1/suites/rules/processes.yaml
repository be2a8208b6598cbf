name: processes
description: The two rules on processes, broken and waived, beside a waiver that is never needed.
matrix: { rule: [process-leak, service-exit] }
waive: "${{ {matrix.rule: 'a known habit', 'flood': 'never happens'} }}"
services:
  notes:
    if: matrix.rule == 'service-exit'
    command: [node, "${{ suite.dir }}/../../servers/notes.mjs"]
    env: { FAULT: exits-badly }
    mcp: {}
scenarios:
  - name: breaks-it
    steps:
      - { if: "matrix.rule == 'process-leak'", run: [sh, -c, "sleep 60 >/dev/null 2>&1 &"] }
      - { if: "matrix.rule == 'service-exit'", mcp: { service: notes, tool: list } }
