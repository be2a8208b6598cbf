description: A crash at shutdown follows an unrelated scenario that only warns.
services: { api: { command: [node, "${{ suite.dir }}/../../servers/small.mjs", exits-badly], mcp: { transport: stdio } } }
scenarios:
  - { name: real, steps: [{ mcp: { service: api, tool: list } }] }
  - { name: quick, level: should, steps: [{ run: [sleep, "60"], timeout: 100ms }] }
