description: A list of calls that turns out empty proves a claim.
services: { api: { command: [node, "${{ suite.dir }}/../../servers/small.mjs"], mcp: { transport: stdio } } }
scenarios:
  - name: s
    steps:
      - { id: listed, mcp: { service: api, tool: list }, claim: stored }
      - { mcp: { service: api, calls: "${{ steps.listed.data.map(one, {'tool': 'greet', 'args': one}) }}" }, proves: stored }
