name: ignores-eof
description: A server that outlives its input.
services:
  odd: { command: [node, "${{ suite.dir }}/../../released/fixtures/servers/odd/server.mjs", --quirks=ignores-eof], mcp: { transport: stdio } }
scenarios: [{ name: pings, steps: [{ mcp: { service: odd, method: ping } }] }]
