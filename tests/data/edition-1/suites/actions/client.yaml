name: client
description: A client from a file of the user's own, with a witness for each diagnosis that it can provoke.
vars: { client: none, server: none, off: none, seed: false, title: "note-${{ nonce }}", command: "", limit: 1m }
matrix: { transport: [stdio, http] }
files: [small-agent.yaml]
services:
  notes:
    command: [node, "${{ suite.dir }}/../../servers/notes.mjs", "${{ matrix.transport == 'http' ? [ports.notes] : [] }}"]
    env: { STORE: "${{ work }}/notes.txt", FAULT: "${{ vars.server }}" }
    mcp: { url: "${{ matrix.transport == 'http' ? 'http://127.0.0.1:' + string(ports.notes) + '/mcp' : '' }}" }
recorders:
  tap: { service: notes, protocol: "${{ matrix.transport }}", actors: [active, passive] }
setup:
  - each: [{ actor: active, fault: "${{ vars.client }}" }, { actor: passive, fault: "${{ vars.off }}" }]
    steps:
      - copy: { from: "${{ suite.dir }}/../../servers/agent-cli.mjs", to: "artifacts/${{ item.actor }}/agent-cli.mjs" }
      - write: { path: "artifacts/${{ item.actor }}/fault", text: "${{ item.fault }}" }
  - { if: vars.seed, write: { path: notes.txt, text: "note-${{ nonce }}\n" } }
scenarios:
  - name: stores
    steps:
      - { id: before, mcp: { service: notes, tool: list } }
      - client:
          name: small-agent
          file: small-agent.yaml
          recorder: tap
          actor: active
          server: notes
          prompt: Keep a note.
          marker: "note-${{ nonce }}"
          before: before
          command: "${{ vars.command }}"
          script:
            - { id: added, tool: add, args: { title: "${{ vars.title == 'a-list' ? ['note-' + nonce] : vars.title }}" } }
            - { tool: get, take: [{ from: added, path: /title, into: /title }] }
            - { tool: get, args: { title: missing }, fails: true }
        timeout: "${{ vars.limit }}"
        expect: { clientInfo: { name: small-agent }, format: chat }
        claim: stored
      - { mcp: { service: notes, tool: list }, proves: stored }
      - { wire: { recorder: tap, actor: active }, expect: { requests: { $some: { rpc: tools/call, tool: add } } } }
  - name: switched-off
    steps:
      - { id: before, mcp: { service: notes, tool: list } }
      - client:
          name: small-agent
          file: small-agent.yaml
          recorder: tap
          actor: passive
          integration: "off"
          marker: "off-${{ nonce }}"
          before: before
          script: [{ tool: add, args: { title: "off-${{ nonce }}" } }]
        claim: left-alone
      - { mcp: { service: notes, tool: list }, proves: left-alone }
witnesses:
  - { name: ignores-off, set: { off: ignores-off }, fails: switched-off, because: "with the integration off, the client contacted the server" }
  - &stdio { name: stale-store, set: { seed: true }, if: "matrix.transport == 'stdio'", fails: stores,
      because: "before the client ran: the store is not fresh, or the query echoes what it is asked" }
  - { <<: *stdio, name: never-starts, set: { client: never-starts }, because: "at fault: client install or config: the client never contacted the gateway, and exited with status 2" }
  - { <<: *stdio, name: hangs, set: { client: hangs, limit: 1s }, because: "hung and was stopped at the time limit" }
  - { <<: *stdio, name: posts-elsewhere, set: { client: posts-elsewhere }, because: "at fault: gateway: the client posted to" }
  - { <<: *stdio, name: has-no-key, set: { client: has-no-key }, because: "the model provider refuses this request (api-key)" }
  - { <<: *stdio, name: never-connects, set: { client: never-connects }, because: "the client did not offer `add` to the model, and never contacted the server" }
  - { <<: *stdio, name: never-lists, set: { client: never-lists }, because: "and never asked the server for its tools" }
  - { <<: *stdio, name: hides-tools, set: { client: hides-tools }, because: "although the server listed it" }
  - { <<: *stdio, name: never-calls, set: { client: never-calls }, because: "the call of `add` never reached the server; the client told the model: all done" }
  - { <<: *stdio, name: calls-another, set: { client: calls-another }, because: "the server was sent \"list\" in place of `add`" }
  - { <<: *stdio, name: changes-arguments, set: { client: changes-arguments }, because: "the arguments of `add` were changed on the way" }
  - { <<: *stdio, name: invents-results, set: { client: invents-results }, because: "the client gave the model another result for `add` than the server's" }
  - { <<: *stdio, name: quits-early, set: { client: quits-early }, because: "the client exited with status 0 before it brought back the result of `add`" }
  - { <<: *stdio, name: calls-more, set: { client: calls-more }, because: "the client called \"list\", which the script did not ask for" }
  - { <<: *stdio, name: exits-badly, set: { client: exits-badly }, because: "at fault: client behaviour: the client exited with status 4" }
  - { <<: *stdio, name: lacks-add, set: { server: lacks-add }, because: "and the server does not list it; it has: get, list" }
  - { <<: *stdio, name: bare-array, set: { server: bare-array }, because: "at fault: server: the model provider refuses this request (array-items)" }
  - { <<: *stdio, name: refuses, set: { server: refuses }, because: "at fault: server: `add` failed: disk full" }
  - { <<: *stdio, name: dies, set: { server: dies }, because: "`add` reached the server and got no reply" }
  - { <<: *stdio, name: hides-title, set: { server: hides-title }, because: "at fault: server:" }
  - { <<: *stdio, name: finds-anything, set: { server: finds-anything }, because: "`get` succeeded, and must fail" }
  - { <<: *stdio, name: forgets, set: { server: forgets }, because: "it accepted the client's calls, but a direct query does not find the marker" }
  - { <<: *stdio, name: a-list, set: { title: a-list }, because: "at fault: the suite's script: its arguments break the tool's inputSchema" }
  - { <<: *stdio, name: replaced-command, set: { command: "sh -c 'kill -9 $$'" }, because: the client never contacted the gateway }
