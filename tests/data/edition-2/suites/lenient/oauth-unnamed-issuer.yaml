description: A client secret goes to the issuer that the server names.
secrets: [CORPUS_TOKEN]
services:
  api:
    command: [node, "${{ suite.dir }}/../../servers/guarded.mjs", "${{ ports.api }}"]
    mcp: { url: "http://127.0.0.1:${{ ports.api }}/mcp", revision: "2025-11-25", oauth: { grant: client_credentials, clientId: ci, clientSecret: "${{ secrets.CORPUS_TOKEN }}" } }
scenarios: [{ name: s, steps: [{ mcp: { service: api, tool: greet } }] }]
