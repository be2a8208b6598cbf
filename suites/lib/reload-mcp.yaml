description: The MCP server's choice of agent, its arguments, its JSON-RPC, and what it makes of odd replies.

groups:
  unavailable-target:
    - write: { path: my project/run/dead.port, text: "${{ ports.dead }}" }
    - name: "status finds no agent by ${{ item }}"
      each: [run/dead.port, run/missing.port]
      mcp: { service: mcp, tool: reclazz_status, args: { portFile: "${{ item }}" } }
      expect: { isError: false, data: { attached: false, reason: { $matches: . } } }
    - name: "reclazz_${{ item.tool }} reports a dead agent"
      each:
        - { tool: doctor, args: {}, gives: { reloadConfirmed: false } }
        - { tool: scan, args: {}, gives: { reloadConfirmed: false } }
        - { tool: pending, args: {}, gives: { complete: false } }
        - { tool: diagnose, args: { className: app.Value }, gives: { complete: false, className: app.Value } }
        - { tool: build, args: { state: started, owner: builder }, gives: { state: started, owner: builder, reloadConfirmed: false } }
        - tool: verify
          args: { className: app.Value, sha256: "${{ sha256('any') }}" }
          gives: { className: app.Value, expectedSha256: "${{ sha256('any') }}" }
        - tool: verify_batch
          args: { items: [{ className: app.Value, sha256: "${{ sha256('any') }}" }] }
          gives: { requestedCount: 1, allApplied: false, atomic: false, reloadConfirmed: false }
        - { tool: reload_control, args: { action: pause }, gives: { action: pause, reloadConfirmed: false } }
      mcp: { service: mcp, tool: "reclazz_${{ item.tool }}", args: "${{ merge(item.args, {'port': string(ports.dead)}) }}" }
      expect: { isError: true }
      assert:
        - result.revision == '2024-11-05' && !has(result.data) || result.data.status == 'unavailable'
        - "!has(result.data) || item.gives.all(key, result.data[key] == item.gives[key])"
        - item.tool != 'verify_batch' || result.data.results.map(one, [one.className, one.expectedSha256]) == [['app.Value', sha256('any')]]
    - name: none of it reached the live agent
      agent: { service: app, reload: status }
      expect: { data: { paused: false, buildHold: none } }

  malformed-input:
    - name: a bad state is refused
      mcp: { service: mcp, tool: reclazz_build, args: { state: finished, owner: builder } }
      expect: { error: { code: -32602 } }
    - name: a bad hash is refused
      mcp: { service: mcp, tool: reclazz_verify, args: { className: app.Value, sha256: not-a-hash } }
      expect: { error: { code: -32602 } }
    - name: a class name with a newline is refused
      mcp: { service: mcp, tool: reclazz_diagnose, args: { className: "app.Value\nHEALTH" } }
      expect: { error: { code: -32602 } }
    - mcp: { service: mcp, method: ping }
    - name: the application is still the one that was started
      send: { service: app, line: probe, match: '^\{"pid"' }
      expect: { json: { value: "paused ${{ nonce }}", pid: "${{ steps.first.json.pid }}", nonce: "${{ steps.first.json.nonce }}" } }
      identity: { pid: result.json.pid, nonce: result.json.nonce }

  targets:
    - use: hold-ends
    - { each: [my proj, my project 2], touch: "${{ item }}/empty" }
    - write: { path: my project/run/dead.port, text: "${{ ports.dead }}" }
    - write: { path: my project/run/garbled.port, text: not a port }
    - let: { own: { portFile: "${{ work }}/my project/run/agent.port" } }
    - name: "${{ item }} is not the project"
      each: [my proj, my project 2, my project/classes]
      mcp:
        service: mcp
        tool: reclazz_build
        args: "${{ merge(own, {'state': 'started', 'owner': 'builder', 'projectDir': work + '/' + item}) }}"
      expect: { isError: true }
      assert: "!has(result.data) || result.data.status == 'unavailable' && result.data.state == 'started' && result.data.owner == 'builder'"
    - name: a folder above the application's is a project too
      mcp: { service: mcp, tool: reclazz_doctor, args: "${{ merge(own, {'projectDir': work}) }}" }
      expect: { data: { status: observed, buildHold: none, sessionId: "${{ steps.doctor.data.sessionId }}" } }
    - name: a port file comes before hybrisHome, and an unknown key is ignored
      mcp: { service: mcp, tool: reclazz_doctor, args: "${{ merge(own, {'hybrisHome': work + '/elsewhere', 'novel': 1}) }}" }
      expect: { data: { status: observed, sessionId: "${{ steps.doctor.data.sessionId }}" } }
    - name: a port comes before a port file
      mcp: { service: mcp, tool: reclazz_doctor, args: "${{ merge(own, {'port': string(ports.dead)}) }}" }
      expect: { isError: true, data: { status: unavailable } }
    # The folder above has no port file that could give the token.
    - name: a port alone means protocol 1
      mcp: { service: mcp, tool: reclazz_doctor, args: { port: "${{ string(services.app.port) }}", projectDir: "${{ work }}" } }
      expect: { isError: "${{ steps.doctor.greeting.version == 2 }}" }
      assert: &same-jvm "result.isError ? result.data.status == 'unavailable' : result.data.sessionId == steps.doctor.data.sessionId"
    # Release 1.11.0 ignores it, and the builds after it, which have the same version, do not.
    - name: beside a port, a port file that is missing is ignored, or from 1.11 on refused
      mcp: { service: mcp, tool: reclazz_doctor, args: { port: "${{ string(services.app.port) }}", portFile: run/missing.port } }
      assert:
        - "steps.doctor.greeting.version == 2 ? result.isError : !result.isError || steps.release.value.needs_named_port_file"
        - *same-jvm
    - name: "a target of ${{ toJson(item) }} is a result, and no protocol error"
      each: [{ port: http }, { port: "0" }, { port: "65536" }, { portFile: run/garbled.port }, { portFile: run }]
      mcp: { service: mcp, tool: reclazz_doctor, args: "${{ item }}" }
      expect: { isError: true, data: { status: unavailable, reloadConfirmed: false } }

  arguments:
    args:
      hash: "${{ sha256('any') }}"
    steps:
      - name: "reclazz_${{ item[0] }} refuses ${{ item[1] }}"
        each:
          - [build, no state, { owner: builder }]
          - [build, no owner, { state: started }]
          - [build, an owner with a space, { state: started, owner: a b }]
          - [build, a long owner, { state: started, owner: "${{ args.hash }}a" }]
          - [build, an owner that is a number, { state: started, owner: 1 }]
          - [verify, no class, { sha256: "${{ args.hash }}" }]
          - [verify, no hash, { className: app.Value }]
          - [verify, a hash in upper case, { className: app.Value, sha256: "${{ args.hash.upperAscii() }}" }]
          - [verify, a short hash, { className: app.Value, sha256: "${{ args.hash.substring(1) }}" }]
          - [verify, a long hash, { className: app.Value, sha256: "${{ args.hash }}0" }]
          - [verify, a class with a space, { className: app Value, sha256: "${{ args.hash }}" }]
          - [verify, a long class, { className: "A${{ range(4).map(n, args.hash).join('') }}", sha256: "${{ args.hash }}" }]
          - [diagnose, no class, {}]
          - [reload_control, no action, {}]
          - [reload_control, an unknown action, { action: stop }]
          - [verify_batch, no items, {}]
          - [verify_batch, an empty list, { items: [] }]
          - [verify_batch, an item that is text, { items: [app.Value] }]
          - [verify_batch, 33 items, { items: "${{ range(33).map(n, {'className': 'app.C' + string(n), 'sha256': args.hash}) }}" }]
          - [verify_batch, a class twice, { items: "${{ range(2).map(n, {'className': 'app.Value', 'sha256': sha256(string(n))}) }}" }]
          - [verify_batch, an extra key, { items: [{ className: app.Value, sha256: "${{ args.hash }}", more: a }] }]
          - [verify_batch, a bad hash, { items: [{ className: app.Value, sha256: a }] }]
          - [doctor, a port that is a number, { port: 1 }]
          - [doctor, a blank port, { port: " " }]
          - [doctor, a blank path, { portFile: " " }]
          - [doctor, a control character, { portFile: "a\tb" }]
          - [doctor, a long path, { portFile: "${{ range(64).map(n, args.hash).join('') }}a" }]
          - [doctor, a project that is a file, { projectDir: marker }]
          - [doctor, a timeout of 0, { timeoutMs: "0" }]
          - [doctor, a timeout of 60001, { timeoutMs: "60001" }]
          - [doctor, a timeout in words, { timeoutMs: soon }]
          - [nothing, any call, {}]
        mcp: { service: mcp, tool: "reclazz_${{ item[0] }}", args: "${{ item[2] }}" }
        expect: { error: { code: -32602 } }
      - name: the longest timeout is accepted, and nothing reached the agent
        mcp: { service: mcp, tool: reclazz_reload_control, args: { action: status, timeoutMs: "60000" } }
        until: 15s
        expect: { data: { status: acknowledged, action: status, paused: false, buildHold: none } }

  # `bare` is the server with no options, spoken to line by line.
  bare-server:
    - { id: port, file: my project/run/agent.port }
    - write: { path: bare/.idea/reclazz/agent.port, text: "${{ steps.port.text }}" }
    - start: bare
    - connect: bare

  # `id` is that of `line`. An error that could not read it has none, and never another.
  answers:
    args: { what:, line:, reply:, id: 1 }
    steps:
      - { id: sent, send: { to: bare, text: "${{ args.line }}" } }
      - name: "${{ args.what }}"
        receive: { from: bare, since: sent, match: . }
        timeout: 10s
        expect: { json: "${{ merge(args.reply, {'jsonrpc': '2.0'}) }}" }
        assert:
          - "!has(result.json.error) || type(result.json.error.message) == type('')"
          - "!has(result.json.error) || !has(result.json.id) || result.json.id in [null, args.id]"

  json-rpc:
    - parallel:
        - name: "`--help` prints to stderr"
          run: [java, -jar, installed jars/mcp.jar, --help]
          expect: { stdout: "", stderr: { $contains: --project-dir } }
        - name: "a bad option exits with 2: ${{ item.join(' ') }}"
          each: [[--novel, a], [--port-file]]
          run: [java, -jar, installed jars/mcp.jar, "${{ item }}"]
          expect: { exit: 2, stdout: "" }
        - name: the server's version is the jar's release
          run: [java, -cp, pristine, helper.Chore, release, installed jars/mcp.jar]
          # The reference is one jar, whichever release it acts as.
          assert: result.stdout == 'null' || steps.session.data.serverInfo.version in [result.stdout, vars.release + '-reference']
        - use: bare-server
    - name: before `initialize` it speaks 2024-11-05, and finds the port file of the IDE
      rpc: { to: bare, method: tools/call, params: { name: reclazz_doctor, arguments: {} } }
      expect: { data: { isError: false, content: [{ type: text }], $without: [structuredContent] } }
    - write: { path: bare/.reclazz/agent.port, text: "${{ ports.dead }}" }
    - name: the usual port file comes before that
      rpc: { to: bare, method: tools/call, params: { name: reclazz_doctor, arguments: {} } }
      expect: { data: { isError: true } }
    - name: "a protocolVersion of ${{ toJson(item) }} is refused"
      each: [{}, { protocolVersion: " " }, { protocolVersion: 1 }]
      rpc: { to: bare, method: initialize, params: "${{ merge(item, {'capabilities': {}, 'clientInfo': {'name': 'proofmark', 'version': '1'}}) }}" }
      expect: { error: { code: -32602 } }
    - name: an unknown revision gets 2025-06-18
      rpc: { to: bare, method: initialize, params: { protocolVersion: "1999-01-01", capabilities: {}, clientInfo: { name: proofmark, version: "1" } } }
      expect: { data: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: reclazz-mcp } } }
    - rpc: { to: bare, method: notifications/initialized, notify: true }
    - name: its tools then have output schemas and annotations
      rpc: { to: bare, method: tools/list }
      expect: { data: { tools: { $every: { outputSchema: { type: object }, annotations: {} } } } }
    - each:
        - [bad JSON, '{"jsonrpc":', -32700]
        - [text after the JSON, '{"jsonrpc":"2.0","id":1,"method":"ping"} a', -32700]
        - [a NUL, "{\0}", -32700]
        - [an array, '[{"jsonrpc":"2.0","id":1,"method":"ping"}]', -32600]
        - [another version, '{"jsonrpc":"1.0","id":1,"method":"ping"}', -32600]
        - [a method that is no text, '{"jsonrpc":"2.0","id":1,"method":1}', -32600]
        - [a fraction as id, '{"jsonrpc":"2.0","id":1.5,"method":"ping"}', -32600, 1.5]
        - [an object as id, '{"jsonrpc":"2.0","id":{},"method":"ping"}', -32600, {}]
        - [an unknown method, '{"jsonrpc":"2.0","id":1,"method":"novel"}', -32601]
        - [params that are a list, '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":[]}', -32602]
        - [a call of no tool, '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{}}', -32602]
        - [arguments that are a list, '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"reclazz_doctor","arguments":[]}}', -32602]
      use: answers
      with:
        what: "${{ item[0] }} gets ${{ item[2] }}"
        line: "${{ item[1] }}"
        id: "${{ item.size() > 3 ? item[3] : 1 }}"
        # The caller of a sound request waits for its id.
        reply: "${{ merge({'error': {'code': item[2]}}, item[2] in [-32601, -32602] ? {'id': 1} : {}) }}"
    - each: ["7", 7, 'é "\', 9007199254740993]
      use: answers
      with: { what: an id is echoed as it is, line: '{"jsonrpc":"2.0","id":${{ toJson(item) }},"method":"ping"}', reply: { id: "${{ item }}", result: {} } }
    # With the 40 characters of the request, this makes 65,536.
    - let: { blanks: "${{ range(8187).map(n, '        ').join('') }}" }
    - use: answers
      with: { what: the longest line is answered, line: '${{ blanks }}{"jsonrpc":"2.0","id":1,"method":"ping"}', reply: { id: 1, result: {} } }
    - use: answers
      with: { what: a longer one gets -32600, line: '${{ blanks }} {"jsonrpc":"2.0","id":1,"method":"ping"}', reply: { error: { code: -32600 } } }
    - use: answers
      with:
        what: so does one that has a whole request past the limit
        line: '${{ blanks + blanks.substring(0, 100) }}{"jsonrpc":"2.0","id":"past the limit","method":"ping"}'
        id: past the limit
        reply: { error: { code: -32600 } }
    - rpc: { to: bare, method: notifications/novel, notify: true }
    - use: answers
      with: { what: a notification gets no reply, line: '{"jsonrpc":"2.0","id":"next","method":"ping"}', reply: { id: next, result: {} } }
    - { id: hung-up, disconnect: bare }
    - { name: it exits when its input ends, wait: { service: bare, since: hung-up }, timeout: 10s }
    - name: the rest of a line that is too long is no request
      log: bare
      assert: >-
        result.stdout.split('\n').filter(line, line.startsWith('{')).map(line, parseJson(line))
          .all(reply, !has(reply.result) || reply.id != 'past the limit')

  # The meddler stands between the server and the real agent. Each of its port files changes replies in one way.
  odd-replies:
    - { each: [shape.Plain, Bare], use: ask, with: { class: "${{ item }}" } }
    - id: built
      each: [shape.Plain, Bare]
      steps:
        - { id: one, use: build-one, with: { class: "${{ item }}", value: meddled } }
        - { use: is-live, with: { class: "${{ item }}", sha256: "${{ steps.one.sha256 }}", value: meddled } }
        - { id: item, value: { className: "${{ item }}", sha256: "${{ steps.one.sha256 }}" } }
    - touch: meddler/empty
    - start: meddler
    - let:
        calls:
          verify: "${{ steps.built[0].item.value }}"
          verify_batch: { items: "${{ steps.built.map(one, one.item.value) }}" }
          build: { state: started, owner: builder }
          reload_control: { action: status }
    - name: "reclazz_${{ item }} finds its reply among other events"
      each: [verify, verify_batch, build, reload_control]
      mcp: { service: mcp, tool: "reclazz_${{ item }}", args: "${{ merge(calls[item], {'portFile': work + '/meddler/noisy.port'}) }}" }
      assert:
        - "!has(result.data) || result.data.status == (item.startsWith('verify') ? 'applied' : 'acknowledged')"
        - item != 'verify' || [result.data.className, result.data.expectedSha256, result.data.observedSha256]
            == [calls.verify.className, calls.verify.sha256, calls.verify.sha256]
        - "item != 'verify_batch' || result.data.allApplied && result.data.requestedCount == 2
            && result.data.results.map(one, {'className': one.className, 'sha256': one.observedSha256}) == calls.verify_batch.items"
        - item != 'build' || !has(result.data) || result.data.state == 'started' && result.data.owner == 'builder'
        - item != 'reload_control' || !result.data.paused && result.data.buildHold == 'named'
    - name: "reclazz_${{ item[1] }} takes no `${{ item[0] }}` reply for a success"
      each: >-
        ${{ [['running', 'verify'], ['running', 'verify_batch'], ['other-session', 'verify_batch'], ['other-owner', 'build']]
          + ['verify', 'verify_batch', 'build', 'reload_control'].map(tool, ['other-token', tool])
          + ['verify', 'verify_batch', 'build', 'reload_control'].map(tool, ['hangs-up', tool]) }}
      mcp:
        service: mcp
        tool: "reclazz_${{ item[1] }}"
        args: "${{ merge(calls[item[1]], {'portFile': work + '/meddler/' + item[0] + '.port'}) }}"
      expect: { isError: true }
      assert:
        - "!has(result.data) || result.data.status in ['running', 'incomplete', 'unavailable']"
        - item[1] != 'verify_batch' || !result.data.allApplied && result.data.requestedCount == 2
        - item[1] != 'verify' || result.data.className == calls.verify.className && result.data.expectedSha256 == calls.verify.sha256
    - agent: { service: app, build: { state: ok, owner: builder } }
    - let: { held: { portFile: "${{ work }}/meddler/held.port", timeoutMs: "60000" } }
    - name: a silent agent is given up after timeoutMs, not the default of 5 s
      mcp: { service: mcp, tool: reclazz_verify, args: "${{ merge(calls.verify, merge(held, {'timeoutMs': '100'})) }}" }
      expect:
        isError: true
        data: { status: unavailable, className: "${{ calls.verify.className }}", expectedSha256: "${{ calls.verify.sha256 }}" }
      assert: result.elapsed_ms < 5000
    - use: bare-server
    - let: { batch: { name: reclazz_verify_batch, arguments: "${{ merge(calls.verify_batch, held) }}" } }
    - { id: first, send: { to: bare, json: { jsonrpc: "2.0", id: cancelled, method: tools/call, params: "${{ batch }}" } } }
    - log: { service: meddler, since: first, match: holding }
    - { name: "${{ item }} is served during a batch", each: [ping, tools/list], rpc: { to: bare, method: "${{ item }}" }, timeout: 10s }
    - name: a call is not
      rpc: { to: bare, method: tools/call, params: { name: reclazz_doctor, arguments: {} } }
      expect: { error: { code: -32000 } }
    - use: answers
      with: { what: the id of the batch is taken, line: '{"jsonrpc":"2.0","id":"cancelled","method":"ping"}', id: cancelled, reply: { error: { code: -32600 } } }
    - rpc: { to: bare, method: notifications/cancelled, params: { requestId: another }, notify: true }
    - name: cancelling another request leaves the batch running
      rpc: { to: bare, method: tools/call, params: { name: reclazz_doctor, arguments: {} } }
      expect: { error: { code: -32000 } }
    - rpc: { to: bare, method: notifications/cancelled, params: { requestId: cancelled }, notify: true }
    - name: cancelling the batch frees the server
      rpc: { to: bare, method: tools/call, params: { name: reclazz_doctor, arguments: {} } }
      until: 15s
    - { id: second, send: { to: bare, json: { jsonrpc: "2.0", id: abandoned, method: tools/call, params: "${{ batch }}" } } }
    - log: { service: meddler, since: second, match: holding }
    - { id: hung-up, disconnect: bare }
    - { name: the end of its input ends a batch, wait: { service: bare, since: hung-up }, timeout: 10s }
    - name: neither batch got a response
      log: bare
      assert: >-
        result.stdout.split('\n').filter(line, line.startsWith('{')).map(line, parseJson(line))
          .all(reply, !has(reply.result) || !(reply.id in ['cancelled', 'abandoned']))
    - stop: { service: meddler, kill: true }
