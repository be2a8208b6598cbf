description: The only check is the default on `accepted`, which a scan does not have.
services:
  app: { command: [node, "${{ suite.dir }}/../../servers/reload-agent.mjs", none], port: { file: agent.port } }
scenarios:
  - name: main
    steps:
      - agent: { service: app, scan: {} }
