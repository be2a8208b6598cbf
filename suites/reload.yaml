name: reload
description: A live JVM reloads exactly the bytes of a good build, and nothing else, through the agent's socket and its MCP server. Give it `sdk` for a lane on the official MCP SDK.

vars:
  agent: ""        # the agent jar under test; empty for the reference
  mcp: ""          # the MCP jar under test; empty for the reference
  sdk: ""          # a folder whose node_modules has the official MCP SDK; adds the lane `sdk`
  window: 500ms    # how long held output is watched at least, beside the 1.5 s after a failed build
  long_hold: none  # a duration: also watches a hold, and then a pause, for that long
  walk: 0          # also takes this many random moves of the model `gate`
  seed: "1"        # of that walk
  hold: true       # false leaves out the hold around the failed build, for a witness
  fault: none      # a defect to switch on in the reference pair
  protocol: 1      # the reference agent's socket protocol
  release: none    # a release of Reclazz, such as 1.7.2, for the reference pair to act as
  watcher: "${{ os == 'macos' ? 'polls' : 'events' }}"  # how the JDK watches files; one that polls sees only their times

matrix:
  client: "${{ ['2025-06-18', '2024-11-05'] + (vars.sdk == '' ? [] : ['sdk']) }}"

requires:
  java: ">=17"
  javac: ">=17"
  node: { version: ">=22", if: "matrix.client == 'sdk'" }

include: [lib/reference.yaml, lib/reload-steps.yaml, lib/reload-gate.yaml, lib/reload-classes.yaml, lib/reload-failures.yaml,
          lib/reload-socket.yaml, lib/reload-mcp.yaml, lib/reload-later.yaml, lib/reload-restarts.yaml]
files: [../projects/plain, ../projects/shapes, ../projects/shapes-changed, ../projects/helpers, ../fixtures/sdk-client/bridge.mjs]

subject:
  - { name: agent, path: "${{ work }}/installed jars/agent.jar", reference: "${{ vars.agent == '' }}" }
  - { name: mcp, path: "${{ work }}/installed jars/mcp.jar", reference: "${{ vars.mcp == '' }}" }

fatal: [error-output-schema, text-mirrors-structured, schema-rejects-missing, tool-coverage]

# The contract leaves the words of these to the subject.
varies: [detail, source, reason, nextActions, health, lines, description, error.message]

setup:
  - copy: { from: "${{ suite.dir }}/../projects/plain", to: my project }
  - { each: [shapes, helpers], copy: { from: "${{ suite.dir }}/../projects/${{ item }}", to: my project/more sources } }
  - use: write-crowd
  - write: { path: my project/marker, text: "${{ nonce }}" }
  - write: { path: elsewhere/marker, text: not the project }
  - write: { path: pace, text: "0" }
  - parallel:
      - use: install-subject
        with: { agent: "${{ vars.agent }}", mcp: "${{ vars.mcp }}", into: installed jars }
      - name: compile the application
        id: original
        build: { tool: javac, dir: my project, sources: [src, more sources], output: classes, cache: true }
  - copy: { from: my project/classes, to: pristine }
  - move: { from: my project/classes/second, to: my project/more classes/second }
  - remove: my project/classes/late
  - { name: "the agent says that it is watching, as Reclazz does", start: app }

