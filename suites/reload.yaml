name: reload
description: A live JVM reloads exactly the bytes of a good build, and nothing else, through the agent's socket and its MCP server. Give it `sdk` for a lane on the official MCP SDK.

vars:
  agent: ""        # the agent jar under test; empty for the reference
  mcp: ""          # the MCP jar under test; empty for the reference
  sdk: ""          # a folder whose node_modules has the official MCP SDK; adds the lane `sdk`
  window: 500ms    # how long held output is watched, beside the 1.5 s after a failed build
  hold: true       # false leaves out the hold around the failed build, for a witness
  fault: none      # a defect to switch on in the reference pair
  protocol: 1      # the reference agent's socket protocol

matrix:
  client: "${{ ['2025-06-18', '2024-11-05'] + (vars.sdk == '' ? [] : ['sdk']) }}"

requires:
  java: ">=17"
  javac: ">=17"
  node: { version: ">=22", if: "matrix.client == 'sdk'" }

include: [lib/reference.yaml, lib/reload-steps.yaml]
files: [../projects/plain, ../fixtures/sdk-client/bridge.mjs]

subject:
  - { name: agent, path: "${{ work }}/installed jars/agent.jar", reference: "${{ vars.agent == '' }}" }
  - { name: mcp, path: "${{ work }}/installed jars/mcp.jar", reference: "${{ vars.mcp == '' }}" }

fatal: [error-output-schema, text-mirrors-structured, schema-rejects-missing]

setup:
  - use: install-subject
    with: { agent: "${{ vars.agent }}", mcp: "${{ vars.mcp }}", into: installed jars }
  - copy: { from: "${{ suite.dir }}/../projects/plain", to: my project }
  - write: { path: my project/marker, text: "${{ nonce }}" }
  - write: { path: elsewhere/marker, text: not the project }
  - name: compile the application
    id: original
    build: { tool: javac, dir: my project, sources: [src], output: classes, args: [-proc:none] }

