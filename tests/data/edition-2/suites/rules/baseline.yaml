name: baseline
description: Each class of change against a baseline that `proofmark surface` wrote.
matrix: { change: [none, reworded, limit, renamed, no-prompt] }
waive: "${{ matrix.change in ['renamed', 'no-prompt'] ? {'breaking-change': 'a new major version'} : {} }}"
services:
  search:
    command: [node, "${{ suite.dir }}/../../released/fixtures/servers/drifting.mjs", "${{ matrix.change }}"]
    mcp: { transport: stdio }
scenarios:
  - name: surface
    steps: [{ mcp: { service: search, surface: true, baseline: mcp.lock.json }, assert: "(size(result.changes) == 0) == (matrix.change == 'none')" }]