services:
  app:
    cwd: my project
    command:
      - java
      - -XX:TieredStopAtLevel=1
      - -Dproofmark.fault=${{ vars.fault }}
      - -Dproofmark.protocol=${{ vars.protocol }}
      - -Dproofmark.release=${{ vars.release }}
      - "-javaagent:${{ work }}/installed jars/agent.jar=watchDirs=${{ work }}/my project/classes;${{ work }}/my project/more classes,\
         portFile=${{ work }}/my project/run/agent.port,startupDelaySec=0,debounceMs=100"
      - -cp
      - classes${{ pathsep }}more classes
      - app.Main
    port: { file: my project/run/agent.port }
    ready: { log: "] Watching " }
    timeout: 15s
    stdin: open
  mcp:
    cwd: elsewhere
    command:
      - java
      - -XX:TieredStopAtLevel=1
      - -Dproofmark.fault=${{ vars.fault }}
      - -Dproofmark.release=${{ vars.release }}
      - -jar
      - ${{ work }}/installed jars/mcp.jar
      - --project-dir
      - ${{ work }}/my project
      - --port-file
      - run/agent.port
    mcp:
      transport: stdio
      revision: "${{ matrix.client == 'sdk' ? '2025-06-18' : matrix.client }}"
      bridge: "${{ matrix.client == 'sdk' ? ['node', suite.dir + '/../fixtures/sdk-client/bridge.mjs', path(cwd, vars.sdk)] : [] }}"
  # The application again, which each start gives its agent and its main class.
  spare:
    cwd: spare
    command:
      - java
      - -XX:TieredStopAtLevel=1
      - -Dproofmark.fault=${{ vars.fault }}
      - -Dproofmark.protocol=${{ vars.protocol }}
      - -Dproofmark.release=${{ vars.release }}
      - -cp
      - classes${{ pathsep }}a,b=c
    start: manual
  bare:
    cwd: bare
    command: [java, -XX:TieredStopAtLevel=1, "-Dproofmark.fault=${{ vars.fault }}", -jar, "${{ work }}/installed jars/mcp.jar"]
    start: manual
  meddler:
    cwd: meddler
    command: [java, -XX:TieredStopAtLevel=1, -cp, ../pristine, helper.Meddler, ../my project/run/agent.port]
    ready: { log: ready }
    stdin: open
    start: manual

connections:
  listener: { tcp: "${{ services.app.port }}", start: manual }
  raw: { tcp: "${{ services.app.port }}", start: manual }
  late: { tcp: "${{ services.app.port }}", start: manual }
  outside: { tcp: "127.0.0.2:${{ services.app.port }}", start: manual }
  sixth: { tcp: "${{ ports.spare }}", start: manual }
  bare: { service: bare, start: manual }

