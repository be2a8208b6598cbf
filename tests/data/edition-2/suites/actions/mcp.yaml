name: mcp
description: The operations of `mcp` that edition 2 added, and the groups of tool checks.
include: [proofmark-built-in/lib/tool-checks.yaml]
services:
  odd:
    command: [node, "${{ suite.dir }}/../../released/fixtures/servers/odd/server.mjs", --quirks=full, --port, "${{ ports.odd }}"]
    mcp: { url: "http://127.0.0.1:${{ ports.odd }}/mcp" }
  search:
    command: [node, "${{ suite.dir }}/../../released/fixtures/servers/drifting.mjs", limit]
    mcp: { transport: stdio }
scenarios:
  - name: calls
    steps:
      - { id: listed, mcp: { service: search, list: resources } }
      - mcp: { service: search, calls: "${{ steps.listed.data.resources.map(one, {'resource': one.uri}) }}" }
        assert: size(result.data) == 1
      - mcp: { service: odd, together: true, calls: [{ method: ping, requestId: first }, { prompt: greet }, { tool: echo, args: { text: a } }] }
      - mcp: { service: odd, allowErrors: true, calls: [{ tool: fail }, { method: absent }] }
        expect: { data: [{ isError: true }, { error: { code: -32601 } }] }
  - name: requests
    steps:
      - mcp: { service: odd, method: ping, requestId: 0 }
      - { mcp: { service: odd, method: ping, headers: { Origin: "https://example.com" } }, expect: { status: 403, error: { message: { $contains: "403" } } } }
      - { mcp: { service: odd, session: invented, connect: { invent: "2025-01-02" } }, expect: { data: { revision: "2025-11-25" } } }
      - { mcp: { service: odd, session: invented, close: true }, expect: { status: 200 } }
      - { mcp: { service: odd, raw: { jsonrpc: "2.0", id: raw, method: tools/call, params: { name: fail } } }, expect: { isError: true, text: disk full } }
  - name: tasks
    steps:
      - { mcp: { service: odd, tool: report }, expect: { data: { done: true } } }
      - { mcp: { service: odd, tool: report, task: false }, expect: { error: { code: -32601 } } }
  - name: surface
    steps: [{ mcp: { service: search, surface: true }, assert: size(result.data.tools) == 2 }]
  - name: generated
    steps:
      - { mcp: { service: search, generate: { tool: search, cases: 3, seed: 2, with: { q: kiln } } }, assert: size(result.data) == 3 }
      - { use: generated-inputs, with: { service: search, tool: search, cases: 8, seed: 1 } }
  - name: budgets
    steps:
      - { use: start-budget, with: { service: search, ms: 600000 } }
      - { use: call-budget, with: { service: search, tool: stamp, calls: 4, at_once: 2, ms: { p50: 600000 } } }
