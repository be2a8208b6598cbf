name: build-safety
description: A failed Maven or Gradle build never reaches a live JVM, and a good one does, whole.

vars:
  agent: ""          # the agent jar under test; empty for the reference
  mcp: ""            # the jar that has the terminal wrapper; empty for the reference
  wrapper_class: "${{ vars.mcp == '' ? 'reference.mcp.BuildMain' : 'com.onurkat.reclazz.mcp.BuildMain' }}"
  maven_plugin: ""   # Reclazz's Maven plugin jar, in a local repository; replaces the terminal wrapper
  gradle_plugin: ""  # Reclazz's Gradle plugin jar; replaces the terminal wrapper
  daemon: true       # false starts Gradle cold for every build
  fault: none        # a defect to switch on in the reference pair
  protocol: 1        # the reference agent's socket protocol

matrix:
  - tool: maven
    project: { goal: compile, output: target, classes: target/classes, plugin: "${{ vars.maven_plugin }}" }
  - tool: gradle
    project: { goal: classes, output: build, classes: build/classes/java/main, plugin: "${{ vars.gradle_plugin }}" }

requires:
  java: ">=17"
  javac: ">=17"
  maven: { version: "${{ vars.maven_plugin == '' ? '>=3.8' : '>=3.9' }}", if: "matrix.tool == 'maven'", optional: true }
  gradle: { version: ">=8.10", if: "matrix.tool == 'gradle'", optional: true }

include: [lib/reference.yaml, lib/build-steps.yaml, lib/wrapper-steps.yaml]
files: [../projects/maven, ../projects/gradle, ../projects/build-probe, ../projects/helpers]

subject: >-
  ${{ [{'name': 'agent', 'path': work + '/installed jars/agent.jar', 'reference': vars.agent == ''},
       {'name': 'mcp', 'path': work + '/installed jars/mcp.jar', 'reference': vars.mcp == ''}]
    + (matrix.project.plugin == '' ? [] : [{'name': 'plugin', 'path': path(cwd, matrix.project.plugin)}]) }}

# The contract leaves the words of these to the subject.
varies: [detail, source]

setup:
  - use: install-subject
    with: { agent: "${{ vars.agent }}", mcp: "${{ vars.mcp }}", into: installed jars }
  - copy: { from: "${{ suite.dir }}/../projects/${{ matrix.tool }}", to: two modules }
  - copy: { from: "${{ suite.dir }}/../projects/build-probe", to: probe }
  - copy: { from: "${{ suite.dir }}/../projects/helpers", to: probe/src }
  - build: { tool: javac, dir: probe, sources: [src], output: classes, cache: true }
  - name: build before there is any agent, and fill the download cache
    id: unaided
    build: { tool: "${{ matrix.tool }}", dir: two modules, args: ["${{ matrix.project.goal }}"], daemon: "${{ vars.daemon }}" }

services:
  app:
    cwd: two modules
    command:
      - java
      - -XX:TieredStopAtLevel=1
      - -Dproofmark.fault=${{ vars.fault }}
      - -Dproofmark.protocol=${{ vars.protocol }}
      - "-javaagent:${{ work }}/installed jars/agent.jar=\
         watchDirs=${{ work }}/two modules/alpha/${{ matrix.project.classes }};\
         ${{ work }}/two modules/beta/${{ matrix.project.classes }},\
         portFile=${{ work }}/agent.port,startupDelaySec=0,debounceMs=100"
      - -cp
      - "${{ ['../probe/classes', 'alpha/' + matrix.project.classes, 'beta/' + matrix.project.classes].join(pathsep) }}"
      - probe.App
    port: { file: agent.port }
    ready: { log: "] Watching " }
    timeout: 15s
    stdin: open
  meddler:
    cwd: probe
    command: [java, -XX:TieredStopAtLevel=1, -cp, classes, helper.Meddler, ../agent.port]
    ready: { log: ready }
    stdin: open
    start: manual
  # The wrapper in the middle of a build, which ends once the file `go` exists.
  building:
    command: [java, "-Dproofmark.fault=${{ vars.fault }}", -cp, installed jars/mcp.jar, "${{ vars.wrapper_class }}",
              --port-file, "${{ work }}/agent.port", --owner, rules, --, "${{ tools.java.path }}", -cp, probe/classes, helper.Chore, stall, go]
    ready: { log: stalled }
    start: manual

