name: oauth
description: A login that needs no help, one by the suite's own steps, and client credentials.
secrets: [CORPUS_TOKEN]
services:
  open:
    command: [node, "${{ suite.dir }}/../../released/fixtures/servers/odd/server.mjs", --quirks=oauth, --port, "${{ ports.open }}"]
    mcp: { url: "http://127.0.0.1:${{ ports.open }}/mcp", oauth: true }
  form:
    command: [node, "${{ suite.dir }}/../../released/fixtures/servers/odd/server.mjs", "--quirks=oauth,login-form", --port, "${{ ports.form }}"]
    mcp: { url: "http://127.0.0.1:${{ ports.form }}/mcp", oauth: true }
  machines:
    command: [node, "${{ suite.dir }}/../../servers/guarded.mjs", "${{ ports.machines }}"]
    mcp:
      url: "http://127.0.0.1:${{ ports.machines }}/mcp"
      oauth: { grant: client_credentials, clientId: ci, clientSecret: "${{ secrets.CORPUS_TOKEN }}", issuer: "http://127.0.0.1:${{ ports.machines }}", scope: read }
scenarios:
  - name: refreshes
    steps:
      - mcp: { service: open, tool: whoami }
      - http: { url: "http://127.0.0.1:${{ ports.open }}/expire" }
      - mcp: { service: open, tool: whoami }
  - name: logs-in
    steps:
      - { id: login, mcp: { service: form, login: start } }
      - { id: form, http: { url: "${{ steps.login.data.url }}", body: user=ada }, expect: { status: 302 } }
      - mcp: { service: form, login: { callback: "${{ steps.form.headers.location }}" } }
      - mcp: { service: form, tool: whoami }
  - name: client-credentials
    steps: [{ mcp: { service: machines, tool: greet }, expect: { text: hello } }]
