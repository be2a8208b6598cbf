description: The terminal wrapper's own rules, with small commands in the place of a build.

groups:
  # Runs the wrapper with these words, and then `chore` as its command.
  wrap:
    args: { what:, exit:, options: [--owner, rules], target: agent.port, chore: [echo, "0"], runs: true, program: "${{ tools.java.path }}" }
    steps:
      - name: "${{ args.what }}"
        id: run
        run:
          command:
            - [java, -XX:TieredStopAtLevel=1, "-Dproofmark.fault=${{ vars.fault }}", -cp, installed jars/mcp.jar, "${{ vars.wrapper_class }}"]
            - [--port-file, "${{ work }}/${{ args.target }}"]
            - ${{ args.options }}
            - [--, "${{ args.program }}", -cp, probe/classes, helper.Chore]
            - ${{ args.chore }}
          stdin: from stdin
        expect: { exit: "${{ args.exit }}" }
        assert: result.stderr.contains('from stdin') == args.runs

  wrapper-exits:
    - { id: unnamed, use: wrap, with: { what: a build needs no owner, exit: 0, options: [] } }
    - name: it then gets a UUID, and is told so
      value: "${{ steps.unnamed.run.stderr }}"
      expect: { value: { $matches: 'Reclazz build owner: [0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12};' } }
    - { use: hold-is, with: { hold: none } }
    - parallel:
        - each: [[--owner, a b], [--novel, a], [--owner]]
          use: wrap
          with: { what: "a usage error exits with 2: ${{ item.join(' ') }}", exit: 2, options: "${{ item }}", runs: false }
        - name: so does a missing command
          run: [java, -cp, installed jars/mcp.jar, "${{ vars.wrapper_class }}", --port-file, "${{ work }}/agent.port", --]
          expect: { exit: 2 }
        - each: ["0", "60001"]
          use: wrap
          with: { what: "a timeout of ${{ item }} exits with 1", exit: 1, options: [--timeout-ms, "${{ item }}"], runs: false }
    - { use: hold-is, with: { hold: none } }
    - { id: failed, use: wrap, with: { what: the exit status is the command's own, exit: 7, chore: [echo, "7", a b, $HOME, --, --owner] } }
    - name: the command gets its arguments with no shell, and the wrapper's streams
      value: "${{ steps.failed.run }}"
      expect: { value: { stdout: "[a b, $HOME, --, --owner]", stderr: { $contains: "Reclazz build owner: rules;" } } }
    - use: hold-stays
    - { use: wrap, with: { what: a command that cannot start exits with 1, exit: 1, program: "${{ work }}/no such program", runs: false } }
    - use: hold-stays
    - use: wrap
      with: { what: the timeout does not bound the build, exit: 0, options: [--owner, rules, --timeout-ms, "2000"], chore: [nap, "2100"], runs: false }
    - { use: hold-is, with: { hold: none } }
    - start: meddler
    - each: [other-token, other-owner, hangs-up, held]
      use: wrap
      with:
        what: "with a start that is answered as `${{ item }}`, the command never runs"
        exit: 1
        target: "probe/${{ item }}.port"
        options: [--owner, builder, --timeout-ms, "${{ item == 'held' ? '500' : '30000' }}"]
        runs: false
    - stop: { service: meddler, kill: true }
    - agent: { service: app, build: { state: ok, owner: builder } }
    - { use: hold-is, with: { hold: none } }

  hold-stays:
    - name: a build that did not succeed keeps the hold
      agent: { service: app, reload: status }
      holds: 400ms
      expect: { data: { buildHold: named, paused: false } }

  wrapper-killed:
    - if: os != 'windows'
      each: [[TERM, leader], [INT, tree], [KILL, tree]]
      steps:
        - start: building
        - { id: signal, signal: { service: building, name: "${{ item[0] }}", to: "${{ item[1] }}" } }
        - { name: "a wrapper that gets ${{ item[0] }} does not succeed", wait: { service: building, since: signal, grace: 10s }, assert: result.exit != 0 }
        - use: hold-stays
    - start: building
    - stop: { service: app, kill: true }
    - { id: go, touch: go }
    - { name: a build whose agent died meanwhile exits with 1, wait: { service: building, since: go }, expect: { exit: 1 } }
