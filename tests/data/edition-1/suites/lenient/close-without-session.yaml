description: The only step closes a session that was never opened.
services:
  notes: { command: [node, "${{ suite.dir }}/../../servers/notes.mjs"], mcp: {} }
scenarios:
  - name: main
    steps:
      - mcp: { service: notes, close: true }
