name: client
description: A client that only reads, and whose calls count towards coverage.
files: [small-agent.yaml]
fatal: [tool-coverage]
services:
  small: { command: [node, "${{ suite.dir }}/../../servers/small.mjs"], mcp: { transport: stdio } }
recorders:
  tap: { service: small, protocol: stdio, actors: [agent] }
scenarios:
  - name: reads
    steps:
      - { id: before, mcp: { service: small, tool: greet } }
      - client:
          name: small-agent
          file: small-agent.yaml
          command: [node, "${{ suite.dir }}/../../servers/agent-cli.mjs"]
          recorder: tap
          actor: agent
          before: before
          script: [{ tool: greet }, { tool: list }, { tool: wipe, args: { folder: a }, fails: true }]
        claim: read
      - { mcp: { service: small, tool: greet }, proves: read }
