description: The steps that the scenarios of `reload` share.

groups:
  # Compiles an app.Value that returns `value` and the lane's nonce, and gives the class's digest.
  compile:
    args: { value:, sources: src/app/Value.java }
    steps:
      - write:
          path: my project/src/app/Value.java
          text: |
            package app;

            final class Value {
                static String current() {
                    return "${{ args.value }} ${{ nonce }}";
                }

                private Value() {}
            }
      - name: compile the edit
        id: javac
        build: { tool: javac, dir: my project, sources: ["${{ args.sources }}"], output: classes, args: [-proc:none] }
        expect: { changed: [classes/app/Value.class] }
    returns: { sha256: "${{ steps.javac.outputs['classes/app/Value.class'] }}" }

  # A build signal through MCP. 2024-11-05 answers in prose, so there only isError can be read.
  signal:
    args: { state:, owner: builder }
    steps:
      - name: the signal is acknowledged and claims no reload
        mcp: { service: mcp, tool: reclazz_build, args: { state: "${{ args.state }}", owner: "${{ args.owner }}" } }
        expect: { isError: false }
        assert:
          - "result.revision == '2024-11-05' || result.data.status == 'acknowledged'"
          - "result.revision == '2024-11-05' || result.data.state == args.state && result.data.owner == args.owner"
          - "result.revision == '2024-11-05' || result.data.reloadConfirmed == false"

  # The agent's own word that these exact bytes are live, then the application's proof of it.
  goes-live:
    args: { value:, sha256: }
    steps:
      - name: the receipt names the exact bytes
        id: receipt
        mcp: { service: mcp, tool: reclazz_verify, args: { className: app.Value, sha256: "${{ args.sha256 }}" } }
        until: 15s
        expect:
          isError: false
          data:
            status: applied
            className: app.Value
            expectedSha256: "${{ args.sha256 }}"
            observedSha256: "${{ args.sha256 }}"
            sessionId: "${{ steps.doctor.data.sessionId }}"
        assert: result.data.completedAt != ''
        claim: { name: reloaded, when: "result.data.status == 'applied'" }
        identity: { session: result.data.sessionId }
      # Asked once: `applied` means that the new code runs now.
      - name: the same instance gives the new value
        send: { service: app, line: probe, match: '^\{"pid"' }
        expect:
          json: { value: "${{ args.value }} ${{ nonce }}", pid: "${{ steps.first.json.pid }}", nonce: "${{ steps.first.json.nonce }}" }
        assert: result.json.calls > steps.first.json.calls
        proves: reloaded
        identity: { pid: result.json.pid, nonce: result.json.nonce }
      - { use: keep-pace, with: { ms: "${{ steps.receipt.elapsed_ms }}" } }

  # The application keeps `value` for a while, and the agent does not call `sha256` applied.
  stays-out:
    args: { value:, sha256:, window: "${{ vars.window }}" }
    steps:
      - name: the old value holds
        send: { service: app, line: probe, match: '^\{"pid"' }
        holds: "${{ args.window }}"
        expect:
          json: { value: "${{ args.value }} ${{ nonce }}", pid: "${{ steps.first.json.pid }}", nonce: "${{ steps.first.json.nonce }}" }
        assert: result.json.calls > steps.first.json.calls
        identity: { pid: result.json.pid, nonce: result.json.nonce }
        id: watched
      - use: outwait
        with: { line: probe, from: "${{ steps.watched.json.value }}", so_far: "${{ steps.watched.elapsed_ms }}" }
      - name: the new bytes are not applied
        id: receipt
        mcp: { service: mcp, tool: reclazz_verify, args: { className: app.Value, sha256: "${{ args.sha256 }}" } }
        expect: { isError: true, data: { status: mismatch, className: app.Value, expectedSha256: "${{ args.sha256 }}" } }
        claim: { name: applied-early, when: "result.data.status == 'applied'" }
        identity: { session: result.data.sessionId }
      - name: the last good bytes are still applied
        mcp: { service: mcp, tool: reclazz_verify, args: { className: app.Value, sha256: "${{ steps.receipt.data.observedSha256 }}" } }
        expect:
          data:
            status: applied
            className: app.Value
            expectedSha256: "${{ steps.receipt.data.observedSha256 }}"
            observedSha256: "${{ steps.receipt.data.observedSha256 }}"
        identity: { session: result.data.sessionId }

  # The file `pace` holds the slowest good reload of this lane so far, in milliseconds.
  keep-pace:
    args: { ms: }
    steps:
      - { id: pace, file: pace }
      - write: { path: pace, text: "${{ string(int(args.ms > steps.pace.json ? args.ms : steps.pace.json)) }}" }

  # A slow agent is also slow to let the wrong bytes in. So the application is asked `line` for twice
  # the pace, less the milliseconds that it was watched `so_far`, and must go on answering `from`.
  outwait:
    args: { line:, from:, so_far: 0, service: app }
    steps:
      - { id: pace, file: pace }
      - name: watch for twice the slowest good reload
        id: watch
        send: { service: "${{ args.service }}", line: "${{ args.line }}", match: '^\{"pid"' }
        until: 2m
        assert: result.json.value != args.from || result.elapsed_ms + args.so_far >= 2 * steps.pace.json
      - name: the old value holds
        value: "${{ steps.watch.json.value }}"
        expect: { value: "${{ args.from }}" }

  # The classes of `shapes` are edited with no compiler: their slot is overwritten with `value` and
  # the nonce. This leaves such a class in `drafts`, and gives its digest.
  draft:
    args: { class:, value:, from: pristine }
    steps:
      - let: { target: "drafts/${{ args.class.replace('.', '/') }}.class" }
      - copy: { from: "${{ args.from }}/${{ args.class.replace('.', '/') }}.class", to: "${{ target }}" }
      - edit:
          path: "${{ target }}"
          replace: unedited~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~
          with: "${{ (args.value + ' ' + nonce + '~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~~').substring(0, 48) }}"
      - { id: file, file: "${{ target }}" }
    returns: { path: "${{ target }}", sha256: "${{ steps.file.sha256 }}" }

  # The same, written over the watched class as a compiler would.
  put:
    args: { class:, value:, from: pristine, into: my project/classes }
    steps:
      - { id: draft, use: draft, with: { class: "${{ args.class }}", value: "${{ args.value }}", from: "${{ args.from }}" } }
      - copy: { from: "${{ steps.draft.path }}", to: "${{ args.into }}/${{ args.class.replace('.', '/') }}.class" }
    returns: "${{ steps.draft }}"

  # A build of one class, under a hold.
  build-one:
    args: { class:, value:, from: pristine }
    steps:
      - agent: { service: app, build: { state: started, owner: builder } }
      - { id: put, use: put, with: { class: "${{ args.class }}", value: "${{ args.value }}", from: "${{ args.from }}" } }
      - agent: { service: app, build: { state: ok, owner: builder } }
    returns: "${{ steps.put }}"

  # Loads a class of `shapes`, if it is not loaded yet, and gives its value.
  ask:
    args: { class: }
    steps:
      - id: answer
        send: { service: app, line: "ask ${{ args.class }}", match: '^\{"pid"' }
        identity: { pid: result.json.pid, nonce: result.json.nonce }

  # As `goes-live`, on the socket, for a class of `shapes`. `through` is a class that shows its value.
  is-live:
    args: { class:, sha256:, value:, through: "", state: "" }
    steps:
      - name: "${{ args.class }} has a receipt for its exact bytes"
        id: receipt
        agent: { service: app, verify: { class: "${{ args.class }}", sha256: "${{ args.sha256 }}" } }
        until: 15s
        expect: { data: { status: applied, observedSha256: "${{ args.sha256 }}", completedAt: { $matches: . } } }
        claim: { name: reloaded, when: "result.data.status == 'applied'" }
        identity: { session: result.data.sessionId }
      - name: "${{ args.class }} runs those bytes"
        send: { service: app, line: "ask ${{ args.through == '' ? args.class : args.through }}", match: '^\{"pid"' }
        expect: { json: { value: "${{ args.value }} ${{ nonce }}${{ args.state }}" } }
        proves: reloaded
        identity: { pid: result.json.pid, nonce: result.json.nonce }
      - { use: keep-pace, with: { ms: "${{ steps.receipt.elapsed_ms }}" } }

  # A good build of one class, after all earlier ones. Once it is live, the agent has dealt with those.
  catch-up:
    args: { class:, value: }
    steps:
      - { use: ask, with: { class: "${{ args.class }}" } }
      - use: hold-ends
      - { id: built, use: build-one, with: { class: "${{ args.class }}", value: "${{ args.value }}" } }
      - { use: is-live, with: { class: "${{ args.class }}", sha256: "${{ steps.built.sha256 }}", value: "${{ args.value }}" } }
    returns: "${{ steps.built }}"

  # A release is queued when it is acknowledged, and happens after a scan.
  hold-ends:
    - name: the hold ends
      agent: { service: app, reload: status }
      until: 15s
      expect: { data: { buildHold: none } }

  # The contract lets a watcher drop an event that comes within 100 ms of the path's last reload.
  settle:
    - sleep: 110ms

  # From 1.6 on the tool refuses an agent that cannot acknowledge a scan. The socket takes one from any.
  scan:
    - mcp: { service: mcp, tool: reclazz_scan }
      assert: result.isError == (steps.level.value.mcp_1_6 && !steps.level.value.agent_1_6)
    - agent: { service: app, scan: {} }
