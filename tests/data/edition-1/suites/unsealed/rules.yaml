name: broken-rules
description: The rules that no sealed lane can break, since they cannot be waived and no scenario catches them.
matrix: { rule: [tool-coverage, tool-success] }
fatal: ["${{ matrix.rule }}"]
services:
  notes: { command: [node, "${{ suite.dir }}/../../servers/notes.mjs"], mcp: {} }
scenarios:
  - name: calls-one-tool
    steps:
      - { mcp: { service: notes, tool: get, args: { title: missing } }, expect: { isError: true } }
