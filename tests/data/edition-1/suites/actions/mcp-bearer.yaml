name: mcp-bearer
secrets: [CORPUS_TOKEN]
services:
  odd:
    command: [node, "${{ suite.dir }}/../../servers/odd/server.mjs", --port, "${{ ports.odd }}"]
    env: { ODD_TOKEN: "${{ secrets.CORPUS_TOKEN }}" }
    mcp: { url: "http://127.0.0.1:${{ ports.odd }}/mcp", bearer: "${{ secrets.CORPUS_TOKEN }}" }
scenarios:
  - name: lets-in-only-the-token
    steps:
      - mcp: { service: odd, session: stranger, connect: { bearer: "" } }
        expect: { status: 401, error: { message: { $contains: "401" } } }
      - { mcp: { service: odd, tool: echo, args: { text: a } }, expect: { status: 200 } }
