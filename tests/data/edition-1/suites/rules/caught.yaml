name: caught
description: A witness for each MCP rule that can fail a scenario, with warnings and opt-in rules made fatal.
vars: { quirks: structured-error, speaks: "2025-11-25", path: "", pinned: auto, argument: length }
fatal:
  [not-accepted, session-expired, unlisted-tool, misspelt-name, root-combinator, boolean-schema, ref-parameter,
   long-tool-name, odd-tool-name, error-output-schema, text-mirrors-structured,
   "${{ vars.quirks == 'hides-echo' ? 'tool-success' : 'schema-rejects-missing' }}"]
services:
  odd:
    command:
      - node
      - "${{ suite.dir }}/../../servers/odd/server.mjs"
      - --quirks=${{ vars.quirks }}
      - --revisions=${{ vars.speaks }}
      - "${{ vars.path == '' ? [] : ['--port', string(ports.odd)] }}"
    env: { REMOTE_SCHEMA: elsewhere.json }
    mcp:
      url: "${{ vars.path == '' ? '' : 'http://127.0.0.1:' + string(ports.odd) + vars.path }}"
      revision: "${{ vars.pinned }}"
scenarios:
  - name: calls
    steps:
      - mcp: { service: odd, tool: echo, args: "${{ {'text': 'café', vars.argument: 4} }}" }
        assert: result.error == null || result.error.code == -32603
      - { mcp: { service: odd, tool: fail }, expect: { isError: true } }
