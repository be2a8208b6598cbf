name: failed-mcp
description: Witnesses for the defaults of `mcp`, and for a server that dies, hangs or drops its stream.
vars: { tool: echo, quirks: none, limit: 20s, http: false, waits: false }
services:
  odd:
    command: [node, "${{ suite.dir }}/../../servers/odd/server.mjs", --quirks, "${{ vars.quirks }}", "${{ vars.http ? ['--port', string(ports.odd)] : [] }}"]
    mcp: { url: "${{ vars.http ? 'http://127.0.0.1:' + string(ports.odd) + '/mcp' : '' }}" }
scenarios:
  - name: calls
    steps:
      - mcp: { service: odd, connect: {} }
      - { mcp: { service: odd, tool: "${{ vars.tool }}", args: { text: a } }, timeout: "${{ vars.limit }}" }
      - { if: vars.waits, mcp: { service: odd, wait: notifications/never }, timeout: 200ms }
witnesses:
  - { name: error-result, set: { tool: fail }, fails: calls, because: result.isError is not as expected by default }
  - { name: error, set: { tool: unheard-of }, fails: calls, because: "result.error is not as expected by default\nexpected: none" }
  - { name: dies, set: { quirks: dies-on-probe }, fails: calls, by: crash, because: the server never answered the first request }
  - { name: hangs, set: { tool: slow, limit: 300ms }, fails: calls, by: crash, because: no answer within 300ms }
  - { name: never-notifies, set: { waits: true }, fails: calls, by: crash, because: no answer within 200ms }
  - { name: drops-stream, set: { quirks: drops-stream, http: true }, fails: calls, by: crash, because: ended before the reply }
