name: real-clients
description: Real agent CLIs call your MCP server, and a direct query finds the effect. Give it `command` or `url`, a `script` and a `query`.

vars:
  command: []           # starts the server; `{port}` in it, in `url` or in `env` stands for a free port
  url: ""               # its endpoint, if it is not on stdio
  env: {}               # the command's environment; `{work}` here or in `command` is the lane's own folder
  script: []            # the calls that each client makes; `{marker}` stands for the lane's unique value
  query: { tool: "" }   # the `tool` and `args` that find the marker afterwards; none if the script only reads
  missing_fails: false  # whether that query is an error while there is nothing to find
  clients: [claude, codex, copilot, opencode, gemini, qwen, droid, openclaw]
  client_command: ""    # replaces the client's command line
  gateway: ""           # the URL of a running `proofmark gateway`
  limit: 2m             # for one client
  subject: []           # the files under test
  waive: {}             # rule: reason

needs:
  - { assert: "size(vars.command) > 0 || vars.url != ''", hint: "--set command='[PROGRAM, ARG]' or --set url=URL" }
  - assert: "vars.query.?tool.orValue('') != '' || size(vars.script) > 0 && !toJson(vars.script).contains('{marker}')"
    hint: "--set query='{tool: NAME}', or a `script` that only reads"

include: [lib/client-proof.yaml]
secrets: ["MCP_TOKEN?"]
subject: "${{ vars.subject.map(file, path(cwd, file)) }}"
waive: "${{ vars.waive }}"
matrix: { client: "${{ vars.clients }}" }

services:
  server:
    command: "${{ vars.command.map(word, string(word).replace('{port}', string(ports.server)).replace('{work}', work)) }}"
    cwd: "${{ cwd }}"
    env: >-
      ${{ parseJson(toJson(vars.env).replace('{port}', string(ports.server))
      .replace('{work}', toJson(work).substring(1, size(toJson(work)) - 1))) }}
    mcp:
      url: "${{ vars.url.replace('{port}', string(ports.server)) }}"
      bearer: "${{ secrets.MCP_TOKEN }}"

recorders:
  tap: { service: server, protocol: "${{ vars.url == '' ? 'stdio' : 'http' }}", actors: [client] }

scenarios:
  - name: leaves-its-effect
    steps:
      - use: client-proof
        with:
          client: "${{ matrix.client }}"
          service: server
          recorder: tap
          stdio: "${{ vars.url == '' }}"
          marker: "${{ vars.query.?tool.orValue('') == '' ? '' : 'marker-' + nonce }}"
          script: "${{ size(vars.script) == 0 ? [] : parseJson(toJson(vars.script).replace('{marker}', 'marker-' + nonce)) }}"
          query: >-
            ${{ vars.query.?tool.orValue('') == '' && size(vars.script) > 0 ? vars.script[size(vars.script) - 1]
              : parseJson(toJson(vars.query).replace('{marker}', 'marker-' + nonce)) }}
          missing_fails: "${{ vars.missing_fails }}"
          command: "${{ vars.client_command }}"
          gateway: "${{ vars.gateway }}"
          limit: "${{ vars.limit }}"
