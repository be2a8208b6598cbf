name: sdk
description: The official SDK, behind `bridge`, objects to a result.
vars: { bridge: [], quirks: none }
matrix: { rule: [waived, caught] }
waive: "${{ merge({'output-schema': 'so that only the SDK objects'}, matrix.rule == 'waived' ? {'sdk-rejected': 'a known quirk'} : {}) }}"
services:
  odd:
    command: [node, "${{ suite.dir }}/../../servers/odd/server.mjs", --quirks, "${{ matrix.rule == 'waived' ? 'breaks-schema' : vars.quirks }}"]
    mcp: { bridge: "${{ vars.bridge }}" }
scenarios:
  - name: calls
    steps:
      - mcp: { service: odd, tool: echo, args: { text: a } }
        assert: result.error == null
witnesses:
  - { name: sdk-rejected, set: { quirks: breaks-schema }, if: "matrix.rule == 'caught'", fails: calls, because: "[sdk-rejected] odd: MCP error -32602" }