services:
  app:
    cwd: my project
    command:
      - java
      - -XX:TieredStopAtLevel=1
      - -Dproofmark.fault=${{ vars.fault }}
      - -Dproofmark.protocol=${{ vars.protocol }}
      - "-javaagent:${{ work }}/installed jars/agent.jar=watchDirs=${{ work }}/my project/classes,portFile=${{ work }}/my project/run/agent.port,startupDelaySec=0,debounceMs=50"
      - -cp
      - classes
      - app.Main
    port: { file: my project/run/agent.port }
    ready: { log: "] Watching " }
  mcp:
    cwd: elsewhere
    command:
      - java
      - -XX:TieredStopAtLevel=1
      - -Dproofmark.fault=${{ vars.fault }}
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
      - name: it runs in the application's process
        value: "${{ steps.doctor.data.pid }}"
        expect: { value: "${{ steps.first.json.pid }}" }
      - name: its working directory is the project
        file: "${{ steps.doctor.data.workingDirectory }}/marker"
        expect: { text: "${{ nonce }}" }
      - name: handshake
        id: session
        mcp: { service: mcp, connect: {} }
        expect: { data: { serverInfo: { name: reclazz-mcp } } }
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
            buildOwnershipSupported: true
            verifySupported: true
            reloadConfirmed: false
        assert: result.data.clientWorkingDirectory != result.data.workingDirectory
        identity: { pid: result.data.pid, session: result.data.sessionId }
      - name: its own project is accepted by name
        mcp:
          service: mcp
          tool: reclazz_doctor
          args: { projectDir: "${{ work }}/my project", portFile: "${{ work }}/my project/run/agent.port" }
        expect: { data: { status: observed } }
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
      - { use: goes-live, with: { value: edited, sha256: "${{ steps.edited.sha256.value }}" } }

  - name: mixed-batch
    steps:
      - name: a batch of the applied class alone is complete
        mcp:
          service: mcp
          tool: reclazz_verify_batch
          args: { items: [{ className: app.Value, sha256: "${{ steps.edited.sha256.value }}" }] }
        expect: { data: { status: applied, allApplied: true } }
      - name: with a class that was never reloaded it is incomplete
        mcp:
          service: mcp
          tool: reclazz_verify_batch
          args:
            items:
              - { className: app.Value, sha256: "${{ steps.edited.sha256.value }}" }
              - { className: app.Service, sha256: "${{ steps.original.outputs['classes/app/Service.class'] }}" }
        expect:
          isError: true
          data:
            status: incomplete
            allApplied: false
            requestedCount: 2
            atomic: false
            reloadConfirmed: false
            results: [{ className: app.Value, status: applied }, { className: app.Service, status: not_observed }]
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
      - mcp: { service: mcp, tool: reclazz_scan }
      - parallel:
          - { use: stays-out, with: { value: edited, sha256: "${{ steps.partial.sha256.value }}", window: 1500ms } }
          # Each of these listens for half a second, which the window has to spare.
          - steps:
              - mcp: { service: mcp, tool: reclazz_pending }
              - mcp: { service: mcp, tool: reclazz_diagnose, args: { className: app.Value } }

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
      - name: the hold survives the refusals
        agent: { service: app, doctor: {} }
        expect: { data: { buildHold: named } }
      - parallel:
          - { use: stays-out, with: { value: edited, sha256: "${{ steps.partial.sha256.value }}" } }
          # This one listens for half a second too.
          - mcp: { service: mcp, tool: reclazz_status }
            expect: { data: { attached: true, agent: "${{ steps.doctor.greeting.agent }}" } }

  - name: recovery
    steps:
      - { use: signal, with: { state: started } }
      - copy: { from: "${{ suite.dir }}/../projects/plain/src/app/Service.java", to: my project/src/app/Service.java }
      - { id: recovered, use: compile, with: { value: recovered, sources: src } }
      - { use: signal, with: { state: ok } }
      - { use: goes-live, with: { value: recovered, sha256: "${{ steps.recovered.sha256.value }}" } }
      - name: the hold is released
        agent: { service: app, doctor: {} }
        expect: { data: { buildHold: none } }

  - name: pause-resume
    steps:
      - mcp: { service: mcp, tool: reclazz_reload_control, args: { action: pause } }
        expect: { data: { status: acknowledged, paused: true, buildHold: none, reloadConfirmed: false } }
      - { id: paused, use: compile, with: { value: paused } }
      - mcp: { service: mcp, tool: reclazz_scan }
      - { use: stays-out, with: { value: recovered, sha256: "${{ steps.paused.sha256.value }}" } }
      - name: the change is pending
        agent: { service: app, reload: status }
        until: 10s
        expect: { data: { paused: true, pendingClasses: 1 } }
      - { use: signal, with: { state: started } }
      - name: resume does not release a build hold
        mcp: { service: mcp, tool: reclazz_reload_control, args: { action: resume } }
        expect: { data: { paused: false, buildHold: named } }
      - { use: stays-out, with: { value: recovered, sha256: "${{ steps.paused.sha256.value }}" } }
      # The build ends under a second pause, so that resume alone is what lets the change through.
      - agent: { service: app, reload: pause }
      - { use: signal, with: { state: ok } }
      - name: the hold is gone and the change still pending
        mcp: { service: mcp, tool: reclazz_reload_control, args: { action: status } }
        until: 10s
        expect: { data: { paused: true, buildHold: none, pendingClasses: 1 } }
      - mcp: { service: mcp, tool: reclazz_reload_control, args: { action: resume } }
        expect: { data: { paused: false, reloadConfirmed: false } }
      - { use: goes-live, with: { value: paused, sha256: "${{ steps.paused.sha256.value }}" } }

  - name: stale-receipt
    steps:
      - name: bytes that were live once are a mismatch now
        mcp: { service: mcp, tool: reclazz_verify, args: { className: app.Value, sha256: "${{ steps.recovered.sha256.value }}" } }
        expect: { isError: true, data: { status: mismatch, observedSha256: "${{ steps.paused.sha256.value }}" } }
        claim: { name: stale-bytes, when: "result.data.status == 'applied'" }
        identity: { session: result.data.sessionId }

  - name: unavailable-target
    steps:
      - write: { path: my project/run/dead.port, text: "${{ ports.dead }}" }
      - name: "status finds no agent by ${{ item }}"
        each: [run/dead.port, run/missing.port]
        mcp: { service: mcp, tool: reclazz_status, args: { portFile: "${{ item }}" } }
        expect: { isError: false, data: { attached: false } }
      - name: "reclazz_${{ item.tool }} reports a dead agent"
        each:
          - { tool: doctor, args: {} }
          - { tool: scan, args: {} }
          - { tool: pending, args: {} }
          - { tool: diagnose, args: { className: app.Value } }
          - { tool: build, args: { state: started, owner: builder } }
          - { tool: verify, args: { className: app.Value, sha256: "${{ sha256('any') }}" } }
          - { tool: verify_batch, args: { items: [{ className: app.Value, sha256: "${{ sha256('any') }}" }] } }
          - { tool: reload_control, args: { action: pause } }
        mcp: { service: mcp, tool: "reclazz_${{ item.tool }}", args: "${{ merge(item.args, {'port': string(ports.dead)}) }}" }
        expect: { isError: true }
        assert: result.revision == '2024-11-05' && !has(result.data) || result.data.status == 'unavailable'
      - name: none of it reached the live agent
        agent: { service: app, reload: status }
        expect: { data: { paused: false, buildHold: none } }

  - name: malformed-input
    steps:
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

  # Faults in the reference MCP server.
  - { name: tool-missing, set: { fault: tool-missing }, if: "vars.mcp == ''",
      fails: discovery, because: reclazz_pending is listed }
  - { name: other-project-accepted, set: { fault: other-project-accepted }, if: "vars.mcp == ''",
      fails: discovery, because: another project is refused }
  - { name: mixed-batch-complete, set: { fault: mixed-batch-complete }, if: "vars.mcp == ''",
      fails: mixed-batch, because: it is incomplete }
  - { name: dead-agent-acknowledges, set: { fault: dead-agent-acknowledges }, if: "vars.mcp == ''",
      fails: unavailable-target, because: reclazz_build reports a dead agent }
  - { name: newline-accepted, set: { fault: newline-accepted }, if: "vars.mcp == ''",
      fails: malformed-input, because: a newline is refused }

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
