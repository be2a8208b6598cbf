description: The agent's socket as a stream of lines, and the options that it is started with.

groups:
  # Opens one of the suite's `connections`, and does all that a client must to be greeted.
  knock:
    args: { connection:, port_file: }
    steps:
      - { id: port, file: "${{ args.port_file }}" }
      - connect: "${{ args.connection }}"
      - send:
          to: "${{ args.connection }}"
          # Protocol 1 takes the empty line for a bad command.
          text: "${{ steps.port.text.contains('token=') ? 'AUTH ' + steps.port.text.split('token=')[1].trim() : '' }}"

  greeted:
    args: { connection: }
    steps:
      - { id: knock, use: knock, with: { connection: "${{ args.connection }}", port_file: my project/run/agent.port } }
      - name: the greeting names the release, and the protocol of the port file
        receive: { from: "${{ args.connection }}", match: { level: CONNECTED } }
        timeout: 10s
        expect: { json: { agent: { $matches: '\S' }, version: "${{ steps.knock.port.text.contains('token=') ? 2 : 1 }}" } }

  doctor-is-whole:
    args: { report: }
    steps:
      - name: DOCTOR has every field of the contract
        value: "${{ args.report.data }}"
        expect:
          value:
            agentVersion: "${{ args.report.greeting.agent }}"
            detail: { $matches: "" }
            javaVersion: { $matches: '^\d' }
            vmName: { $matches: . }
            unwatchableDirectoryCount: 0
            watchedDirectories: { $every: { $matches: '^(/|[A-Za-z]:)' } }
        assert:
          - result.value.watchedDirectoryCount >= 2 && result.value.watchedDirectories.size() <= 8
          - result.value.watchSampleTruncated == (result.value.watchedDirectoryCount > result.value.watchedDirectories.size())

  # Sends lines on `raw`, and gives the first reply of any kind that follows.
  first-reply:
    args: { what:, lines:, matches: }
    steps:
      - { each: "${{ args.lines }}", send: { to: raw, text: "${{ item }}" } }
      - name: "${{ args.what }}"
        receive: { from: raw, match: '"message": ?"[A-Z]+_[A-Z]+ ' }
        timeout: 10s
        assert: result.json.message.matches(args.matches)

  bad-commands:
    args: { hash: "${{ sha256('any') }}" }
    steps:
      - use: first-reply
        with:
          what: a bad command gets no reply, and has no effect
          matches: '^RELOAD_STATE last status paused=false pendingClasses=\d+ pendingActions=\d+ buildHold=none$'
          lines:
            - ""
            - NONSENSE a
            - BUILD
            - BUILD finished request=a
            - BUILD started request=a request=b
            - BUILD started request=a owner=b owner=b
            - BUILD started request=a colour=red
            - BUILD started request=a stray
            - BUILD started owner=builder
            - BUILD started request=
            - BUILD started request=a owner=
            - BUILD started request=a.b
            - BUILD started request=a owner=a.b
            - BUILD started request=${{ args.hash }}a
            - BUILD started request=a owner=${{ args.hash }}a
            - doctor a
            - DOCTOR
            - DOCTOR a b
            - DOCTOR a.b
            - verify a app.Value ${{ args.hash }}
            - VERIFY a app.Value
            - VERIFY a.b app.Value ${{ args.hash }}
            - VERIFY a app/Value ${{ args.hash }}
            - VERIFY a A${{ range(4).map(n, args.hash).join('') }} ${{ args.hash }}
            - VERIFY a app.Value ${{ args.hash.upperAscii() }}
            - VERIFY a app.Value ${{ args.hash.substring(1) }}
            - VERIFY a app.Value ${{ args.hash }}0
            - VERIFY a app.Value ${{ args.hash }} b
            - reload pause request=a
            - RELOAD stop request=a
            - RELOAD pause request=a.b
            - RELOAD pause request=a request=b
            - "${{ range(8).map(n, args.hash).join('') }}"
            - RELOAD status request=last

  commands:
    - use: hold-ends
    - agent: { service: app, connection: bystander, connect: {} }
    - { use: greeted, with: { connection: raw } }
    - use: bad-commands
    - let: { hash: "${{ sha256('any') }}" }
    - use: first-reply
      with:
        what: BUILD takes any case, either order, the longest token and CRLF
        lines: ["build STARTED owner=builder request=${{ sha256('any') }}\r"]
        matches: "^BUILD_ACK ${{ sha256('any') }} started owner=builder$"
    # Whether or not the release came first, there is a hold afterwards.
    - { each: [BUILD ok request=a owner=builder, BUILD started request=again owner=builder], send: { to: raw, text: "${{ item }}" } }
    - { each: [BUILD_ACK a ok, BUILD_ACK again started], receive: { from: raw, match: "${{ item }}" }, timeout: 10s }
    - name: a start right after an `ok` keeps the hold
      agent: { service: app, reload: status }
      holds: 250ms
      expect: { data: { buildHold: named } }
    - agent: { service: app, build: { state: ok, owner: builder } }
    - use: hold-ends
    - use: first-reply
      with:
        what: a signal with no request takes effect, unanswered
        lines: [BUILD started, RELOAD status request=last]
        matches: ^RELOAD_STATE last .* buildHold=legacy$
    - { agent: { service: app, doctor: {} }, expect: { data: { buildHold: legacy } } }
    - agent: { service: app, build: { state: ok } }
    - name: the longest class name is answered
      agent: { service: app, verify: { class: "A${{ range(4).map(n, hash).join('').substring(1) }}", sha256: "${{ hash }}" } }
      timeout: 10s
      expect: { data: { status: not_observed, observedSha256: "" } }
      identity: { session: result.data.sessionId }
    - name: a reply goes to its sender alone
      agent: { connection: bystander, doctor: {} }
      assert: "result.events.all(event, !event.message.matches('^[A-Z]+_[A-Z]+ '))"
    - agent: { connection: bystander, disconnect: {} }
    - each: [health, pending, diagnose app.Value]
      steps:
        - { id: asked, agent: { service: app, line: "${{ item }}", match: . }, timeout: 10s }
        - name: "the answer to ${{ item }} goes to every client"
          receive: { from: raw, match: { message: "${{ steps.asked.reply }}" } }
          timeout: 10s
    - send: { to: raw, text: "${{ range(8).map(n, hash).join('') }}a" }
    - { name: a command of over 512 characters closes the socket, closed: raw, timeout: 10s }
    # Every 127.x address is this machine's, except on macOS. Only a socket on all interfaces has them all.
    - name: the socket listens on 127.0.0.1 alone
      if: os != 'macos'
      connect: outside
      assert: result.error != null

  authentication:
    - name: the port file has its form, and is its owner's alone
      id: port
      file: my project/run/agent.port
      expect: { text: { $matches: '^\d+\ntoken=[0-9a-f]{64}\n$' } }
      assert: os == 'windows' || result.mode == '600'
    - let: { token: "${{ steps.port.text.split('token=')[1].trim() }}" }
    - connect: late
    - let:
        wrong:
          - "AUTH ${{ token.substring(0, 63) + (token.endsWith('0') ? '1' : '0') }}"
          - "AUTH ${{ token.substring(0, 63) }}"
          - "AUTH ${{ token }}0"
          - "AUTH ${{ token.upperAscii() }}"
          - "auth ${{ token }}"
          - "AUTH "
          - RELOAD pause request=a
    - each: "${{ range(7) }}"
      steps:
        - connect: raw
        - send: { to: raw, text: "${{ wrong[item] }}" }
        - { name: a wrong first line closes the socket with no output, closed: raw, timeout: 10s, expect: { messages: [] } }
    - { name: so does silence, closed: late, timeout: 10s, expect: { messages: [] } }
    - { name: none of it took effect, agent: { service: app, reload: status }, expect: { data: { paused: false } } }
    - name: MCP takes the token from a port file that agrees with the port
      mcp: { service: mcp, tool: reclazz_doctor, args: { port: "${{ string(services.app.port) }}", portFile: run/agent.port } }
      expect: { data: { status: observed } }
    - id: encoded
      run:
        command: [java, -cp, pristine, helper.Chore, base64url]
        stdin: "watchDirs=${{ work }}/spare/classes,portFile=${{ work }}/spare/encoded.port,startupDelaySec=0"
    - { use: launch, with: { options: "reclazz-utf8:${{ steps.encoded.stdout }}" } }
    - { id: other, name: encoded options are understood, file: spare/encoded.port, expect: { exists: true } }
    - { name: each JVM has a token of its own, value: "${{ steps.other.text }}", assert: "!result.value.contains(token)" }
    - stop: { service: spare, kill: true }

  # Starts the application a second time, in `spare`, and waits until it runs.
  launch:
    args: { options: }
    steps:
      - copy: { from: pristine/app, to: spare/classes/app }
      - id: start
        start: { service: spare, args: ["-javaagent:${{ work }}/installed jars/agent.jar=${{ args.options }}", app.Main] }
      - name: the application runs
        send: { service: spare, line: probe, match: '^\{"pid"' }
        expect: { json: { value: original } }

  launch-options:
    - copy: { from: pristine/shape/Plain.class, to: "spare/a,b=c/shape/Plain.class" }
    - { each: "${{ range(8) }}", touch: "spare/folder ${{ item }}/empty" }
    - id: spare
      use: launch
      with:
        options: >-
          watchDirs=${{ work }}/spare/a,b=c;${{ range(8).map(n, work + '/spare/folder ' + string(n)).join(';')
          }},statusPort= ${{ ports.spare }} ,debounceMs=60000,startupDelaySec=0
    - name: the log counts the watched roots
      log: spare
      until: 15s
      expect: { stdout: { $contains: "] Watching 9 directories" } }
    - name: the port file is in its default place, and has the port that was asked for
      file: spare/.reclazz/agent.port
      expect: { text: { $matches: '^${{ ports.spare }}(\ntoken=[0-9a-f]{64}\n)?$' } }
    - name: DOCTOR gives a sample of the folders, and says so
      id: doctor
      agent: { port_file: spare/.reclazz/agent.port, connection: seat 0, doctor: {} }
      until: 15s
      expect: { data: { watcherState: watching, watchSampleTruncated: true, pid: "${{ string(steps.spare.start.pid) }}" } }
      assert: [result.data.watchedDirectoryCount >= 9, result.data.watchedDirectories.size() <= 8]
    - name: five clients are greeted
      each: [1, 2, 3, 4]
      agent: { port_file: spare/.reclazz/agent.port, connection: "seat ${{ item }}", connect: {} }
    # Protocol 2 closes a silent client whether or not there is a seat.
    - { use: knock, with: { connection: sixth, port_file: spare/.reclazz/agent.port } }
    - { name: a sixth is closed ungreeted, closed: sixth, timeout: 5s, expect: { messages: [] } }
    # A release scans at once, which must not switch the debounce off for later changes.
    - { each: [started, ok], agent: { connection: seat 0, build: { state: "${{ item }}" } } }
    - { agent: { connection: seat 0, reload: status }, until: 15s, expect: { data: { buildHold: none } } }
    - { each: "${{ range(5) }}", agent: { connection: "seat ${{ item }}", disconnect: {} } }
    - send: { service: spare, line: ask shape.Plain, match: '^\{"pid"' }
    - { use: put, with: { class: shape.Plain, value: too soon, into: "spare/a,b=c" } }
    - name: a change waits for the debounce
      steps: [{ use: outwait, with: { service: spare, line: ask shape.Plain, from: unedited } }]
    - stop: { service: spare, kill: true }
    - { use: launch, with: { options: "watchDirs=${{ work }}/spare/classes,portFile=${{ work }}/spare/late.port,startupDelaySec=300" } }
    - name: watching waits for the start-up delay
      log: spare
      holds: 200ms
      assert: "!result.stdout.contains('] Watching ')"
    - stop: { service: spare, kill: true }
    - if: os != 'windows'
      steps:
        - write: { path: spare/precious, text: precious }
        - run: [java, -cp, pristine, helper.Chore, link, spare/link.port, precious]
        - { use: launch, with: { options: "watchDirs=${{ work }}/spare/classes,portFile=${{ work }}/spare/link.port,startupDelaySec=0" } }
        - { name: a port file that is a link is refused, file: spare/link.port, expect: { text: precious } }
        - stop: { service: spare, kill: true }

  # `listener` has been open since `discovery`.
  event-stream:
    - name: a heartbeat comes
      receive: { from: listener, match: { level: HEARTBEAT } }
      timeout: 12s
      expect: { json: { message: "" } }
    - { id: stopped, stop: { service: app, forget: true } }
    - { id: heard, closed: listener, timeout: 10s }
    - name: every line is an event, and the greeting is the first
      value: "${{ steps.heard.messages.map(line, parseJson(line)) }}"
      expect:
        value:
          $every:
            level: { $matches: ^(CONNECTED|HEARTBEAT|INFO|OK|WARN|ERROR|RELOAD|STRUCTURAL_RELOAD|COMPILE)$ }
            message: { $matches: "" }
            timestamp: { $matches: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$' }
          $some: { level: RELOAD, message: { $matches: '^Reloaded app\.Value($|[ :])' } }
      assert:
        - result.value[0].level == 'CONNECTED'
        - "result.value.all(event, !event.message.matches('^(BUILD_ACK|BUILD_REJECTED|RELOAD_STATE|(VERIFY|DOCTOR|SCAN)_RESULT) '))"
        - "result.value.all(event, event.level != 'STRUCTURAL_RELOAD' || event.type == 'structural')"
    - let:
        clock: >-
          ${{ steps.heard.messages.map(line, parseJson(line)).map(event, {'beat': event.level in ['CONNECTED', 'HEARTBEAT'],
            'second': 3600 * int(event.timestamp.substring(11, 13)) + 60 * int(event.timestamp.substring(14, 16)) + int(event.timestamp.substring(17, 19))}) }}
    # By the agent's own clock, with 5 s to spare for a busy machine.
    - name: heartbeats come every 10 s
      value: "${{ clock.filter(event, event.beat).map(event, event.second) }}"
      assert: clock.all(event, result.value.exists(beat, (event.second - beat + 86400) % 86400 <= 15))
    - name: an orderly exit removes the port file
      file: my project/run/agent.port
      assert: "!result.exists || os == 'windows' && steps.stopped.how != 'closed'"
