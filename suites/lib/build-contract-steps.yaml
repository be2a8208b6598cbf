description: The steps of build-contract. Its `setup` says what each folder is for.

groups:
  unpack:
    - mirror:
        from: "${{ path(cwd, vars.project) }}"
        to: current/my project
        sources: &sources { ignore: "${{ unwanted }}", except: "${{ pure_outputs }}", keep: "${{ vars.keep }}" }
    - { each: [home, temp], touch: "current/${{ item }}/.keep" }
    - { if: size(vars.setup) > 0, use: run, with: { command: "${{ vars.setup }}" } }
    - each: "${{ vars.inputs }}"
      steps:
        - name: the input ${{ item }} is a file
          compare: { expected: current/temp, actual: current/my project, paths: ["${{ item }}"] }
          assert: size(result.added) == 1 && ('/' + string(item).replace('\\', '/')).endsWith('/' + result.added[0])
          hint: "${{ item }} is missing or is a folder, or it is ignored: by git, by `ignore`, or as an output."
        # Whatever an earlier build made of it is now made again, which `keeps-sources` sees.
        - touch: current/my project/${{ item }}
    # A file of the project can choose another version than the one that `requires` found.
    - { if: program == 'cargo', use: same-tool, with: { command: [rustc, --version], says: "rustc ${{ tools.rustc.version }}" } }
    - { if: program == 'go', use: same-tool, with: { command: [go, version], says: "go${{ tools.go.version }}" } }
    - { if: "program in ['node', 'npm', 'npx', 'tsc']", use: same-tool, with: { command: [node, --version], says: "${{ tools.node.version }}" } }
    - { if: jvm_tool != '', use: same-tool, with: { command: ["${{ program }}", --version], says: "${{ tools.java.version }}" } }
    - touch: current/clock
    - mirror: { from: current, to: unbuilt }
    - use: tick

  same-tool:
    args: { command:, says: }
    steps:
      - { id: asked, use: run, with: { command: "${{ args.command }}" } }
      - name: the project uses the toolchain that the evidence names
        value: "${{ steps.asked.stdout }}"
        expect: { value: { $contains: "${{ args.says }}" } }
        hint: If a file of the project chooses its toolchain, start Proofmark in the project's folder.

  # `clock` has the time at which the last build ended. What is written after this is surely newer.
  tick:
    args: { ms: "${{ vars.tick_ms }}" }
    steps:
      - { id: last, file: current/clock }
      - name: wait for the clock to tick
        touch: { path: now, after: "${{ steps.last.modified_ms - steps.last.modified_ms % args.ms + args.ms - 1 }}" }

  run:
    args: { command: "${{ vars.command }}", at: current, env: {}, may_fail: false, more: {} }
    let:
      home: "${{ work }}/${{ args.at }}/home"
      temp: "${{ work }}/${{ args.at }}/temp"
      own_env: { HOME: "${{ home }}", GOCACHE: "${{ home }}/go-build", USERPROFILE: "${{ home }}", LOCALAPPDATA: "${{ home }}", TMPDIR: "${{ temp }}", TMP: "${{ temp }}", TEMP: "${{ temp }}" }
    steps:
      - id: run
        name: "${{ shellLine(args.command) }}"
        run: >-
          ${{ merge(args.more, {'command': args.command, 'cwd': args.at + '/my project', 'may_crash': args.may_fail,
            'env': merge(merge(own_env, vars.env), args.env)}) }}
        timeout: "${{ vars.timeout }}"
        check: "${{ !args.may_fail }}"
      - touch: "${{ args.at }}/clock"
    returns:
      exit: "${{ steps.run.exit }}"
      ms: "${{ steps.run.elapsed_ms }}"
      was_cut: "${{ has(steps.run.interrupted) && steps.run.interrupted }}"
      # The end of what it printed, if it failed.
      said: >-
        ${{ steps.run.exit == 0 ? '' : ['stdout', 'stderr'].filter(stream, stream in steps.run)
          .map(stream, steps.run[stream].capture(r'(?:[^\n]{0,300}\n){0,12}[^\n]{0,300}$')[0].trim()).join('\n').trim() }}
      stdout: "${{ args.command == vars.command ? '' : steps.run.?stdout.orValue('') }}"

  probe:
    args: { at: current }
    steps:
      - { id: run, use: run, with: { command: "${{ vars.probe }}", at: "${{ args.at }}", may_fail: true } }
    returns: { exit: "${{ steps.run.exit }}", stdout: "${{ steps.run.stdout }}" }

  # With `anew`, `configure` comes first.
  build:
    args: { at: current, env: {}, anew: false }
    steps:
      - if: args.anew && vars.configure != []
        id: configured
        use: run
        with: { command: "${{ vars.configure }}", at: "${{ args.at }}", env: "${{ args.env }}", may_fail: true }
      - id: built
        when: "!has(steps.configured) || steps.configured.exit == 0"
        use: run
        with: { at: "${{ args.at }}", env: "${{ args.env }}", may_fail: true }
      - let: { last: "${{ has(steps.built) ? steps.built : has(steps.configured) ? steps.configured : {} }}" }
      - { if: size(vars.probe) > 0, when: last.exit == 0, id: probed, use: probe, with: { at: "${{ args.at }}" } }
    returns: "${{ merge(last, {'probe': has(steps.probed) ? steps.probed : {}}) }}"

  # Builds the sources in `clean`, at the very path of the incremental build.
  clean-build:
    steps:
      - move: { from: current, to: aside }
      - move: { from: clean, to: current }
      - { id: built, use: build, with: { anew: true } }
      - move: { from: current, to: clean }
      - move: { from: aside, to: current }
    returns: "${{ steps.built }}"

  # So that one fault fails one scenario. `aside` is left if a clean build never ended.
  start-built:
    - remove: { path: aside, if_exists: true }
    - mirror: { from: built, to: current }

  start-unbuilt:
    - mirror: { from: unbuilt, to: current }
    - { if: size(vars.configure) > 0, use: run, with: { command: "${{ vars.configure }}" } }

  lose-an-output:
    args: { folder: current }
    steps:
      - { if: vars.sabotage != '', remove: { path: "${{ args.folder }}/my project/${{ steps.made.added[0] }}", if_exists: true } }

  same-probe:
    args: { expected:, actual:, hint: }
    steps:
      - if: vars.probe != []
        name: the probe prints the same
        value: "${{ args.actual }}"
        expect: { value: { $exactly: "${{ args.expected }}" } }
        hint: "${{ args.hint }}"

  # A build that `was_cut` short may have left a temporary file, whose name no later build can know.
  same-outputs:
    args: { name:, expected:, hint:, at: current, was_cut: false }
    steps:
      - if: args.was_cut
        name: "${{ args.name }} gives the outputs of a clean build"
        compare: &outputs
          expected: "${{ args.expected }}/my project"
          actual: "${{ args.at }}/my project"
          paths: "${{ vars.outputs }}"
          ignore: "${{ uncompared }}"
          any_bytes: "${{ steps.unsteady.changed }}"
        expect: { changed: [], removed: [] }
        assert: result.added.all(file, file.matches(vars.temporary))
        check: false # without its last input, a clean build may have no output either
        hint: "${{ args.hint }}"
      - if: "!args.was_cut"
        name: "${{ args.name }} gives the outputs of a clean build"
        compare: *outputs
        expect: { same: true }
        check: false
        hint: "${{ args.hint }}"

  # `how` is the command line that leads here.
  like-the-first:
    args: { name:, how:, at: current, was_cut: false }
    steps:
      - let:
          hint: |
            To reproduce it, run each in a fresh copy of the project:
              this build:  ${{ args.how }}
              a clean one: ${{ clean_line }}
      - use: same-outputs
        with: { name: "${{ args.name }}", expected: built, at: "${{ args.at }}", hint: "${{ hint }}", was_cut: "${{ args.was_cut }}" }
      - if: vars.probe != []
        steps:
          - { id: probed, use: probe, with: { at: "${{ args.at }}" } }
          - { use: same-probe, with: { expected: "${{ steps.first.probe }}", actual: "${{ steps.probed }}", hint: "${{ hint }}" } }

  # With the first sources in place, one build must give the first outputs.
  recover:
    args: { name:, how:, was_cut: false }
    steps:
      - { id: built, use: run, with: { may_fail: true } }
      - name: ${{ args.name }} succeeds
        value: "${{ steps.built.exit }}"
        expect: { value: 0 }
        hint: |
          ${{ steps.built.said }}
          To reproduce it, run each in a fresh copy of the project:
            this build:  ${{ args.how }}; ${{ line }}
            a clean one: ${{ clean_line }}
      - use: lose-an-output
      - { use: like-the-first, with: { name: "${{ args.name }}", how: "${{ args.how }}; ${{ line }}", was_cut: "${{ args.was_cut }}" } }

  # Makes `clean` the sources with these changes. It returns the command line that does the same.
  prepare:
    args: { changes: }
    steps:
      - mirror: { from: unbuilt, to: clean }
      - each: "${{ args.changes }}"
        steps:
          - { if: "'text' in item", write: { path: "clean/my project/${{ item.path }}", text: "${{ item.text }}", atomic: true } }
          - { if: "'with' in item", edit: { path: "clean/my project/${{ item.path }}", replace: "${{ item.replace }}", with: "${{ item['with'] }}", atomic: true } }
          - { if: "'remove' in item", remove: "clean/my project/${{ item.path }}" }
    returns: >-
      ${{ args.changes == [] ? 'true' : args.changes.map(change,
        'remove' in change ? shellLine(['rm', '-r', change.path])
        : 'with' in change ? shellLine(['perl', '-0pi', '-e', r'BEGIN { ($a, $b) = splice @ARGV, 0, 2 } s/\Q$a/$b/', '--', change.replace, change['with'], change.path])
        : change.text == spoiled + '\n' ? shellLine(['echo', spoiled]) + ' > ' + shellLine([change.path])
        : shellLine(['printf', '%s', change.text]) + ' > ' + shellLine([change.path])).join(' && ') }}

  # Brings `paths` over from `clean`, and builds both. `before` is the command line that gave `current`,
  # `change` the one that changes it, and `fresh` the one that makes `clean` of a fresh copy. With `older`,
  # the files in `written` arrive with an old time.
  follow:
    args: { name:, paths:, before:, change:, fresh: "${{ args.change }}", older: false, written: [], unseen: "${{ vars.sabotage != '' }}" }
    steps:
      - use: tick
      - if: args.older
        steps:
          - each: "${{ args.written }}"
            touch: { path: "clean/my project/${{ item }}", time: "2001-01-01T00:00:00Z" }
      - if: "!args.unseen"
        steps:
          - mirror: { from: clean/my project, to: current/my project, paths: "${{ args.paths }}", times: "${{ args.older ? 'keep' : 'now' }}" }
          # For a build that puts the times of its sources into an archive.
          - mirror: { from: current/my project, to: clean/my project, paths: "${{ args.paths }}" }
      - { id: incremental, use: build }
      - { id: again, when: steps.incremental.exit != 0, use: run, with: { may_fail: true } }
      - { id: clean, use: clean-build }
      - let:
          hint: |
            To reproduce it, run each in a fresh copy of the project:
              incremental: ${{ args.before }}; sleep 1; ${{ args.change }}; ${{ line }}
              clean:       ${{ args.fresh }}; ${{ clean_line }}
      - name: after ${{ args.name }}, the incremental build succeeds or fails as a clean one does
        value: "the build ${{ steps.incremental.exit == 0 ? 'succeeds' : 'fails' }}"
        expect: { value: "the build ${{ steps.clean.exit == 0 ? 'succeeds' : 'fails' }}" }
        hint: |
          ${{ steps.incremental.said }}${{ steps.clean.said }}
          ${{ hint }}
      - name: after ${{ args.name }}, the incremental build that failed fails again
        when: has(steps.again)
        value: "the next build ${{ steps.again.exit == 0 ? 'succeeds' : 'fails' }}"
        expect: { value: the next build fails }
        hint: |
          The failed build left something that passes for finished work.
          ${{ hint.replace('\n  clean:', '; ' + line + '\n  clean:') }}
      - { if: "!args.unseen", use: lose-an-output }
      - use: same-outputs
        when: steps.clean.exit == 0
        with: { name: "after ${{ args.name }}, the incremental build", expected: clean, hint: "${{ hint }}" }
      - use: same-probe
        with: { expected: "${{ steps.clean.probe }}", actual: "${{ steps.incremental.probe }}", hint: "after ${{ args.name }}, the incremental build differs. ${{ hint }}" }
    returns: "${{ steps.clean }}"

  change-and-restore:
    args: { edit:, older: false, paths: "${{ args.edit.changes.map(change, string(change.path)) }}" }
    steps:
      - use: start-built
      - { id: prepared, use: prepare, with: { changes: "${{ args.edit.changes }}" } }
      - let:
          change: "${{ steps.prepared }}${{ args.older ? ' && ' + shellLine(['touch', '-ct', '200101010000'] + args.paths) : '' }}"
      - id: clean
        use: follow
        with:
          name: "${{ args.edit.name }}"
          paths: "${{ args.paths }}"
          before: "${{ clean_line }}"
          change: "${{ change }}"
          older: "${{ args.older }}"
          written: "${{ args.edit.changes.filter(change, !('remove' in change)).map(change, change.path) }}"
      - id: effect
        compare: { expected: built/my project, actual: clean/my project, paths: "${{ vars.outputs }}", ignore: "${{ uncompared }}", any_bytes: "${{ steps.unsteady.changed }}" }
        check: false
      # A file, since it must outlast this scenario even if that fails.
      - when: steps.effect.same && steps.clean.exit == 0 && steps.clean.probe == steps.first.probe
        touch: "in vain/${{ sha256(args.edit.name) }}"
      - use: tick
      - mirror: { from: unbuilt/my project, to: current/my project, paths: "${{ args.paths }}", times: "${{ args.older ? 'keep' : 'now' }}" }
      - use: recover
        with:
          name: once ${{ args.edit.name }} is undone, the incremental build
          how: >-
            cp -Rp . ../first; ${{ clean_line }}; sleep 1; ${{ change }}; ${{ line }}; sleep 1;
            ${{ args.paths.map(file, shellLine(['rm', '-rf', file]) + '; ' + shellLine(['cp', args.older ? '-Rp' : '-R', '../first/' + file, file])).join('; ') }}

  # First while the slowest output is being written, then after each quarter of the quicker clean build's time.
  interrupts:
    args: { signal: }
    steps:
      - touch: in vain/${{ args.signal }}
      - each: [0, 1, 2, 3]
        steps:
          - use: start-unbuilt
          - let: { ms: "${{ (steps.first.ms < steps.second.ms ? steps.first.ms : steps.second.ms) * item / 4 + 1 }}" }
          - id: cut
            use: run
            with:
              may_fail: true
              more:
                interrupt: >-
                  ${{ merge({'name': args.signal, 'optional': true},
                    item == 0 ? {'file': 'current/my project/' + steps.made.slowest} : {'after': string(ms) + 'ms'}) }}
          - { when: steps.cut.was_cut, remove: { path: "in vain/${{ args.signal }}", if_exists: true } }
          - use: recover
            with:
              name: after SIG${{ args.signal }}, the next build
              was_cut: true
              how: >-
                ${{ vars.configure == [] ? '' : shellLine(vars.configure) + '; ' }}timeout -s ${{ args.signal }}
                ${{ item == 0 ? '<seconds until ' + steps.made.slowest + ' appears>' : string(double(ms) / 1000.0) }} ${{ line }}

  # Only reads. Its home is not the user's, where the project may be marked as safe.
  git:
    args: { words: }
    steps:
      - id: said
        name: git ${{ args.words[0] }}
        run:
          command: [git, -C, "${{ path(cwd, vars.project) }}", -c, "safe.directory=*", -c, core.fsmonitor=false, "${{ args.words }}"]
          env: { GIT_NO_LAZY_FETCH: "1" }
    returns: "${{ steps.said.stdout }}"

  replay:
    - { id: shallow, use: git, with: { words: [rev-parse, --is-shallow-repository] } }
    - { id: listed, use: git, with: { words: [rev-list, --first-parent, --reverse, "--max-count=${{ vars.history + 1 }}", HEAD, --, .] } }
    - let: { commits: "${{ steps.listed.trim().split('\\n') }}" }
    - name: there are commits to replay
      value: "${{ size(commits) }}"
      assert: "result.value > (steps.shallow.trim() == 'true' ? vars.history : 1)"
      hint: Fetch more commits, or lower `history`.
    - remove: { path: aside, if_exists: true }
    - { use: check-out, with: { commit: "${{ commits[0] }}" } }
    - use: clean-build
    - mirror: { from: clean, to: current }
    # Past the last commit, a short history stays there.
    - each: "${{ range(vars.history) }}"
      steps:
        - let:
            pair: "${{ [item, item + 1].map(n, commits[n < size(commits) ? n : size(commits) - 1]) }}"
        - id: changed
          use: git
          with: { words: [diff-tree, -r, -z, --name-only, --no-renames, --relative, "${{ pair[0] }}", "${{ pair[1] }}"] }
        - { use: check-out, with: { commit: "${{ pair[1] }}" } }
        - use: follow
          with:
            name: commit ${{ item + 1 }} of ${{ vars.history }}
            paths: "${{ steps.changed.split('\\u0000').filter(file, file != '') + ['.git'] }}"
            before: >-
              git checkout ${{ commits[0].substring(0, 12) }}; ${{ clean_line }}${{
              commits.slice(1, commits.size()).filter(commit, commits.join(' ').indexOf(commit) <= item * (size(commit) + 1))
                .map(commit, '; sleep 1; git checkout ' + commit.substring(0, 12) + '; ' + line).join('') }}
            change: git checkout ${{ pair[1].substring(0, 12) }}
            unseen: false

  # Files that git does not track stay, such as what `setup` fetched.
  check-out:
    args: { commit: }
    steps:
      - mirror: { from: unbuilt, to: clean }
      - mirror: { from: "${{ path(cwd, vars.project) }}", to: clean/my project, sources: { <<: *sources, commit: "${{ args.commit }}" } }
      - { if: size(pure_outputs) > 0, mirror: { from: unbuilt/my project, to: clean/my project, paths: "${{ pure_outputs }}" } }

models:
  edits:
    description: At most two edits are in place at once, and never two of one file.
    state: { made: [] }
    moves:
      toggle:
        each: "${{ range(size(walked)) }}"
        if: >-
          item in state.made || size(state.made) < 2 && !state.made.exists(other,
            walked[other].changes.exists(theirs, walked[item].changes.exists(ours, ours.path == theirs.path)))
        next: { made: "${{ range(size(walked)).filter(n, (n in state.made) != (n == item)) }}" }
        steps:
          - { id: prepared, use: prepare, with: { changes: "${{ move.to.made.map(n, walked[n].changes).flatten() }}" } }
          - use: follow
            with:
              name: "${{ item in state.made ? 'undoing ' : '' }}${{ walked[item].name }}"
              paths: "${{ walked[item].changes.map(change, string(change.path)) }}"
              before: "${{ clean_line }}; <the moves before, each with its build>"
              change: <this move>
              fresh: "${{ steps.prepared }}"
