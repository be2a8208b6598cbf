name: mcp-contract
description: What every MCP server must do, whatever its tools are. Give it `command`, `url`, or both.

vars:
  command: []      # starts the server; `{port}` in it, in `url` or in `env` stands for a free port
  url: ""          # its endpoint, if it is not on stdio
  transport: auto  # stdio, http or sse
  env: {}          # the command's environment
  revisions: []    # the revisions that it must accept
  tool: ""         # the tool to call without its required arguments; by default one is picked
  subject: []      # the files under test
  waive: {}        # rule: reason
  fatal: []

needs:
  - { assert: "size(vars.command) > 0 || vars.url != ''", hint: "--set command='[PROGRAM, ARG]' or --set url=URL" }

secrets: ["MCP_TOKEN?"]
subject: "${{ vars.subject.map(file, path(cwd, file)) }}"
waive: "${{ vars.waive }}"
fatal: "${{ vars.fatal }}"
independent: true

services:
  server:
    command: "${{ vars.command.map(word, string(word).replace('{port}', string(ports.server))) }}"
    cwd: "${{ cwd }}"
    env: "${{ parseJson(toJson(vars.env).replace('{port}', string(ports.server))) }}"
    mcp:
      transport: "${{ vars.transport }}"
      url: "${{ vars.url.replace('{port}', string(ports.server)) }}"
      bearer: "${{ secrets.MCP_TOKEN }}"

scenarios:
  - name: discovery
    description: A session opens, and the server can list all that it declares.
    steps:
      - id: hello
        mcp: { service: server, connect: {} }
        timeout: 2m
        assert: "['tools', 'resources', 'prompts'].exists(kind, kind in result.data.capabilities)"
      - each: [tools, resources, prompts]
        mcp: { service: server, list: "${{ item }}" }
        assert: >-
          !(item in steps.hello.data.capabilities)
          || (result.error == null && result.data[item].all(one, one.name != ''))

  - name: schemas
    description: The tool list and its schemas keep the protocol's rules, and are the same when asked again.
    steps:
      - mcp: { service: server, list: tools }
        assert: >-
          !('tools' in steps.hello.data.capabilities)
          || (result.error == null
              && result.data.tools.all(tool, tool.inputSchema.type == 'object')
              && (steps.hello.data.tools.map(tool, toJson(tool)).sort() == result.data.tools.map(tool, toJson(tool)).sort()
                  || steps.hello.data.tools.all(tool, tool in result.data.tools)))

  - name: unknown-method
    steps:
      - mcp: { service: server, method: "proofmark/no-such-method" }
        expect: { error: { code: -32601 } }

  - name: unknown-tool
    description: The protocol asks for -32602; the official SDKs give an error result. Both pass.
    steps:
      - mcp: { service: server, tool: "no_such_tool_${{ nonce }}" }
        assert: >-
          result.isError
          || (result.error != null
              && result.error.code == ('tools' in steps.hello.data.capabilities ? -32602 : -32601))

  - name: bad-arguments
    description: A call without its required arguments is refused. A read-only tool is picked if there is one.
    steps:
      - id: strict
        value: "${{ steps.hello.data.tools.filter(tool, size(tool.inputSchema.?required.orValue([])) > 0) }}"
      - id: names
        value: >-
          ${{ (vars.tool == '' ? [] : [vars.tool])
          + steps.strict.value.filter(tool, tool.?annotations.?readOnlyHint.orValue(false)).map(tool, tool.name)
          + steps.strict.value.map(tool, tool.name) }}
        assert: "vars.tool == '' || steps.hello.data.tools.exists(tool, tool.name == vars.tool)"
      - name: where no tool requires an argument, the call lacks even a name
        mcp:
          service: server
          method: tools/call
          params: "${{ size(steps.names.value) > 0 ? {'name': steps.names.value[0], 'arguments': {}} : {} }}"
        assert: >-
          result.isError
          || (result.error != null && (size(steps.names.value) == 0 || result.error.code == -32602))

  - name: alive-after-errors
    steps:
      - mcp: { service: server, notify: "notifications/proofmark/unknown" }
        assert: "result.error == null || result.status < 500"
      - mcp: { service: server, raw: "{ this is not JSON", reply: false }
      - mcp:
          service: server
          method: "${{ steps.hello.revision >= '2026-07-28' ? 'server/discover' : 'ping' }}"
        expect: { error: null }

  - name: "negotiates-${{ item }}"
    description: Offered a revision, the server takes it or names another that it can work in.
    each: ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"]
    steps:
      - if: "vars.url == ''"
        steps:
          # Any status will do here, so that a bad one fails `clean-exit` alone.
          - { stop: server, assert: "result.exit != null" }
          - start: server
      - mcp: { service: server, connect: { offer: "${{ item }}" } }
        timeout: 2m
        assert:
          # Only a server that has left the handshake behind may refuse one.
          - "result.error == null || (steps.hello.revision >= '2026-07-28' && item < '2026-07-28')"
          - "result.revision == item || !(item in vars.revisions || item == steps.hello.revision)"

  - name: clean-exit
    description: A stdio server ends when its input closes, any other when it is terminated, and leaves nothing running.
    if: "size(vars.command) > 0"
    steps:
      - if: "vars.url == ''"
        stop: server
        expect: { how: closed, exit: 0 }
      - if: "vars.url != ''"
        stop: server
        expect: { how: terminated }