scenarios:
  - name: discovery
    steps:
      - id: first
        send: { service: app, line: probe, match: '^\{"pid"' }
        expect: { json: { value: original, calls: 1 } }
        identity: { pid: result.json.pid, nonce: result.json.nonce }
      - name: the agent has every capability that the suite needs
        id: doctor
        agent: { service: app, doctor: {}, within: 5s }
        until: 5s
        expect:
          data:
            status: observed
            watcherState: watching
            buildOwnershipSupported: true
            verifySupported: true
            scanSupported: true
            buildHold: none
            reloadConfirmed: false
        assert: [result.data.sessionId != '', result.data.watchedDirectoryCount > 0]
        identity: { session: result.data.sessionId, jvm: result.data.javaVersion }
      - { use: doctor-is-whole, with: { report: "${{ steps.doctor }}" } }
      - { use: greeted, with: { connection: listener } }
      - name: it runs in the application's process
        value: "${{ steps.doctor.data.pid }}"
        expect: { value: "${{ steps.first.json.pid }}" }
      - name: its working directory is the project
        file: "${{ steps.doctor.data.workingDirectory }}/marker"
        expect: { text: "${{ nonce }}" }
      - name: handshake
        id: session
        mcp: { service: mcp, connect: {} }
        expect: { data: { serverInfo: { name: reclazz-mcp, version: { $matches: '^\d+\.\d+\.\d+' } } } }
      - name: a release from 1.6 on offers what 1.6 added
        id: level
        value:
          agent_1_6: "${{ has(steps.doctor.data.scanCompletionSupported) && steps.doctor.data.scanCompletionSupported }}"
          mcp_1_6: "${{ steps.session.data.tools.exists(tool, tool.name in ['reclazz_await_reload', 'reclazz_events']) }}"
        assert:
          - result.value.agent_1_6 || !steps.doctor.greeting.agent.matches('^1[.]([6-9]|[1-9][0-9])[.]')
          - result.value.mcp_1_6 || !steps.session.data.serverInfo.version.matches('^1[.]([6-9]|[1-9][0-9])[.]')
        identity:
          level: >-
            'agent ' + (result.value.agent_1_6 ? '1.6' : '1.4') + ', MCP ' + (result.value.mcp_1_6 ? '1.6' : '1.4')
              + ', protocol ' + string(steps.doctor.greeting.version)
      # What Reclazz does in some releases only. A version of another form is held to the newest.
      - id: release
        value:
          warns_of_interfaces: "${{ steps.doctor.greeting.agent.matches('^1[.][0-9][.]') }}"
          fails_two_loaders: "${{ !steps.doctor.greeting.agent.matches('^1[.][0-9][.]') }}"
          keeps_receipt_past_corrupt: "${{ !steps.doctor.greeting.agent.matches('^1[.][0-7][.]') }}"
          needs_named_port_file: "${{ !steps.session.data.serverInfo.version.matches('^1[.]([0-9]|10)[.]') }}"
      - mcp: { service: mcp, method: ping }
      - name: "reclazz_${{ item }} is listed"
        each: [status, doctor, scan, pending, diagnose, build, verify, verify_batch, reload_control]
        value: "${{ steps.session.data.tools.filter(tool, tool.name == 'reclazz_' + item) }}"
        assert:
          - result.value.size() == 1
          - matrix.client == '2024-11-05' || result.value[0].outputSchema.type == 'object'
      - name: MCP finds the same JVM, and claims no reload
        mcp: { service: mcp, tool: reclazz_doctor }
        expect:
          data:
            status: observed
            pid: "${{ steps.first.json.pid }}"
            sessionId: "${{ steps.doctor.data.sessionId }}"
            workingDirectory: "${{ steps.doctor.data.workingDirectory }}"
            agentVersion: "${{ steps.doctor.data.agentVersion }}"
            javaVersion: "${{ steps.doctor.data.javaVersion }}"
            vmName: "${{ steps.doctor.data.vmName }}"
            buildOwnershipSupported: true
            verifySupported: true
            scanSupported: true
            buildHold: none
            reloadConfirmed: false
        assert: result.data.clientWorkingDirectory != result.data.workingDirectory
        identity: { pid: result.data.pid, session: result.data.sessionId }
      - name: its own project is accepted by name
        mcp:
          service: mcp
          tool: reclazz_doctor
          args: { projectDir: "${{ work }}/my project", portFile: "${{ work }}/my project/run/agent.port" }
        expect: { data: { status: observed, sessionId: "${{ steps.doctor.data.sessionId }}" } }
      - name: another project is refused
        mcp:
          service: mcp
          tool: reclazz_doctor
          args: { projectDir: "${{ work }}/elsewhere", portFile: "${{ work }}/my project/run/agent.port" }
        expect: { isError: true, data: { status: unavailable } }

  - name: successful-reload
    steps:
      - { use: signal, with: { state: started } }
      - name: the build has the hold
        agent: { service: app, doctor: {} }
        expect: { data: { buildHold: named } }
      - { id: edited, use: compile, with: { value: edited } }
      - { use: signal, with: { state: ok } }
      - { use: goes-live, with: { value: edited, sha256: "${{ steps.edited.sha256 }}" } }
      # With no signal a reload also waits for the debounce, which the windows below must outlast.
      - { use: ask, with: { class: shape.Plain } }
      - use: hold-ends
      - { id: unsignalled, use: put, with: { class: shape.Plain, value: no signal } }
      - { use: is-live, with: { class: shape.Plain, sha256: "${{ steps.unsignalled.sha256 }}", value: no signal } }

  - name: mixed-batch
    steps:
      - name: a batch of the applied class alone is complete
        mcp:
          service: mcp
          tool: reclazz_verify_batch
          args: { items: [{ className: app.Value, sha256: "${{ steps.edited.sha256 }}" }] }
        expect:
          data:
            status: applied
            allApplied: true
            requestedCount: 1
            sessionId: "${{ steps.doctor.data.sessionId }}"
            results:
              - &applied
                className: app.Value
                status: applied
                expectedSha256: "${{ steps.edited.sha256 }}"
                observedSha256: "${{ steps.edited.sha256 }}"
      - name: with a class that was never reloaded it is incomplete
        mcp:
          service: mcp
          tool: reclazz_verify_batch
          args:
            items:
              - { className: app.Value, sha256: "${{ steps.edited.sha256 }}" }
              - { className: app.Service, sha256: "${{ steps.original.outputs['classes/app/Service.class'] }}" }
        expect:
          isError: true
          data:
            status: incomplete
            allApplied: false
            requestedCount: 2
            atomic: false
            reloadConfirmed: false
            results:
              - *applied
              - className: app.Service
                status: not_observed
                expectedSha256: "${{ steps.original.outputs['classes/app/Service.class'] }}"
                observedSha256: ""
        claim: { name: whole-batch, when: result.data.allApplied }
        identity: { session: result.data.sessionId }

  - name: failed-build-hold
    steps:
      - if: vars.hold
        agent: { service: app, connection: build, build: { state: started, owner: builder } }
      - { id: partial, use: compile, with: { value: partial } }
      - write: { path: my project/src/app/Service.java, text: "package app; class Service { int number = \"text\"; }" }
      - name: the rest of the build fails in the compiler
        build: { tool: javac, dir: my project, sources: [src/app/Service.java], output: classes, args: [-proc:none, -XDrawDiagnostics] }
        expect: { exit: 1, changed: [], stderr: { $contains: compiler.err.prob.found.req } }
      - if: vars.hold
        steps:
          - agent: { connection: build, build: { state: failed, owner: builder } }
          - agent: { connection: build, scan: {} }
          - name: the hold survives SCAN
            agent: { connection: build, doctor: {} }
            expect: { data: { buildHold: named } }
          - agent: { connection: build, disconnect: {} }
          - name: the hold survives a disconnect
            agent: { service: app, doctor: {} }
            expect: { data: { buildHold: named } }
      - use: scan
      - parallel:
          - { use: stays-out, with: { value: edited, sha256: "${{ steps.partial.sha256 }}", window: 1500ms } }
          # Each of these listens for half a second, which the window has to spare.
          - steps:
              - mcp: { service: mcp, tool: reclazz_pending }
                assert: "!has(result.data) || result.data.status == 'observed' && !result.data.complete && result.data.lines.size() > 0"
              - mcp: { service: mcp, tool: reclazz_diagnose, args: { className: app.Value } }
                assert: "!has(result.data) || result.data.className == 'app.Value' && !result.data.complete && result.data.lines.size() > 0"

  # MCP reports a refusal just as it does a dead agent, so each is shown on the socket.
  - name: competing-owner
    steps:
      - name: "another owner's ${{ item }} is refused"
        each: [started, ok, failed]
        agent: { service: app, build: { state: "${{ item }}", owner: rival } }
        expect: { accepted: false }
      - name: an unowned ok is refused
        agent: { service: app, build: { state: ok } }
        expect: { accepted: false }
      - name: MCP does not call the refusal a success
        mcp: { service: mcp, tool: reclazz_build, args: { state: ok, owner: rival } }
        expect: { isError: true }
        assert: "!has(result.data) || result.data.status == 'unavailable' && result.data.state == 'ok' && result.data.owner == 'rival'"
      - name: the hold survives the refusals
        agent: { service: app, doctor: {} }
        expect: { data: { buildHold: named } }
      - parallel:
          - { use: stays-out, with: { value: edited, sha256: "${{ steps.partial.sha256 }}" } }
          # This one listens for half a second too.
          - mcp: { service: mcp, tool: reclazz_status }
            expect:
              data:
                attached: true
                agent: "${{ steps.doctor.greeting.agent }}"
                protocol: "${{ steps.doctor.greeting.version }}"
                port: "${{ services.app.port }}"
            assert: result.data.health.size() > 0

  - name: recovery
    steps:
      - { use: signal, with: { state: started } }
      - copy: { from: "${{ suite.dir }}/../projects/plain/src/app/Service.java", to: my project/src/app/Service.java }
      - { id: recovered, use: compile, with: { value: recovered, sources: src } }
      - { use: outwait, with: { line: probe, from: "edited ${{ nonce }}" } }
      - { use: signal, with: { state: ok } }
      - { use: goes-live, with: { value: recovered, sha256: "${{ steps.recovered.sha256 }}" } }
      - name: the hold is released, and DOCTOR claims no reload even after one
        agent: { service: app, doctor: {} }
        expect: { data: { status: observed, buildHold: none, reloadConfirmed: false, sessionId: "${{ steps.doctor.data.sessionId }}" } }

  - name: pause-resume
    steps:
      - mcp: { service: mcp, tool: reclazz_reload_control, args: { action: pause } }
        expect: { data: { status: acknowledged, paused: true, buildHold: none, reloadConfirmed: false } }
      - { id: paused, use: compile, with: { value: paused } }
      - use: scan
      - { use: stays-out, with: { value: recovered, sha256: "${{ steps.paused.sha256 }}" } }
      - name: the change is pending
        agent: { service: app, reload: status }
        until: 15s
        expect: { data: { paused: true, buildHold: none, pendingClasses: 1 } }
      - { use: signal, with: { state: started } }
      - name: resume does not release a build hold
        mcp: { service: mcp, tool: reclazz_reload_control, args: { action: resume } }
        expect: { data: { paused: false, buildHold: named } }
      - { use: stays-out, with: { value: recovered, sha256: "${{ steps.paused.sha256 }}" } }
      # The build ends under a second pause, so that resume alone is what lets the change through.
      - { agent: { service: app, reload: pause }, expect: { data: { paused: true, buildHold: named } } }
      - { use: signal, with: { state: ok } }
      - name: the hold is gone and the change still pending
        mcp: { service: mcp, tool: reclazz_reload_control, args: { action: status } }
        until: 15s
        expect: { data: { paused: true, buildHold: none, pendingClasses: 1 } }
      - { use: outwait, with: { line: probe, from: "recovered ${{ nonce }}" } }
      - mcp: { service: mcp, tool: reclazz_reload_control, args: { action: resume } }
        expect: { data: { paused: false, buildHold: none, reloadConfirmed: false } }
      - { use: goes-live, with: { value: paused, sha256: "${{ steps.paused.sha256 }}" } }

  - name: stale-receipt
    steps:
      - name: bytes that were live once are a mismatch now
        mcp: { service: mcp, tool: reclazz_verify, args: { className: app.Value, sha256: "${{ steps.recovered.sha256 }}" } }
        expect:
          isError: true
          data:
            status: mismatch
            className: app.Value
            expectedSha256: "${{ steps.recovered.sha256 }}"
            observedSha256: "${{ steps.paused.sha256 }}"
        claim: { name: stale-bytes, when: "result.data.status == 'applied'" }
        identity: { session: result.data.sessionId }

  - { name: unavailable-target, steps: [{ use: unavailable-target }] }
  - { name: malformed-input, steps: [{ use: malformed-input }] }
  - { name: many-classes, steps: [{ use: many-classes }] }
  - { name: state-in-the-class, steps: [{ use: state-is-kept }] }
  - { name: kinds-of-edit, steps: [{ use: kinds-of-edit }] }
  - { name: failed-reloads, steps: [{ use: failed-reloads }] }
  - { name: near-misses, steps: [{ use: near-misses }] }
  - { name: gate-tour, steps: [{ use: gate-begins }], tour: gate, teardown: [{ use: gate-ends }] }
  - name: gate-walk
    if: vars.walk > 0
    steps: [{ use: gate-begins }]
    walk: { model: gate, moves: "${{ vars.walk }}", seed: "${{ vars.seed }}" }
    teardown: [{ use: gate-ends }]
  - name: long-hold
    if: vars.long_hold != 'none'
    steps:
      - use: kept-out
        with:
          close: [{ build: { state: started, owner: builder } }, { build: { state: failed, owner: builder } }]
          open: { build: { state: ok, owner: builder } }
          value: long hold
          window: "${{ vars.long_hold }}"
      - { use: kept-out, with: { close: [{ reload: pause }], open: { reload: resume }, value: long pause, window: "${{ vars.long_hold }}" } }
  - { name: commands, steps: [{ use: commands }] }
  - { name: launch-options, steps: [{ use: launch-options }] }
  - { name: authentication, when: steps.doctor.greeting.version == 2, steps: [{ use: authentication }] }
  - { name: mcp-targets, steps: [{ use: targets }] }
  - { name: mcp-arguments, steps: [{ use: arguments }] }
  - { name: mcp-json-rpc, steps: [{ use: json-rpc }] }
  - { name: mcp-odd-replies, steps: [{ use: odd-replies }] }
  - { name: scan-receipts, when: steps.level.value.agent_1_6, steps: [{ use: scan-receipts }] }
  - { name: await-reload, when: steps.level.value.mcp_1_6, steps: [{ use: await-reload }] }
  - { name: resources-and-prompt, when: steps.level.value.mcp_1_6, steps: [{ use: resources-and-prompt }] }
  - { name: server-killed, steps: [{ use: server-killed }] }
  - { name: event-stream, steps: [{ use: event-stream }] }
  - { name: jvm-killed, steps: [{ use: jvm-killed }] }

