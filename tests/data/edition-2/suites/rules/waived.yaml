name: waived
description: A lane for each MCP rule of edition 2, which its server breaks. A fatal one is waived.
matrix:
  - { rule: message-shape, server: { quirks: loud-log } }
  - { rule: meta-key, server: { quirks: private-meta } }
  - { rule: undeclared-capability, server: { quirks: asks-roots } }
  - { rule: bad-progress, server: { quirks: stalls } }
  - { rule: request-id, server: { quirks: pings-twice } }
  - { rule: bad-cancellation, server: { quirks: cancels-ours } }
  - { rule: result-type, server: { quirks: no-result-type, speaks: "2026-07-28" } }
  - { rule: error-code, server: { quirks: "full,old-code", speaks: "2026-07-28", call: { resource: "odd://none" } } }
  - { rule: cache-hints, server: { quirks: "full,two-scopes", speaks: "2026-07-28", call: { list: resources } } }
  - { rule: unasked-log, server: { quirks: notifies-first, speaks: "2026-07-28" } }
  - { rule: input-required, server: { quirks: asks-nothing, speaks: "2026-07-28" } }
  - { rule: bad-subscription, server: { quirks: says-changed, speaks: "2026-07-28" } }
  - { rule: http-status, server: { quirks: always-200, speaks: "2026-07-28", http: true, call: { method: odd/none } } }
  - { rule: get-stream, server: { quirks: no-get-route, http: true } }
  - { rule: accepted-body, server: { quirks: says-accepted, http: true } }
  - { rule: session-id, server: { quirks: spaced-session, http: true } }
  - { rule: wrong-stream, server: { quirks: replies-on-get, http: true } }
  - { rule: event-id, server: { quirks: one-event-id, http: true } }
  - { rule: result-shape, server: { quirks: data-url } }
  - { rule: unnegotiated, server: { quirks: asks-roots, speaks: "2025-03-26", warns: true } }
  - { rule: odd-uri, server: { quirks: relative-link, warns: true } }
  - { rule: lone-surrogate, server: { quirks: half-emoji, warns: true } }
  - { rule: client-message, server: { quirks: none, warns: true, call: { method: logging/setLevel, params: { level: loud } } } }
  - { rule: sdk-refuses, server: { quirks: loose-pattern, warns: true } }
  - { rule: provider-refuses, server: { quirks: "many-tools,bare-arrays,any-char-pattern", warns: true } }
  - { rule: openapi-schema, server: { quirks: type-list, warns: true } }
waive: "${{ has(matrix.server.warns) ? {} : {matrix.rule: 'a known quirk'} }}"
services:
  odd:
    command:
      - node
      - "${{ suite.dir }}/../../released/fixtures/servers/odd/server.mjs"
      - --quirks=${{ matrix.server.quirks }}
      - --revisions=${{ matrix.server.?speaks.orValue('2025-11-25') }}
      - "${{ has(matrix.server.http) ? ['--port', string(ports.odd)] : [] }}"
    mcp: { url: "${{ has(matrix.server.http) ? 'http://127.0.0.1:' + string(ports.odd) + '/mcp' : '' }}" }
scenarios:
  - name: calls
    steps:
      - { if: "!has(matrix.server.call)", mcp: { service: odd, tool: echo, args: { text: a }, progress: true } }
      - if: has(matrix.server.call)
        mcp: { service: odd, calls: ["${{ matrix.server.call }}"] }
        assert: result.error == null || result.error.code < 0
