description: A server exits with 5 when a `stop` closes its input.
services:
  notes: { command: [node, "${{ suite.dir }}/../../servers/notes.mjs"], env: { FAULT: exits-badly }, mcp: {} }
scenarios:
  - name: main
    steps:
      - mcp: { service: notes, tool: list }
      - stop: notes
