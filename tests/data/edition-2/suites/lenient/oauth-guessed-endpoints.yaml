description: The metadata gives 503, and the endpoints are guessed.
services:
  api:
    command: [node, "${{ suite.dir }}/../../servers/guarded.mjs", "${{ ports.api }}", metadata-down]
    mcp: { url: "http://127.0.0.1:${{ ports.api }}/mcp", revision: "2025-11-25", oauth: true }
scenarios: [{ name: s, steps: [{ mcp: { service: api, tool: greet } }] }]
