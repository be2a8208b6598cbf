name: waived
description: A lane for each fatal MCP rule, which its server breaks and the suite waives.
matrix:
  - { rule: stdout-noise, server: { quirks: banner } }
  - { rule: invalid-utf8, server: { quirks: bad-utf8 } }
  - { rule: invalid-message, server: { quirks: no-jsonrpc } }
  - { rule: oversized-message, server: { quirks: oversized } }
  - { rule: flood, server: { quirks: flood } }
  - { rule: unknown-id, server: { quirks: unknown-id } }
  - { rule: repeated-id, server: { quirks: repeated-id } }
  - { rule: result-or-error, server: { quirks: result-and-error } }
  - { rule: server-request, server: { quirks: pings-first, speaks: "2026-07-28" } }
  - { rule: redirect, server: { path: /moved } }
  - { rule: content-type, server: { quirks: "json,plain-text", path: /mcp } }
  - { rule: revision-mismatch, server: { pinned: "2025-06-18" } }
  - { rule: handshake, server: { quirks: anonymous } }
  - { rule: tool-list, server: { quirks: no-input-schema } }
  - { rule: duplicate-tool, server: { quirks: duplicate-tool } }
  - { rule: endless-pages, server: { quirks: same-page } }
  - { rule: invalid-schema, server: { quirks: invalid-schema } }
  - { rule: dangling-ref, server: { quirks: dangling-ref } }
  - { rule: remote-ref, server: { quirks: remote-ref } }
  - { rule: header-annotation, server: { quirks: bad-header, path: /mcp, speaks: "2026-07-28" } }
  - { rule: result-shape, server: { quirks: no-content } }
  - { rule: missing-structured-content, server: { quirks: text-only } }
  - { rule: output-schema, server: { quirks: breaks-schema } }
waive: "${{ {matrix.rule: 'a known quirk'} }}"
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
