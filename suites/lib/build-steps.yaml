description: The steps that the scenarios of `build-safety` share.

groups:
  edit-alpha:
    args: { value: }
    steps:
      - write:
          path: two modules/alpha/src/main/java/alpha/Alpha.java
          text: |
            package alpha;

            public final class Alpha {
                public String value() {
                    return "${{ args.value }} ${{ nonce }}";
                }
            }

  edit-beta:
    args: { value:, broken: false }
    steps:
      - write:
          path: two modules/beta/src/main/java/beta/Beta.java
          text: |
            package beta;

            public final class Beta {
                private final alpha.Alpha alpha = new alpha.Alpha();

                public String alpha() {
                    return alpha.value();
                }

                public String value() {
                    return "${{ args.value }} ${{ nonce }}"${{ args.broken ? ' + missing_' + nonce : '' }};
                }
            }

  # Writes the port file where a wrapper looks by default: the agent's own, with another port.
  announce:
    args: { port: }
    steps:
      - { id: own, file: agent.port }
      - write:
          path: two modules/.reclazz/agent.port
          text: "${{ ([string(args.port)] + steps.own.text.split('\\n').filter(line, line.contains('='))).join('\\n') }}"

  # One build: `run` is its result, and `signals` what the agent answered to BUILD meanwhile.
  build:
    args: { owner:, safe: true, fails: false, port: "${{ recorders.agent.build.port }}" }
    steps:
      - id: how
        if: matrix.project.plugin == ''
        value:
          args: [--offline, "${{ matrix.project.goal }}"]
          ordinary: [--offline, "${{ matrix.project.goal }}"]
          wrapper:
            - java
            - -XX:TieredStopAtLevel=1
            - -Dproofmark.fault=${{ vars.fault }}
            - -cp
            - ${{ work }}/installed jars/mcp.jar
            - ${{ vars.wrapper_class }}
            - --port-file
            - ${{ work }}/two modules/.reclazz/agent.port
            - --owner
            - ${{ args.owner }}-${{ nonce }}
            - --timeout-ms
            - "30000"
            - --
      - if: matrix.project.plugin != '' && matrix.tool == 'maven'
        steps:
          # REPOSITORY/com/onurkat/reclazz/reclazz-maven-plugin/VERSION/NAME.jar
          - id: place
            name: the plugin jar is in a Maven repository
            value: "${{ path(cwd, matrix.project.plugin).replace('\\\\', '/').split('/com/onurkat/reclazz/reclazz-maven-plugin/') }}"
            assert: result.value.size() == 2
          - id: options
            value:
              - -Dmaven.repo.local.tail=${{ steps.place.value[0] }}
              - -DsafeBuild.version=${{ steps.place.value[1].split('/')[0] }}
              - -Dreclazz.mcpJar=${{ work }}/installed jars/mcp.jar
              - -Dreclazz.port=${{ args.port }}
              - -Dreclazz.portFile=${{ work }}/two modules/.reclazz/agent.port
              - -Dreclazz.owner=${{ args.owner }}-${{ nonce }}
              - -Dreclazz.timeoutMs=30000
              - -Dreclazz.mavenExecutable=${{ tools.maven.path }}
          - id: how
            value:
              args:
                - ${{ steps.options.value }}
                - com.onurkat.reclazz:reclazz-maven-plugin:${{ steps.place.value[1].split('/')[0] }}:safe-build
              ordinary: ["${{ steps.options.value }}", compile]
              wrapper: []
      - if: matrix.project.plugin != '' && matrix.tool == 'gradle'
        steps:
          - id: options
            value:
              - -PsafeBuildPlugin=${{ path(cwd, matrix.project.plugin) }}
              - -PsafeBuildMcpJar=${{ work }}/installed jars/mcp.jar
              - -PsafeBuildPort=${{ args.port }}
              - -PsafeBuildPortFile=${{ work }}/two modules/.reclazz/agent.port
              - -PsafeBuildOwner=${{ args.owner }}-${{ nonce }}
              - --no-configuration-cache
          - id: how
            value:
              args: ["${{ steps.options.value }}", reclazzSafeBuild]
              ordinary: ["${{ steps.options.value }}", classes]
              wrapper: []
      - id: run
        name: "${{ args.fails ? 'the build is refused or fails' : 'the build succeeds' }}"
        build:
          tool: "${{ matrix.tool }}"
          dir: two modules
          args: "${{ args.safe ? steps.how.value.args : steps.how.value.ordinary }}"
          wrapper: "${{ args.safe ? steps.how.value.wrapper : [] }}"
          outputs: ["alpha/${{ matrix.project.output }}", "beta/${{ matrix.project.output }}"]
          daemon: "${{ vars.daemon }}"
        assert: (result.exit != 0) == args.fails
      - { id: traffic, wire: { recorder: agent, actor: build, since: run } }
      # "BUILD_ACK TOKEN started owner=O" without its token, and when it passed the recorder.
      - id: signals
        value: >-
          ${{ steps.traffic.responses
                .filter(line, line.text.contains('"BUILD_') && line.json.message.startsWith('BUILD_'))
                .map(line, {'words': line.json.message.split(' '), 'at': line.unix_ms})
                .map(line, {'said': ([line.words[0]] + line.words.slice(2, line.words.size())).join(' '), 'at': line.at}) }}

  held-throughout:
    args: { build:, owner:, outcome: }
    steps:
      - name: the agent acknowledged the start and the end
        id: acks
        value: "${{ args.build.signals.value }}"
        expect:
          value:
            - said: BUILD_ACK started owner=${{ args.owner }}-${{ nonce }}
            - said: BUILD_ACK ${{ args.outcome }} owner=${{ args.owner }}-${{ nonce }}
      - name: every class was written under the hold
        value: "${{ args.build.run.written.filter(file, file.endsWith('.class')).map(file, args.build.run.written[file]) }}"
        assert: result.value.all(time, steps.acks.value[0].at <= time && time <= steps.acks.value[1].at)

  nothing-written:
    args: { build: }
    steps:
      - name: no output was written
        value: "${{ args.build.run }}"
        expect: { value: { changed: [], written: { $exactly: {} }, digest: "${{ args.build.run.digest_before }}" } }
        assert: result.value.outputs.size() > 0

  hold-is:
    args: { hold: }
    steps:
      # A release is queued when it is acknowledged, and happens after a scan.
      - name: "the agent's hold is ${{ args.hold }}"
        agent: { service: app, doctor: {} }
        until: 15s
        expect: { data: { status: observed, buildHold: "${{ args.hold }}", reloadConfirmed: false } }
        identity: { pid: result.data.pid, session: result.data.sessionId }

  goes-live:
    args: { alpha:, beta: }
    steps:
      - name: both modules are live, in the same instance
        send: { service: app, line: probe, match: '^\{"pid"' }
        until: 20s
        expect: { json: { alpha: "${{ args.alpha }} ${{ nonce }}", beta: "${{ args.beta }} ${{ nonce }}" } }
        assert: result.json.calls > steps.first.json.calls
        identity: { pid: result.json.pid, nonce: result.json.nonce }

  # The state after the failed build.
  stays-out:
    args: { window: }
    steps:
      - name: nothing goes live
        send: { service: app, line: probe, match: '^\{"pid"' }
        holds: "${{ args.window }}"
        expect: { json: { alpha: "ordinary ${{ nonce }}", beta: "ordinary ${{ nonce }}" } }
        identity: { pid: result.json.pid, nonce: result.json.nonce }
        id: watched
      - name: watch for twice as long as a good reload took
        id: longer
        send: { service: app, line: probe, match: '^\{"pid"' }
        until: 2m
        assert: result.json.alpha != 'ordinary ' + nonce || result.elapsed_ms + steps.watched.elapsed_ms >= 2 * steps.pace.value
      - { name: nothing goes live, value: "${{ steps.longer.json.alpha }}", expect: { value: "ordinary ${{ nonce }}" } }
      - name: no receipt says that module A's new bytes are applied
        agent:
          service: app
          verify: { class: alpha.Alpha, sha256: "${{ steps.partial.run.outputs['alpha/' + matrix.project.classes + '/alpha/Alpha.class'] }}" }
        assert:
          - result.data.status in ['not_observed', 'mismatch']
          - >-
            result.data.observedSha256
              == (result.data.status == 'mismatch' ? steps.ordinary.run.outputs['alpha/' + matrix.project.classes + '/alpha/Alpha.class'] : '')
        claim: { name: applied-early, when: "result.data.status == 'applied'" }
        identity: { session: result.data.sessionId }
      - { use: hold-is, with: { hold: named } }

  receipt:
    args: { class:, file: }
    steps:
      - name: "${{ args.class }} has a receipt for its exact bytes"
        agent: { service: app, verify: { class: "${{ args.class }}", sha256: "${{ steps.recovery.run.outputs[args.file] }}" } }
        until: 15s
        expect:
          data:
            status: applied
            className: "${{ args.class }}"
            expectedSha256: "${{ steps.recovery.run.outputs[args.file] }}"
            observedSha256: "${{ steps.recovery.run.outputs[args.file] }}"
            sessionId: "${{ steps.doctor.data.sessionId }}"
        assert: result.data.completedAt != ''
        claim: reloaded
      - name: the same process runs those bytes
        send: { service: app, line: probe, match: '^\{"pid"' }
        expect: { json: { alpha: "second ${{ nonce }}", beta: "second ${{ nonce }}", pid: "${{ steps.first.json.pid }}" } }
        proves: reloaded
        identity: { pid: result.json.pid, nonce: result.json.nonce }
      - name: its earlier bytes no longer have one
        agent: { service: app, verify: { class: "${{ args.class }}", sha256: "${{ steps.ordinary.run.outputs[args.file] }}" } }
        expect: { data: { status: mismatch, observedSha256: "${{ steps.recovery.run.outputs[args.file] }}" } }
        identity: { session: result.data.sessionId }