witnesses:
  # This one needs no help from the subject, so it also runs on a real release. The probe must
  # see the failed build's value.
  - { name: no-hold, set: { hold: false }, fails: failed-build-hold, because: '"partial ' }

  # Faults in the reference agent.
  - { name: wrong-pid, set: { fault: wrong-pid }, if: "vars.agent == ''",
      fails: discovery, because: the application's process }
  - { name: applied-without-redefining, set: { fault: applied-without-redefining }, if: "vars.agent == ''",
      fails: successful-reload, because: the same instance gives the new value }
  - { name: instance-state-lost, set: { fault: instance-state-lost }, if: "vars.agent == ''",
      fails: successful-reload, because: result.json.calls }
  - { name: hold-ignored, set: { fault: hold-ignored }, if: "vars.agent == ''",
      fails: failed-build-hold, because: the old value holds }
  - { name: scan-releases-hold, set: { fault: scan-releases-hold }, if: "vars.agent == ''",
      fails: failed-build-hold, because: the hold survives SCAN }
  - { name: disconnect-releases-hold, set: { fault: disconnect-releases-hold }, if: "vars.agent == ''",
      fails: failed-build-hold, because: the hold survives a disconnect }
  - { name: applied-for-any-hash, set: { fault: applied-for-any-hash }, if: "vars.agent == ''",
      fails: failed-build-hold, because: the new bytes are not applied }
  - { name: other-owner-starts, set: { fault: other-owner-starts }, if: "vars.agent == ''",
      fails: competing-owner, because: owner's started is refused }
  - { name: other-owner-releases, set: { fault: other-owner-releases }, if: "vars.agent == ''",
      fails: competing-owner, because: owner's ok is refused }
  - { name: unowned-ok-releases, set: { fault: unowned-ok-releases }, if: "vars.agent == ''",
      fails: competing-owner, because: an unowned ok is refused }
  - { name: rejected-ok-releases, set: { fault: rejected-ok-releases }, if: "vars.agent == ''",
      fails: competing-owner, because: the hold survives the refusals }
  - { name: failed-hold-sticks, set: { fault: failed-hold-sticks }, if: "vars.agent == ''",
      fails: recovery, because: the receipt names the exact bytes }
  - { name: pause-ignored, set: { fault: pause-ignored }, if: "vars.agent == ''",
      fails: pause-resume, because: the old value holds }
  - { name: scan-overrides-pause, set: { fault: scan-overrides-pause }, if: "vars.agent == ''",
      fails: pause-resume, because: the old value holds }
  - { name: resume-releases-hold, set: { fault: resume-releases-hold }, if: "vars.agent == ''",
      fails: pause-resume, because: resume does not release a build hold }
  - { name: stale-receipt-applied, set: { fault: stale-receipt-applied }, if: "vars.agent == ''",
      fails: stale-receipt, because: a mismatch now }
  - { name: first-class-only, set: { fault: first-class-only }, if: "vars.agent == ''",
      fails: many-classes, after: [discovery], because: runs those bytes }
  - { name: version-overstated, set: { fault: version-overstated, release: 1.7.2 }, if: "vars.agent == ''",
      fails: many-classes, after: [discovery], because: an interface is applied }
  - { name: static-state-lost, set: { fault: static-state-lost }, if: "vars.agent == ''",
      fails: state-in-the-class, after: [discovery], because: runs those bytes }
  - { name: newer-only, set: { fault: newer-only }, if: "vars.agent == ''",
      fails: kinds-of-edit, after: [discovery], because: has a receipt for its exact bytes }
  - { name: scan-ignored, set: { fault: scan-ignored, watcher: events }, if: "vars.agent == ''",
      fails: kinds-of-edit, after: [discovery], because: has a receipt for its exact bytes }
  - { name: twin-is-applied, set: { fault: twin-is-applied, watcher: polls }, if: "vars.agent == ''",
      fails: kinds-of-edit, after: [discovery], because: does what its receipt says }
  - { name: edits-count-as-actions, set: { fault: edits-count-as-actions }, if: "vars.agent == ''",
      fails: kinds-of-edit, after: [discovery], because: only the deletion may wait as an action }
  - { name: refusal-is-applied, set: { fault: refusal-is-applied }, if: "vars.agent == ''",
      fails: failed-reloads, after: [discovery], because: does what its receipt says }
  - { name: corrupt-is-applied, set: { fault: corrupt-is-applied, release: 1.11.0 }, if: "vars.agent == ''",
      fails: failed-reloads, after: [discovery], because: corrupt bytes are not applied }
  - { name: failed-but-redefined, set: { fault: failed-but-redefined, release: 1.11.0 }, if: "vars.agent == ''",
      fails: failed-reloads, after: [discovery], because: shape.Twice does what its receipt says }
  - { name: owner-ignores-case, set: { fault: owner-ignores-case }, if: "vars.agent == ''",
      fails: near-misses, after: [discovery], because: nearly the holder }
  - { name: pause-ends-with-legacy-hold, set: { fault: pause-ends-with-legacy-hold }, if: "vars.agent == ''",
      fails: gate-tour, after: [discovery, successful-reload], because: the state that the contract gives }
  - { name: hold-lapses, set: { fault: hold-lapses, long_hold: 5s }, if: "vars.agent == '' && vars.long_hold != 'none'",
      fails: long-hold, after: [discovery, successful-reload], because: the old value holds }
  - { name: repeated-option-accepted, set: { fault: repeated-option-accepted }, if: "vars.agent == ''",
      fails: commands, after: [discovery], because: a bad command gets no reply }
  - { name: replies-to-all, set: { fault: replies-to-all }, if: "vars.agent == ''",
      fails: commands, after: [discovery], because: its sender alone }
  - { name: six-seats, set: { fault: six-seats, protocol: 2 }, if: "vars.agent == ''",
      fails: launch-options, after: [discovery], because: a sixth is closed }
  - { name: any-token, set: { fault: any-token, protocol: 2 }, if: "vars.agent == ''",
      fails: authentication, after: [discovery], because: a wrong first line }
  - { name: scan-receipt-confirms, set: { fault: scan-receipt-confirms }, if: "vars.agent == ''",
      fails: scan-receipts, after: [discovery], because: claims no reload }
  - { name: port-file-stays, set: { fault: port-file-stays }, if: "vars.agent == '' && os != 'windows'",
      fails: event-stream, after: [discovery, successful-reload], because: removes the port file }
  - { name: same-session, set: { fault: same-session }, if: "vars.agent == ''",
      fails: jvm-killed, after: [discovery], because: a new session }

  # Faults in the reference MCP server.
  - { name: tool-missing, set: { fault: tool-missing }, if: "vars.mcp == ''",
      fails: discovery, because: reclazz_pending is listed }
  - { name: other-project-accepted, set: { fault: other-project-accepted }, if: "vars.mcp == ''",
      fails: discovery, because: another project is refused }
  - { name: mixed-batch-complete, set: { fault: mixed-batch-complete }, if: "vars.mcp == ''",
      fails: mixed-batch, because: it is incomplete }
  - { name: dead-agent-acknowledges, set: { fault: dead-agent-acknowledges }, if: "vars.mcp == ''",
      fails: unavailable-target, after: [discovery], because: reclazz_build reports a dead agent }
  - { name: newline-accepted, set: { fault: newline-accepted }, if: "vars.mcp == ''",
      fails: malformed-input, after: [discovery], because: a newline is refused }
  - { name: project-by-prefix, set: { fault: project-by-prefix }, if: "vars.mcp == ''",
      fails: mcp-targets, after: [discovery], because: is not the project }
  - { name: version-understated, set: { fault: version-understated, release: 1.11.0, protocol: 1 }, if: "vars.agent == '' && vars.mcp == ''",
      fails: mcp-targets, after: [discovery], because: a port file that is missing }
  - { name: batch-too-long, set: { fault: batch-too-long }, if: "vars.mcp == ''",
      fails: mcp-arguments, after: [discovery], because: refuses 33 items }
  - { name: fraction-as-id, set: { fault: fraction-as-id }, if: "vars.mcp == ''",
      fails: mcp-json-rpc, after: [discovery], because: a fraction as id }
  - { name: old-version, set: { fault: old-version }, if: "vars.mcp == ''",
      fails: mcp-json-rpc, after: [discovery], because: the jar's release }
  - { name: running-is-success, set: { fault: running-is-success }, if: "vars.mcp == ''",
      fails: mcp-odd-replies, after: [discovery], because: takes no `running` reply }
  - { name: never-busy, set: { fault: never-busy }, if: "vars.mcp == ''",
      fails: mcp-odd-replies, after: [discovery], because: a call is not }
  - { name: await-ignores-cursor, set: { fault: await-ignores-cursor }, if: "vars.mcp == ''",
      fails: await-reload, after: [discovery], because: afterCursor is not this reload }
  - { name: await-confirms-refusal, set: { fault: await-confirms-refusal }, if: "vars.mcp == ''",
      fails: await-reload, after: [discovery], because: a reload that fails is refused }
  - { name: page-repeats, set: { fault: page-repeats }, if: "vars.mcp == ''",
      fails: await-reload, after: [discovery], because: each once }
  - { name: resource-not-json, set: { fault: resource-not-json }, if: "vars.mcp == ''",
      fails: resources-and-prompt, after: [discovery], because: one item of JSON }
  - { name: prompt-wrong-role, set: { fault: prompt-wrong-role }, if: "vars.mcp == ''",
      fails: resources-and-prompt, after: [discovery], because: one message of the user }
  - { name: resumes-at-exit, set: { fault: resumes-at-exit }, if: "vars.mcp == ''",
      fails: server-killed, after: [discovery], because: outlive the server }

  # These show only in structured content.
  - { name: result-breaks-schema, set: { fault: result-breaks-schema }, if: "vars.mcp == '' && matrix.client != '2024-11-05'",
      fails: discovery, because: nextActions }
  - { name: error-breaks-schema, set: { fault: error-breaks-schema }, if: "vars.mcp == '' && matrix.client != '2024-11-05'",
      fails: discovery, because: error-output-schema }
  - { name: text-differs, set: { fault: text-differs }, if: "vars.mcp == '' && matrix.client != '2024-11-05'",
      fails: discovery, because: text-mirrors-structured }
  - { name: schema-requires-nothing, set: { fault: schema-requires-nothing }, if: "vars.mcp == '' && matrix.client != '2024-11-05'",
      fails: discovery, because: schema-rejects-missing }
  - { name: ack-claims-reload, set: { fault: ack-claims-reload }, if: "vars.mcp == '' && matrix.client != '2024-11-05'",
      fails: successful-reload, because: reloadConfirmed }
