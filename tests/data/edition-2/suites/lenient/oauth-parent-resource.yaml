description: The metadata of a server names only its origin as the resource.
services:
  api:
    command: [node, "${{ suite.dir }}/../../servers/guarded.mjs", "${{ ports.api }}", parent-resource]
    mcp: { url: "http://127.0.0.1:${{ ports.api }}/mcp", revision: "2025-11-25", oauth: true }
scenarios: [{ name: s, steps: [{ mcp: { service: api, tool: greet } }] }]
