description: A tool fails, but a call by `raw` has `isError` false.
services:
  notes: { command: [node, "${{ suite.dir }}/../../servers/notes.mjs"], mcp: {} }
scenarios:
  - name: main
    steps:
      - { mcp: { service: notes, raw: { jsonrpc: "2.0", id: own, method: tools/call, params: { name: get, arguments: { title: missing } } } }, expect: { isError: false } }
