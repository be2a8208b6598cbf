name: warnings
description: A lane for each warning.
matrix:
  - { rule: not-accepted, server: { quirks: ok-notifications, path: /mcp } }
  - { rule: session-expired, server: { quirks: expires, path: /mcp } }
  - { rule: unlisted-tool, server: { quirks: hides-echo } }
  - { rule: misspelt-name, server: { argument: lenght } }
  - { rule: root-combinator, server: { quirks: root-combinator } }
  - { rule: boolean-schema, server: { quirks: boolean-schema } }
  - { rule: ref-parameter, server: { quirks: ref-parameter } }
  - { rule: long-tool-name, server: { quirks: long-name } }
  - { rule: odd-tool-name, server: { quirks: spaced-name } }
services:
  odd:
    command:
      - node
      - "${{ suite.dir }}/../../servers/odd/server.mjs"
      - --quirks=${{ matrix.server.?quirks.orValue('none') }}
      - --revisions=${{ matrix.server.?speaks.orValue('2025-11-25') }}
      - "${{ matrix.server.?path.orValue('') == '' ? [] : ['--port', string(ports.odd)] }}"
    env: { REMOTE_SCHEMA: elsewhere.json }
    mcp:
      url: "${{ matrix.server.?path.orValue('') == '' ? '' : 'http://127.0.0.1:' + string(ports.odd) + matrix.server.?path.orValue('') }}"
      revision: "${{ matrix.server.?pinned.orValue('auto') }}"
scenarios:
  - name: calls
    steps:
      - mcp: { service: odd, tool: echo, args: "${{ {'text': 'café', matrix.server.?argument.orValue('length'): 4} }}" }
        assert: result.error == null || result.error.code == -32603
