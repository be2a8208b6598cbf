description: A call in 2026-07-28 passes on the handle of a task that goes on to fail.
services:
  api: { command: [node, "${{ suite.dir }}/../../servers/small.mjs", tasks], mcp: { revision: "2026-07-28", capabilities: { extensions: { io.modelcontextprotocol/tasks: {} } } } }
scenarios: [{ name: s, steps: [{ mcp: { service: api, tool: greet }, expect: { isError: false } }] }]
