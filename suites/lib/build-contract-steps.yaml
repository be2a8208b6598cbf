description: The steps of build-contract. Its `setup` says what each folder is for.

groups:
  unpack:
    - mirror:
        from: "${{ path(cwd, vars.project) }}"
        to: current/my project
        sources: &sources { ignore: "${{ vars.unwanted }}", except: "${{ vars.pure_outputs }}", keep: "${{ vars.keep }}" }
    - { each: [home, temp], touch: "current/${{ item }}/.keep" }
    - { if: size(vars.setup) > 0, use: run, with: { command: "${{ vars.setup }}", any_exit: false } }
    - each: "${{ vars.inputs }}"
      steps:
        - name: the input ${{ item }} is a file
          compare: { expected: current/temp, actual: current/my project, paths: ["${{ item }}"] }
          assert: size(result.added) == 1 && ('/' + string(item).replace('\\', '/')).endsWith('/' + result.added[0])
          hint: "${{ item }} is missing or is a folder, or it is ignored: by git, by `ignore`, or as an output."
        # Whatever an earlier build made of it is now made again, which `keeps-sources` sees.
        - touch: current/my project/${{ item }}
    # A file of the project can choose another version than the one that `requires` found.
    - { if: vars.program == 'cargo', use: same-tool, with: { command: [rustc, --version], says: "rustc ${{ tools.rustc.version }}" } }
    - { if: vars.program == 'go', use: same-tool, with: { command: [go, version], says: "go${{ tools.go.version }}" } }
    - { if: "vars.program in ['node', 'npm', 'npx', 'tsc']", use: same-tool, with: { command: [node, --version], says: "${{ tools.node.version }}" } }
    - { if: vars.jvm_tool != '', use: same-tool, with: { command: ["${{ vars.program }}", --version], says: "${{ tools.java.version }}" } }
    - touch: current/clock
    - mirror: { from: current, to: unbuilt }
    - use: tick

  same-tool:
    args: { command:, says: }
    steps:
      - { id: asked, use: run, with: { command: "${{ args.command }}", any_exit: false } }
      - name: the project uses the toolchain that the evidence names
        value: "${{ steps.asked.run.stdout }}"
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
    args: { command: "${{ vars.command }}", at: current, env: {}, when: true, any_exit: true, more: {}, name: "${{ shellLine(args.command) }}" }
    steps:
      - id: run
        name: "${{ args.name }}"
        run: >-
          ${{ merge(args.more, {
            'command': args.command, 'cwd': args.at + '/my project', 'when': args.when, 'may_crash': args.any_exit,
            'env': merge(merge({
              'HOME': work + '/' + args.at + '/home', 'GOCACHE': work + '/' + args.at + '/home/go-build',
              'USERPROFILE': work + '/' + args.at + '/home', 'LOCALAPPDATA': work + '/' + args.at + '/home',
              'TMPDIR': work + '/' + args.at + '/temp', 'TMP': work + '/' + args.at + '/temp', 'TEMP': work + '/' + args.at + '/temp'
            }, vars.env), args.env)}) }}
        timeout: "${{ vars.timeout }}"
        assert: "args.any_exit || result.exit == 0"
      - touch: "${{ args.at }}/clock"

  # Gives `outcome` and `probe`. `before` is the result of `configure`, if that ran.
  build:
    args: { at: current, env: {}, before: { exit: 0 } }
    steps:
      - { id: built, use: run, with: { at: "${{ args.at }}", env: "${{ args.env }}", when: "${{ args.before.exit == 0 }}" } }
      - id: outcome
        value: >-
          ${{ [args.before.exit == 0 ? steps.built.run : args.before].map(last, {
            'exit': last.exit,
            'said': last.exit == 0 ? '' : ['stdout', 'stderr'].filter(stream, stream in last)
              .map(stream, last[stream].capture(r'(?:[^\n]{0,300}\n){0,12}[^\n]{0,300}$')[0].trim()).join('\n').trim()})[0] }}
      - { if: size(vars.probe) == 0, id: probe, value: none }
      - if: vars.probe != []
        steps:
          - id: probed
            use: run
            with: { command: "${{ vars.probe }}", at: "${{ args.at }}", when: "${{ steps.outcome.value.exit == 0 }}" }
          - id: probe
            value: "${{ steps.probed.run.ran ? {'exit': steps.probed.run.exit, 'stdout': steps.probed.run.stdout} : {} }}"

  build-anew:
    args: { at: current, env: {} }
    steps:
      - if: vars.configure != []
        id: configured
        use: run
        with: { command: "${{ vars.configure }}", at: "${{ args.at }}", env: "${{ args.env }}" }
      - id: built
        use: build
        with: { at: "${{ args.at }}", env: "${{ args.env }}", before: "${{ has(steps.configured) ? steps.configured.run : {'exit': 0} }}" }
      - { id: outcome, value: "${{ steps.built.outcome.value }}" }
      - { id: probe, value: "${{ steps.built.probe.value }}" }

  # Builds the sources in `clean`, at the very path of the incremental build.
  clean-build:
    - move: { from: current, to: aside }
    - move: { from: clean, to: current }
    - { id: built, use: build-anew }
    - move: { from: current, to: clean }
    - move: { from: aside, to: current }
    - { id: outcome, value: "${{ steps.built.outcome.value }}" }
    - { id: probe, value: "${{ steps.built.probe.value }}" }

  # So that one fault fails one scenario. `aside` is left if a clean build never ended.
  start-built:
    - remove: { path: aside, if_exists: true }
    - mirror: { from: built, to: current }

  start-unbuilt:
    - mirror: { from: unbuilt, to: current }
    - { if: size(vars.configure) > 0, use: run, with: { command: "${{ vars.configure }}", any_exit: false } }

  lose-an-output:
    args: { folder: current }
    steps:
      - { if: vars.sabotage != '', remove: { path: "${{ args.folder }}/my project/${{ steps.made.added[0] }}", if_exists: true } }

  same-probe:
    args: { expected:, actual:, hint:, when: true }
    steps:
      - if: vars.probe != []
        name: the probe prints the same
        value: "${{ args.when ? args.actual.value : args.expected.value }}"
        expect: { value: { $exactly: "${{ args.expected.value }}" } }
        hint: "${{ args.hint }}"

  # A build that `was_cut` short may have left a temporary file, whose name no later build can know.
  same-outputs:
    args: { name:, expected:, hint:, at: current, when: true, was_cut: false }
    steps:
      - if: args.was_cut
        name: "${{ args.name }} gives the outputs of a clean build"
        compare: &outputs
          expected: "${{ args.expected }}/my project"
          actual: "${{ args.at }}/my project"
          paths: "${{ args.when ? vars.outputs : [] }}"
          ignore: "${{ vars.uncompared }}"
          any_bytes: "${{ steps.unsteady.changed }}"
        expect: { changed: [], removed: [] }
        # Without its last input, a clean build may have no output either.
        assert: ["result.added.all(file, file.matches(vars.temporary))", &may-be-none size(result.changed) <= result.files]
        hint: "${{ args.hint }}"
      - if: "!args.was_cut"
        name: "${{ args.name }} gives the outputs of a clean build"
        compare: *outputs
        expect: { same: true }
        assert: *may-be-none
        hint: "${{ args.hint }}"

  # `how` is the command line that leads here.
  like-the-first:
    args: { name:, how:, at: current, when: true, was_cut: false }
    steps:
      - id: hint
        value: |
          To reproduce it, run each in a fresh copy of the project:
            this build:  ${{ args.how }}
            a clean one: ${{ vars.clean_line }}
      - use: same-outputs
        with: { name: "${{ args.name }}", expected: built, at: "${{ args.at }}", when: "${{ args.when }}", hint: "${{ steps.hint.value }}", was_cut: "${{ args.was_cut }}" }
      - if: vars.probe != []
        steps:
          - { id: probed, use: run, with: { command: "${{ vars.probe }}", at: "${{ args.at }}", when: "${{ args.when }}" } }
          - use: same-probe
            with:
              expected: "${{ steps.first.probe }}"
              actual: { value: "${{ steps.probed.run.ran ? {'exit': steps.probed.run.exit, 'stdout': steps.probed.run.stdout} : {} }}" }
              when: "${{ args.when }}"
              hint: "${{ steps.hint.value }}"

  # With the first sources in place, one build must give the first outputs.
  recover:
    args: { name:, how:, was_cut: false }
    steps:
      - { id: built, use: run }
      - name: ${{ args.name }} succeeds
        value: "${{ steps.built.run.exit }}"
        expect: { value: 0 }
        hint: |
          ${{ (steps.built.run.stdout + steps.built.run.stderr).capture(r'(?:[^\n]{0,300}\n){0,12}[^\n]{0,300}$')[0].trim() }}
          To reproduce it, run each in a fresh copy of the project:
            this build:  ${{ args.how }}; ${{ vars.line }}
            a clean one: ${{ vars.clean_line }}
      - use: lose-an-output
      - { use: like-the-first, with: { name: "${{ args.name }}", how: "${{ args.how }}; ${{ vars.line }}", was_cut: "${{ args.was_cut }}" } }

  # Makes `clean` the sources with these changes. Gives `line`, which does the same in a shell.
  prepare:
    args: { changes: }
    steps:
      - mirror: { from: unbuilt, to: clean }
      - each: "${{ args.changes }}"
        steps:
          - { if: "'text' in item", write: { path: "clean/my project/${{ item.path }}", text: "${{ item.text }}", atomic: true } }
          - { if: "'with' in item", edit: { path: "clean/my project/${{ item.path }}", replace: "${{ item.replace }}", with: "${{ item['with'] }}", atomic: true } }
          - { if: "'remove' in item", remove: "clean/my project/${{ item.path }}" }
      - id: line
        value: >-
          ${{ args.changes == [] ? 'true' : args.changes.map(change,
            'remove' in change ? shellLine(['rm', '-r', change.path])
            : 'with' in change ? shellLine(['perl', '-0pi', '-e', r'BEGIN { ($a, $b) = splice @ARGV, 0, 2 } s/\Q$a/$b/', '--', change.replace, change['with'], change.path])
            : change.text == vars.spoiled + '\n' ? shellLine(['echo', vars.spoiled]) + ' > ' + shellLine([change.path])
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
      - { id: again, use: run, with: { when: "${{ steps.incremental.outcome.value.exit != 0 }}" } }
      - { id: clean, use: clean-build }
      - id: hint
        value: |
          To reproduce it, run each in a fresh copy of the project:
            incremental: ${{ args.before }}; sleep 1; ${{ args.change }}; ${{ vars.line }}
            clean:       ${{ args.fresh }}; ${{ vars.clean_line }}
      - name: after ${{ args.name }}, the incremental build succeeds or fails as a clean one does
        value: "the build ${{ steps.incremental.outcome.value.exit == 0 ? 'succeeds' : 'fails' }}"
        expect: { value: "the build ${{ steps.clean.outcome.value.exit == 0 ? 'succeeds' : 'fails' }}" }
        hint: |
          ${{ steps.incremental.outcome.value.said }}${{ steps.clean.outcome.value.said }}
          ${{ steps.hint.value }}
      - name: after ${{ args.name }}, the incremental build that failed fails again
        value: "the next build ${{ steps.again.run.ran && steps.again.run.exit == 0 ? 'succeeds' : 'fails' }}"
        expect: { value: the next build fails }
        hint: |
          The failed build left something that passes for finished work.
          ${{ steps.hint.value.replace('\n  clean:', '; ' + vars.line + '\n  clean:') }}
      - { if: "!args.unseen", use: lose-an-output }
      - use: same-outputs
        with: { name: "after ${{ args.name }}, the incremental build", expected: clean, when: "${{ steps.clean.outcome.value.exit == 0 }}", hint: "${{ steps.hint.value }}" }
      - use: same-probe
        with: { expected: "${{ steps.clean.probe }}", actual: "${{ steps.incremental.probe }}", hint: "after ${{ args.name }}, the incremental build differs. ${{ steps.hint.value }}" }

  change-and-restore:
    args: { edit:, older: false, paths: "${{ args.edit.changes.map(change, string(change.path)) }}" }
    steps:
      - use: start-built
      - { id: prepared, use: prepare, with: { changes: "${{ args.edit.changes }}" } }
      - id: change
        value: "${{ steps.prepared.line.value }}${{ args.older ? ' && ' + shellLine(['touch', '-ct', '200101010000'] + args.paths) : '' }}"
      - id: followed
        use: follow
        with:
          name: "${{ args.edit.name }}"
          paths: "${{ args.paths }}"
          before: "${{ vars.clean_line }}"
          change: "${{ steps.change.value }}"
          older: "${{ args.older }}"
          written: "${{ args.edit.changes.filter(change, !('remove' in change)).map(change, change.path) }}"
      - id: effect
        compare: { expected: built/my project, actual: clean/my project, paths: "${{ vars.outputs }}", ignore: "${{ vars.uncompared }}", any_bytes: "${{ steps.unsteady.changed }}" }
        assert: size(result.changed) <= result.files
      - touch: >-
          ${{ steps.effect.same && steps.followed.clean.outcome.value.exit == 0 && steps.followed.clean.probe.value == steps.first.probe.value
            ? 'in vain/' + sha256(args.edit.name) : 'now' }}
      - use: tick
      - mirror: { from: unbuilt/my project, to: current/my project, paths: "${{ args.paths }}", times: "${{ args.older ? 'keep' : 'now' }}" }
      - use: recover
        with:
          name: once ${{ args.edit.name }} is undone, the incremental build
          how: >-
            cp -Rp . ../first; ${{ vars.clean_line }}; sleep 1; ${{ steps.change.value }}; ${{ vars.line }}; sleep 1;
            ${{ args.paths.map(file, shellLine(['rm', '-rf', file]) + '; ' + shellLine(['cp', args.older ? '-Rp' : '-R', '../first/' + file, file])).join('; ') }}

  # First while the slowest output is being written, then after each quarter of the quicker clean build's time.
  interrupts:
    args: { signal: }
    steps:
      - touch: in vain/${{ args.signal }}
      - each: [0, 1, 2, 3]
        steps:
          - use: start-unbuilt
          - id: ms
            value: >-
              ${{ [[steps.first.built.built.run.elapsed_ms, steps.second.built.built.built.run.elapsed_ms]]
                .map(times, (times[0] < times[1] ? times[0] : times[1]) * item / 4 + 1)[0] }}
          - id: cut
            use: run
            with:
              more:
                interrupt: >-
                  ${{ merge({'name': args.signal, 'optional': true},
                    item == 0 ? {'file': 'current/my project/' + steps.made.slowest} : {'after': string(steps.ms.value) + 'ms'}) }}
          - remove: { path: "in vain/${{ steps.cut.run.interrupted ? args.signal : 'none' }}", if_exists: true }
          - use: recover
            with:
              name: after SIG${{ args.signal }}, the next build
              was_cut: true
              how: >-
                ${{ vars.configure == [] ? '' : shellLine(vars.configure) + '; ' }}timeout -s ${{ args.signal }}
                ${{ item == 0 ? '<seconds until ' + steps.made.slowest + ' appears>' : string(double(steps.ms.value) / 1000.0) }} ${{ vars.line }}

  # Only reads. Its home is not the user's, where the project may be marked as safe.
  git:
    args: { words: }
    steps:
      - id: said
        name: git ${{ args.words[0] }}
        run:
          command: [git, -C, "${{ path(cwd, vars.project) }}", -c, "safe.directory=*", -c, core.fsmonitor=false, "${{ args.words }}"]
          env: { GIT_NO_LAZY_FETCH: "1" }

  replay:
    - { id: shallow, use: git, with: { words: [rev-parse, --is-shallow-repository] } }
    - { id: listed, use: git, with: { words: [rev-list, --first-parent, --reverse, "--max-count=${{ vars.history + 1 }}", HEAD, --, .] } }
    - name: there are commits to replay
      id: repository
      value:
        commits: "${{ steps.listed.said.stdout.trim().split('\\n') }}"
        is_shallow: "${{ steps.shallow.said.stdout.trim() == 'true' }}"
      assert: "size(result.value.commits) > (result.value.is_shallow ? vars.history : 1)"
      hint: Fetch more commits, or lower `history`.
    - remove: { path: aside, if_exists: true }
    - { use: check-out, with: { commit: "${{ steps.repository.value.commits[0] }}" } }
    - use: clean-build
    - mirror: { from: clean, to: current }
    # Past the last commit, a short history stays there.
    - each: "${{ range(vars.history) }}"
      steps:
        - id: pair
          value: "${{ [item, item + 1].map(n, steps.repository.value.commits[n < size(steps.repository.value.commits) ? n : size(steps.repository.value.commits) - 1]) }}"
        - id: changed
          use: git
          with: { words: [diff-tree, -r, -z, --name-only, --no-renames, --relative, "${{ steps.pair.value[0] }}", "${{ steps.pair.value[1] }}"] }
        - { use: check-out, with: { commit: "${{ steps.pair.value[1] }}" } }
        - use: follow
          with:
            name: commit ${{ item + 1 }} of ${{ vars.history }}
            paths: "${{ steps.changed.said.stdout.split('\\u0000').filter(file, file != '') + ['.git'] }}"
            before: >-
              git checkout ${{ steps.repository.value.commits[0].substring(0, 12) }}; ${{ vars.clean_line }}${{
              steps.repository.value.commits.slice(1, steps.repository.value.commits.size()).filter(commit, steps.repository.value.commits.join(' ').indexOf(commit) <= item * (size(commit) + 1))
                .map(commit, '; sleep 1; git checkout ' + commit.substring(0, 12) + '; ' + vars.line).join('') }}
            change: git checkout ${{ steps.pair.value[1].substring(0, 12) }}
            unseen: false

  # Files that git does not track stay, such as what `setup` fetched.
  check-out:
    args: { commit: }
    steps:
      - mirror: { from: unbuilt, to: clean }
      - mirror: { from: "${{ path(cwd, vars.project) }}", to: clean/my project, sources: { <<: *sources, commit: "${{ args.commit }}" } }
      - { if: size(vars.pure_outputs) > 0, mirror: { from: unbuilt/my project, to: clean/my project, paths: "${{ vars.pure_outputs }}" } }

models:
  edits:
    description: At most two edits are in place at once, and never two of one file.
    state: { made: [] }
    moves:
      toggle:
        each: "${{ range(size(vars.walked)) }}"
        if: >-
          item in state.made || size(state.made) < 2 && !state.made.exists(other,
            vars.walked[other].changes.exists(theirs, vars.walked[item].changes.exists(ours, ours.path == theirs.path)))
        next: { made: "${{ range(size(vars.walked)).filter(n, (n in state.made) != (n == item)) }}" }
        steps:
          - { id: prepared, use: prepare, with: { changes: "${{ move.to.made.map(n, vars.walked[n].changes).flatten() }}" } }
          - use: follow
            with:
              name: "${{ item in state.made ? 'undoing ' : '' }}${{ vars.walked[item].name }}"
              paths: "${{ vars.walked[item].changes.map(change, string(change.path)) }}"
              before: "${{ vars.clean_line }}; <the moves before, each with its build>"
              change: <this move>
              fresh: "${{ steps.prepared.line.value }}"