# Builds reach the agent only through this, so their own output is never taken on trust.
recorders:
  agent: { service: app, protocol: lines, actors: [build] }

scenarios:
  - name: opt-out
    steps:
      - name: the build with no agent compiled both modules
        each: [alpha/Alpha, beta/Beta]
        value: "${{ steps.unaided.changed }}"
        expect: { value: { $contains: "${{ item.split('/')[0] }}/${{ matrix.project.classes }}/${{ item }}.class" } }
      - id: first
        send: { service: app, line: probe, match: '^\{"pid"' }
        expect: { json: { alpha: unedited, beta: unedited, calls: 1 } }
        identity: { pid: result.json.pid, nonce: result.json.nonce }
      - name: the agent has every capability that the suite needs
        id: doctor
        agent: { service: app, doctor: {}, within: 5s }
        until: 5s
        expect:
          data: { status: observed, watcherState: watching, buildOwnershipSupported: true, verifySupported: true, buildHold: none, reloadConfirmed: false }
        assert: [result.data.sessionId != '', result.data.watchedDirectoryCount >= 2]
        identity: { pid: result.data.pid, session: result.data.sessionId }
      - { use: announce, with: { port: "${{ recorders.agent.build.port }}" } }
      - { use: edit-alpha, with: { value: ordinary } }
      - { use: edit-beta, with: { value: ordinary } }
      - { id: ordinary, use: build, with: { owner: nobody, safe: false } }
      - name: an ordinary build says nothing to the agent
        wire: { recorder: agent, actor: build, driver: hold, silent: true }
        holds: 100ms
      - { use: hold-is, with: { hold: none } }
      # Also the control for every "nothing goes live" below.
      - { use: goes-live, with: { alpha: ordinary, beta: ordinary } }
      - { touch: live }
      - { id: live, file: live }
      - name: from the last class written until it was seen live, in milliseconds
        id: pace
        value: "${{ steps.live.modified_ms - steps.ordinary.run.written['beta/' + matrix.project.classes + '/beta/Beta.class'] }}"

  - name: partial-failure
    steps:
      - { use: edit-alpha, with: { value: second } }
      - { use: edit-beta, with: { value: second, broken: true } }
      - { id: partial, use: build, with: { owner: builder, fails: true } }
      - name: module A changed, and module B failed in the compiler
        value: "${{ steps.partial.run }}"
        assert:
          - "'alpha/' + matrix.project.classes + '/alpha/Alpha.class' in result.value.changed"
          - "(result.value.stdout + result.value.stderr).matches('(?s)Beta[.]java.*missing_' + nonce)"
      - name: a safe build does talk to the agent
        wire: { recorder: agent, actor: build, driver: hold, since: partial, control: "builder-${{ nonce }}" }
      - { use: held-throughout, with: { build: "${{ steps.partial }}", owner: builder, outcome: failed } }
      - { use: stays-out, with: { window: 1500ms } }

  - name: competing-owner
    steps:
      # The sources are good again, so only the refusal keeps this build from writing.
      - { use: edit-beta, with: { value: second } }
      - { id: rival, use: build, with: { owner: rival, fails: true } }
      - { use: nothing-written, with: { build: "${{ steps.rival }}" } }
      - name: the agent rejected the start, and acknowledged nothing
        value: "${{ steps.rival.signals.value }}"
        expect:
          value:
            $some: { said: "BUILD_REJECTED started owner=rival-${{ nonce }}" }
            $every: { said: { $matches: ^BUILD_REJECTED } }
      - { use: stays-out, with: { window: 300ms } }

  - name: same-owner-recovery
    steps:
      - { id: recovery, use: build, with: { owner: builder } }
      - name: module B changed, and module A keeps the failed build's bytes
        value: "${{ steps.recovery.run.changed.filter(file, file.endsWith('.class')) }}"
        expect: { value: ["beta/${{ matrix.project.classes }}/beta/Beta.class"] }
      - { use: held-throughout, with: { build: "${{ steps.recovery }}", owner: builder, outcome: ok } }
      - { use: goes-live, with: { alpha: second, beta: second } }
      - { use: hold-is, with: { hold: none } }

  - name: exact-byte-receipts
    steps:
      - each: [alpha.Alpha, beta.Beta]
        use: receipt
        with:
          class: "${{ item }}"
          file: "${{ item.split('.')[0] }}/${{ matrix.project.classes }}/${{ item.replace('.', '/') }}.class"

  - name: up-to-date-barrier
    steps:
      - { id: idle, use: build, with: { owner: idler } }
      - name: there was nothing to compile
        value: "${{ steps.idle.run }}"
        assert:
          - "!result.value.changed.exists(file, file.endsWith('.class'))"
          # Reclazz's Gradle plugin gives its child an empty history, so that one rewrites the same bytes.
          - "matrix.tool == 'gradle' && matrix.project.plugin != '' || !result.value.written.exists(file, file.endsWith('.class'))"
      - { use: held-throughout, with: { build: "${{ steps.idle }}", owner: idler, outcome: ok } }
      - { use: hold-is, with: { hold: none } }

  - name: offline-before-output
    steps:
      - { use: edit-alpha, with: { value: third } }
      - { use: announce, with: { port: "${{ ports.nobody }}" } }
      - { id: offline, use: build, with: { owner: builder, fails: true, port: "${{ ports.nobody }}" } }
      - { use: nothing-written, with: { build: "${{ steps.offline }}" } }
      # The control: nothing but the agent's absence kept these sources from being built.
      - { use: announce, with: { port: "${{ recorders.agent.build.port }}" } }
      - { use: build, with: { owner: builder } }
      - { use: goes-live, with: { alpha: third, beta: second } }

  - { name: wrapper-exits, if: matrix.project.plugin == '', steps: [{ use: wrapper-exits }] }
  - { name: wrapper-killed, if: matrix.project.plugin == '', steps: [{ use: wrapper-killed }] }

