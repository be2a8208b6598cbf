description: What release 1.6 added to the agent and the MCP server.

groups:
  scan-receipts:
    - id: socket
      agent: { service: app, line: SCAN request=asked, match: "^SCAN_RESULT asked " }
      timeout: 10s
    - name: a scan is acknowledged, and claims no reload
      value: "${{ parseJson(steps.socket.reply.substring('SCAN_RESULT asked '.size())) }}"
      expect:
        value: { requestId: asked, sessionId: "${{ steps.doctor.data.sessionId }}", status: queued, reloadConfirmed: false, detail: { $matches: "" } }
      assert: result.value.enqueued >= 0
    - name: MCP passes that on
      mcp: { service: mcp, tool: reclazz_scan }
      assert: >-
        !has(result.data) || !steps.level.value.mcp_1_6
          || result.data.status == 'queued' && result.data.sessionId == steps.doctor.data.sessionId
             && result.data.enqueued >= 0 && result.data.reloadConfirmed == false

  # Every result of these two tools says how little an event shows.
  observe:
    args: { tool:, args:, status:, until: 1ms }
    steps:
      - name: "reclazz_${{ args.tool }} gives `${{ args.status }}`"
        id: call
        mcp: { service: mcp, tool: "reclazz_${{ args.tool }}", args: "${{ args.args }}" }
        until: "${{ args.until }}"
        expect:
          isError: "${{ !(args.status in ['ready', 'applied', 'observed']) }}"
          data:
            status: "${{ args.status }}"
            reloadConfirmed: "${{ args.status == 'applied' }}"
            reasonCode: { $matches: "" }
            detail: { $matches: "" }
            <<: &scope { correlationScope: received_events, sourcePathConfirmed: false, editRevisionConfirmed: false }
        assert: >-
          args.tool != 'await_reload' || result.data.action == args.args.action
            && ['sessionId', 'subscriptionId', 'cursor', 'diagnostics', 'diagnosticsTruncated'].all(field, field in result.data)

  # Gives the arguments, but for the class, with which to `wait` or read `events` from now on.
  checkpoint:
    - { id: ready, use: observe, with: { tool: await_reload, args: { action: checkpoint }, status: ready } }
    - name: the checkpoint is of this JVM
      id: point
      value: "${{ steps.ready.call.data }}"
      expect: { value: { action: checkpoint, sessionId: "${{ steps.doctor.data.sessionId }}", cursor: { $matches: '^\d+$' }, diagnosticsTruncated: false } }
    - { id: of, value: { sessionId: "${{ steps.point.value.sessionId }}", subscriptionId: "${{ steps.point.value.subscriptionId }}" } }
    - { id: wait, value: "${{ merge(steps.of.value, {'action': 'wait', 'afterCursor': steps.point.value.cursor}) }}" }
    - { id: events, value: "${{ merge(steps.of.value, {'sinceCursor': steps.point.value.cursor}) }}" }

  await-reload:
    - { each: [shape.Plain, Bare], use: ask, with: { class: "${{ item }}" } }
    - use: hold-ends
    - { id: point, use: checkpoint }
    - let: { wait: "${{ merge(steps.point.wait.value, {'className': 'shape.Plain'}) }}" }
    - name: an unknown argument is refused
      mcp: { service: mcp, tool: reclazz_await_reload, args: "${{ merge(wait, {'novel': 'a'}) }}" }
      expect: { error: { code: -32602 } }
    - { agent: { service: app, reload: pause }, expect: { data: { paused: true, buildHold: none } } }
    - { id: paused, use: observe, with: { tool: await_reload, args: "${{ wait }}", status: held } }
    - agent: { service: app, build: { state: started, owner: builder } }
    - { agent: { service: app, reload: resume }, expect: { data: { paused: false, buildHold: named } } }
    - { id: plain, use: put, with: { class: shape.Plain, value: awaited } }
    - { id: bare, use: put, with: { class: Bare, value: awaited } }
    - { id: held, use: observe, with: { tool: await_reload, args: "${{ wait }}", status: held } }
    - name: it says what keeps the change out
      value: ["${{ steps.paused.call.data.admission }}", "${{ steps.held.call.data.admission }}"]
      expect: { value: [{ paused: true, buildHold: none }, { paused: false, buildHold: named }] }
    - agent: { service: app, build: { state: ok, owner: builder } }
    # `held` can still come just after the release is acknowledged.
    - id: applied
      use: observe
      with: { tool: await_reload, args: "${{ merge(wait, {'sha256': steps.plain.sha256}) }}", status: applied, until: 15s }
    - name: it has the receipt of those bytes
      value: "${{ steps.applied.call.data }}"
      expect:
        value:
          hashSource: caller
          ownerClassName: shape.Plain
          observedSha256: "${{ steps.plain.sha256 }}"
          receipt:
            status: applied
            className: shape.Plain
            observedSha256: "${{ steps.plain.sha256 }}"
            sessionId: "${{ steps.doctor.data.sessionId }}"
      claim: awaited
    - name: they are live
      send: { service: app, line: ask shape.Plain, match: '^\{"pid"' }
      expect: { json: { value: "awaited ${{ nonce }}" } }
      proves: awaited
    - { id: any, use: observe, with: { tool: await_reload, args: "${{ merge(wait, {'className': 'Bare'}) }}", status: applied, until: 15s } }
    - name: with no hash given it takes the receipt's
      value: "${{ steps.any.call.data }}"
      expect: { value: { hashSource: receipt, ownerClassName: Bare, observedSha256: "${{ steps.bare.sha256 }}" } }
    - use: hold-ends
    - { id: events, use: event-pages, with: { of: "${{ steps.point.of.value }}", since: "${{ steps.point.wait.value.afterCursor }}" } }
    - { use: await-refusal, with: { wait: "${{ steps.point.wait.value }}" } }
    # Reclazz may end a subscription when a wait runs out of time, and does on a foreign id. So later checks take a new one.
    - name: "${{ item }} is not this reload"
      each: [sha256, afterCursor, className]
      mcp:
        service: mcp
        tool: reclazz_await_reload
        args: >-
          ${{ merge(merge(wait, {'timeoutMs': '100'}),
                    {item: {'afterCursor': steps.events.all.call.data.nextCursor, 'className': 'shape.Plai', 'sha256': sha256('other')}[item]}) }}
      expect: { isError: true, data: { action: wait, reloadConfirmed: false, <<: *scope } }
    - use: await-corrupt
    - { each: [subscriptionId, sessionId], use: foreign-id, with: { key: "${{ item }}" } }
    - use: await-cancelled

  await-refusal:
    args: { wait: }
    steps:
      - use: compile-changed
      - { use: ask, with: { class: shape.Refused } }
      - { id: built, use: build-one, with: { class: shape.Refused, value: awaited, from: changed/classes } }
      - { use: receipt-is, with: { class: shape.Refused, sha256: "${{ steps.built.sha256 }}", statuses: [failed, unverified] } }
      - use: hold-ends
      # Before 1.6 an agent may word its refusal otherwise, and the wait then times out.
      - name: a reload that fails is refused, or needs a restart
        mcp:
          service: mcp
          tool: reclazz_await_reload
          args: "${{ merge(args.wait, {'className': 'shape.Refused', 'timeoutMs': steps.level.value.agent_1_6 ? '5000' : '100'}) }}"
        expect: { isError: true, data: { action: wait, reloadConfirmed: false, <<: *scope } }
        assert: result.data.status in ['refused', 'restart_required'] || !steps.level.value.agent_1_6

  # `Bare` may still have the receipt of its good bytes, and these may get neither an event nor a receipt.
  await-corrupt:
    - { id: point, use: checkpoint }
    - { use: corrupt, with: { class: Bare, then: after the wait } }
    - name: a wait for corrupt bytes is no success
      mcp: { service: mcp, tool: reclazz_await_reload, args: "${{ merge(steps.point.wait.value, {'className': 'Bare', 'timeoutMs': '100'}) }}" }
      expect: { isError: true, data: { action: wait, reloadConfirmed: false, <<: *scope } }

  foreign-id:
    args: { key: }
    steps:
      - { id: first, use: checkpoint }
      - use: observe
        with: { tool: await_reload, args: "${{ merge(steps.first.wait.value, {'className': 'Bare', args.key: 'another'}) }}", status: unavailable }
      - { id: second, use: checkpoint }
      - { use: no-rows, with: { query: "${{ merge(steps.second.events.value, {args.key: 'another'}) }}", what: "another ${{ args.key }}" } }

  no-rows:
    args: { query:, what: }
    steps:
      - name: "${{ args.what }} gives no rows"
        mcp: { service: mcp, tool: reclazz_events, args: "${{ args.query }}" }
        expect: { isError: true, data: { status: unavailable, events: [], reloadConfirmed: false, <<: *scope } }

  await-cancelled:
    - { id: point, use: checkpoint }
    - name: a wait can be cancelled
      mcp:
        service: mcp
        tool: reclazz_await_reload
        args: "${{ merge(steps.point.wait.value, {'className': 'shape.Untouched', 'timeoutMs': '60000'}) }}"
        cancel: 100ms
      expect: { cancelled: true }
    - { use: observe, with: { tool: events, args: "${{ steps.point.events.value }}", status: unavailable, until: 15s } }

  event-pages:
    args: { of:, since: }
    steps:
      - let: { query: "${{ merge(args.of, {'sinceCursor': args.since}) }}" }
      - { id: all, use: observe, with: { tool: events, args: "${{ merge(query, {'limit': '100'}) }}", status: observed } }
      - name: the events have both reloads, in ascending order
        id: rows
        value: "${{ steps.all.call.data.events }}"
        expect:
          value:
            $some: { level: RELOAD, type: reload, ownerClassName: shape.Plain, messageTruncated: false }
            $contains: { level: RELOAD, type: reload, ownerClassName: Bare }
        assert:
          - "range(result.value.size()).all(n, int(result.value[n].sequence) > int(n == 0 ? args.since : result.value[n - 1].sequence))"
          - "!steps.all.call.data.hasMore && steps.all.call.data.nextCursor == steps.all.call.data.snapshotHead"
      - { id: first, use: observe, with: { tool: events, args: "${{ merge(query, {'limit': '1'}) }}", status: observed } }
      - id: second
        use: observe
        with: { tool: events, args: "${{ merge(args.of, {'limit': '1', 'sinceCursor': steps.first.call.data.nextCursor}) }}", status: observed }
      - { id: rest, use: observe, with: { tool: events, args: "${{ merge(args.of, {'sinceCursor': steps.second.call.data.nextCursor}) }}", status: observed } }
      # A heartbeat may have come since the big page.
      - name: small pages give the rows of one big page, each once
        value: "${{ (steps.first.call.data.events + steps.second.call.data.events + steps.rest.call.data.events).slice(0, steps.rows.value.size()) }}"
        expect: { value: { $exactly: "${{ steps.rows.value }}" } }
        assert: steps.first.call.data.events.size() == 1 && steps.first.call.data.hasMore
      - name: "every filter must match: ${{ toJson(item[0]) }}"
        each:
          - [{ level: RELOAD, ownerClassName: Bare }, 1]
          - [{ level: ERROR, ownerClassName: Bare }, 0]
          - [{ ownerClassName: Bar }, 0]
          - [{ fileBasename: None.java }, 0]
        mcp: { service: mcp, tool: reclazz_events, args: "${{ merge(query, item[0]) }}" }
        expect: { data: { status: observed, reloadConfirmed: false, <<: *scope } }
        assert:
          - result.data.events.size() == item[1] && int(result.data.nextCursor) >= int(steps.all.call.data.nextCursor)
          - result.data.events.all(row, row.level == item[0].level && row.ownerClassName == item[0].ownerClassName)
      - { use: no-rows, with: { query: "${{ merge(query, {'sinceCursor': '1000000'}) }}", what: a cursor in the future } }
      - name: "a limit of ${{ item }} is refused"
        each: ["0", "101"]
        mcp: { service: mcp, tool: reclazz_events, args: "${{ merge(query, {'limit': item}) }}" }
        expect: { error: { code: -32602 } }
      - id: resource
        use: read-resource
        with: { uri: "reclazz://events/${{ args.of.sessionId }}/${{ args.of.subscriptionId }}?since=${{ args.since }}&limit=1" }
      - name: the resource is the same page
        value: "${{ steps.resource }}"
        expect: { value: { status: observed, hasMore: true, events: "${{ steps.first.call.data.events }}" } }

  read-resource:
    args: { uri: }
    steps:
      - name: a resource is one item of JSON
        id: read
        mcp: { service: mcp, resource: "${{ args.uri }}" }
        expect: { data: { contents: [{ uri: "${{ args.uri }}", mimeType: application/json }] } }
    returns: "${{ parseJson(steps.read.data.contents[0].text) }}"

  resources-and-prompt:
    - { value: "${{ steps.session.data.capabilities }}", expect: { value: { resources: {}, prompts: {} } } }
    - mcp: { service: mcp, list: resources }
      expect: { data: { resources: [{ uri: "reclazz://status" }, { uri: "reclazz://pending" }] } }
    - mcp: { service: mcp, list: resourceTemplates }
      expect: { data: { resourceTemplates: [{ uriTemplate: "reclazz://events/{session}/{subscription}?since={since}{&limit}" }] } }
    - { id: status, use: read-resource, with: { uri: "reclazz://status" } }
    - { id: pending, use: read-resource, with: { uri: "reclazz://pending" } }
    - { id: foreign, use: read-resource, with: { uri: "reclazz://events/another/another?since=0" } }
    - name: each is its tool's JSON, and unavailability is data
      value: ["${{ steps.status }}", "${{ steps.pending }}", "${{ steps.foreign }}"]
      expect: { value: [{ attached: true, port: "${{ services.app.port }}" }, { status: observed, complete: false }, { status: unavailable }] }
    - { mcp: { service: mcp, resource: "reclazz://novel" }, expect: { error: { code: -32002 } } }
    - { mcp: { service: mcp, resource: "reclazz://status?a=b" }, expect: { error: { code: -32602 } } }
    - { mcp: { service: mcp, list: prompts }, expect: { data: { prompts: { $some: { name: verify_my_last_change } } } } }
    - name: the prompt is one message of the user
      mcp: { service: mcp, prompt: verify_my_last_change }
      expect: { data: { messages: [{ role: user, content: { type: text, text: { $matches: '\S' } } }] } }
    - { mcp: { service: mcp, prompt: novel }, expect: { error: { code: -32602 } } }