witnesses:
  - { name: stdout-noise, set: { quirks: banner }, fails: calls,
      because: '[stdout-noise] odd: not a JSON-RPC message: `Server started`; log to stderr instead' }
  - { name: invalid-utf8, set: { quirks: bad-utf8 }, fails: calls,
      because: '[invalid-utf8] odd: at byte' }
  - { name: invalid-message, set: { quirks: no-jsonrpc }, fails: calls,
      because: '[invalid-message] odd: `jsonrpc` is not "2.0"' }
  - { name: flood, set: { quirks: flood }, fails: calls,
      because: '[flood] odd: over 10000 notifications in one step; the rest were dropped' }
  - { name: unknown-id, set: { quirks: unknown-id }, fails: calls,
      because: '[unknown-id] odd: a reply to request 9999, which was never sent' }
  - { name: repeated-id, set: { quirks: repeated-id }, fails: calls,
      because: 'which was answered before' }
  - { name: result-or-error, set: { quirks: result-and-error }, fails: calls,
      because: '[result-or-error] odd: a reply has both result and error' }
  - { name: server-request, set: { quirks: pings-first, speaks: "2026-07-28" }, fails: calls,
      because: '[server-request] odd: the server sent a ping request; 2026-07-28 has none' }
  - { name: redirect, set: { path: /moved }, fails: calls,
      because: 'answered 307 with Location: /mcp' }
  - { name: content-type, set: { quirks: "json,plain-text", path: /mcp }, fails: calls,
      because: '[content-type] odd: a reply of type "text/plain", not application/json or text/event-stream' }
  - { name: revision-mismatch, set: { pinned: "2025-06-18" }, fails: calls,
      because: '[revision-mismatch] odd: the suite pins 2025-06-18, and the server chose 2025-11-25' }
  - { name: handshake, set: { quirks: anonymous }, fails: calls,
      because: '[handshake] odd: serverInfo is null; it needs a name and a version' }
  - { name: tool-list, set: { quirks: no-input-schema }, fails: calls,
      because: '[tool-list] odd: tool "extra": `inputSchema` must be a schema with `type: object`' }
  - { name: duplicate-tool, set: { quirks: duplicate-tool }, fails: calls,
      because: '[duplicate-tool] odd: tool "echo": it is listed twice' }
  - { name: endless-pages, set: { quirks: same-page }, fails: calls,
      because: '[endless-pages] odd: tools/list gave the same page again, with cursor ""' }
  - { name: invalid-schema, set: { quirks: invalid-schema }, fails: calls,
      because: '[invalid-schema] odd: tool "extra": inputSchema: at /properties/a/type' }
  - { name: dangling-ref, set: { quirks: dangling-ref }, fails: calls,
      because: '[dangling-ref] odd: tool "extra": outputSchema: $ref "#/$defs/gone" at #/properties/a leads nowhere' }
  - { name: remote-ref, set: { quirks: remote-ref }, fails: calls,
      because: '[remote-ref] odd: tool "extra": outputSchema: it refers to "elsewhere.json", outside itself, which is never fetched' }
  - { name: header-annotation, set: { quirks: bad-header, path: /mcp, speaks: "2026-07-28" }, fails: calls,
      because: '[header-annotation] odd: tool "extra": x-mcp-header at #/properties/a is not on a string, integer or boolean' }
  - { name: result-shape, set: { quirks: no-content }, fails: calls,
      because: '[result-shape] odd: tool "echo": the result has no `content` array' }
  - { name: missing-structured-content, set: { quirks: text-only }, fails: calls,
      because: '[missing-structured-content] odd: tool "echo": the result has no structuredContent, though there is an outputSchema' }
  - { name: output-schema, set: { quirks: breaks-schema }, fails: calls,
      because: '[output-schema] odd: tool "echo": the result breaks its outputSchema: at /length: "long" is not of type "integer"' }
  - { name: not-accepted, set: { quirks: ok-notifications, path: /mcp }, fails: calls,
      because: '[not-accepted] odd: a notification or response got HTTP 200 OK, not 202' }
  - { name: session-expired, set: { quirks: expires, path: /mcp }, fails: calls,
      because: '[session-expired] odd: tools/call got HTTP 404, so a new session was opened' }
  - { name: unlisted-tool, set: { quirks: hides-echo }, fails: calls,
      because: '[unlisted-tool] odd: tool "echo": it succeeded but is not in the tool list, so no schema applies' }
  - { name: misspelt-name, set: { argument: lenght }, fails: calls,
      because: '[misspelt-name] odd: tool "echo": it has no argument "lenght", but has "length"' }
  - { name: root-combinator, set: { quirks: root-combinator }, fails: calls,
      because: '[root-combinator] odd: tool "extra": inputSchema has `anyOf` at its root' }
  - { name: boolean-schema, set: { quirks: boolean-schema }, fails: calls,
      because: '[boolean-schema] odd: tool "extra": inputSchema#/properties/a is `true`, not an object' }
  - { name: ref-parameter, set: { quirks: ref-parameter }, fails: calls,
      because: '[ref-parameter] odd: tool "extra": inputSchema#/properties/a is behind $ref "#/$defs/a"' }
  - { name: long-tool-name, set: { quirks: long-name }, fails: calls,
      because: 'its name has 65 characters, over 64' }
  - { name: odd-tool-name, set: { quirks: spaced-name }, fails: calls,
      because: '[odd-tool-name] odd: tool "my tool": a name should be up to 128 letters, digits, `_`, `-` or `.`' }
  - { name: error-output-schema, set: { quirks: none }, fails: calls,
      because: '[error-output-schema] odd: tool "fail": it failed with "disk full", and the result has no structuredContent, though there is an outputSchema' }
  - { name: text-mirrors-structured, set: { quirks: text-differs }, fails: calls,
      because: '[text-mirrors-structured] odd: tool "echo": no text block holds the same JSON as structuredContent' }
  - { name: schema-rejects-missing, set: { quirks: lax-schema }, fails: calls,
      because: '[schema-rejects-missing] odd: tool "echo": its outputSchema accepts this result whichever field is removed' }
  - { name: too-deep, set: { quirks: bottomless }, fails: calls,
      because: '[too-deep] odd: a value is nested more than 100 levels deep' }
