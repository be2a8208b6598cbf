name: mcp
description: Each operation of `mcp` that concerns tools and sessions, on each transport and revision.
matrix:
  - { transport: stdio, revision: "2024-11-05" }
  - { transport: stdio, revision: "2025-06-18" }
  - { transport: stdio, revision: "2026-07-28" }
  - { transport: http, revision: "2025-03-26" }
  - { transport: http, revision: "2025-11-25" }
  - { transport: http, revision: "2026-07-28" }
  - { transport: sse, revision: "2024-11-05" }
services:
  odd:
    command:
      - node
      - "${{ suite.dir }}/../../servers/odd/server.mjs"
      - --revisions=2024-11-05,2025-03-26,2025-06-18,2025-11-25,2026-07-28
      - --quirks=late-reply
      - "${{ matrix.transport == 'stdio' ? [] : ['--port', string(ports.odd)] }}"
    mcp:
      transport: "${{ matrix.transport }}"
      url: "${{ matrix.transport == 'stdio' ? '' : 'http://127.0.0.1:' + string(ports.odd) + (matrix.transport == 'sse' ? '/sse' : '/mcp') }}"
      revision: "${{ matrix.revision }}"
      clientInfo: { name: corpus, version: "1", title: The corpus }
      headers: { x-word: hello }
      capabilities: { experimental: {} }
      answers: { elicitation/create: { action: accept, content: { name: Ann } } }
scenarios:
  - name: calls
    steps:
      - { mcp: { service: odd, connect: {} }, expect: { revision: "${{ matrix.revision }}", data: { serverInfo: { name: odd } } } }
      - { mcp: { service: odd, list: tools }, expect: { data: { tools: { $some: { name: echo } } } } }
      - { mcp: { service: odd, tool: echo, args: { text: café } }, expect: { data: { text: café }, content: [{ type: text }] } }
      - { mcp: { service: odd, tool: echo }, expect: { error: { code: -32602 } } }
      - { mcp: { service: odd, tool: fail }, expect: { isError: true, text: disk full } }
      - { mcp: { service: odd, method: tools/call, params: { name: echo, arguments: { text: a } } } }
      - { mcp: { service: odd, method: no/such }, expect: { error: { code: -32601 } } }
      - { mcp: { service: odd, notify: notifications/roots/list_changed, params: {} } }
  - name: answers
    steps:
      - { mcp: { service: odd, tool: ask }, expect: { data: { content: { name: Ann, colour: teal } }, requests: [{ method: elicitation/create }] } }
      - { mcp: { service: odd, tool: ask, answers: { elicitation/create: { action: decline } } }, expect: { data: { action: decline } } }
  - name: cancels
    steps:
      - mcp: { service: odd, tool: slow, progress: true, cancel: progress }
        expect: { cancelled: true, notifications: { $some: { method: notifications/progress } } }
      - { mcp: { service: odd, tool: slow, cancel: 50ms }, expect: { cancelled: true } }
  - name: notifications
    steps:
      - { if: "matrix.revision == '2026-07-28'", mcp: { service: odd, listen: { toolsListChanged: true } } }
      - mcp: { service: odd, tool: grow }
      - mcp: { service: odd, wait: notifications/tools/list_changed }
      - { mcp: { service: odd, tool: grown }, expect: { data: { size: 1 } } }
  - name: raw
    if: matrix.transport == 'stdio' && matrix.revision != '2026-07-28'
    steps:
      - { mcp: { service: odd, raw: { jsonrpc: "2.0", id: mine, method: ping } }, expect: { data: { $exactly: {} } } }
      - { mcp: { service: odd, raw: "{ not JSON" }, expect: { error: { code: -32700 } } }
      - mcp: { service: odd, raw: { jsonrpc: "2.0", method: notifications/unknown }, reply: false }
  - name: sessions
    steps:
      - mcp: { service: odd, session: other, connect: { clientInfo: { name: editor, version: "2.0" }, offer: "${{ matrix.revision }}" } }
      - { mcp: { service: odd, session: other, tool: whoami }, expect: { data: { client: { name: editor } } } }
      - mcp: { service: odd, session: other, close: true }
