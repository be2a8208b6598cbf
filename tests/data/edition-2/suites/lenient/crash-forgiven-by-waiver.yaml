description: A crash at shutdown follows an unrelated known failure.
services: { api: { command: [node, "${{ suite.dir }}/../../servers/small.mjs", exits-badly], mcp: { transport: stdio } } }
waive: { quick: it is slow }
scenarios:
  - { name: real, steps: [{ mcp: { service: api, tool: list } }] }
  - { name: quick, steps: [{ run: [sleep, "60"], timeout: 100ms }] }
