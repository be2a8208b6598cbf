description: A server exits with 5, and the `stop` checks only how it ended.
services:
  notes: { command: [node, "${{ suite.dir }}/../../servers/notes.mjs"], env: { FAULT: exits-badly }, mcp: {} }
scenarios:
  - name: main
    steps:
      - mcp: { service: notes, tool: list }
      - { stop: notes, expect: { how: closed } }