witnesses:
  - { name: compile-before-ack, set: { fault: compile-before-ack }, if: "vars.mcp == '' && matrix.project.plugin == ''",
      fails: partial-failure, because: every class was written under the hold }
  - { name: ok-after-failure, set: { fault: ok-after-failure }, if: "vars.mcp == '' && matrix.project.plugin == ''",
      fails: partial-failure, because: BUILD_ACK failed }
  - { name: ignore-rejection, set: { fault: ignore-rejection }, if: "vars.mcp == '' && matrix.project.plugin == ''",
      fails: competing-owner, because: no output was written }
  - { name: skip-hold-when-up-to-date, set: { fault: skip-hold-when-up-to-date }, if: "vars.mcp == '' && matrix.project.plugin == ''",
      fails: up-to-date-barrier, because: the agent acknowledged the start and the end }
  - { name: build-without-agent, set: { fault: build-without-agent }, if: "vars.mcp == '' && matrix.project.plugin == ''",
      fails: offline-before-output, because: the build is refused or fails }
  - { name: exit-status-lost, set: { fault: exit-status-lost }, if: "vars.mcp == '' && matrix.project.plugin == ''",
      fails: wrapper-exits, after: [], because: the command's own }
  - { name: ok-when-terminated, set: { fault: ok-when-terminated }, if: "vars.mcp == '' && matrix.project.plugin == '' && os != 'windows'",
      fails: wrapper-killed, after: [], because: keeps the hold }
