name: build-contract
description: An incremental build gives what a clean build of the same sources gives, for any project and command.

vars:
  project: .           # copied below a path with spaces, and never written
  command: []          # the build; it starts in the copy
  outputs: []          # the files and folders that it makes
  inputs: []           # source files to spoil and to remove
  setup: []            # a command that runs once, such as [npm, ci]; every build starts from what it leaves
  configure: []        # a command that comes before each clean build, such as [cmake, -B, build]
  env: {}
  ignore: []           # patterns for what is neither a source nor compared, such as logs
  keep: [node_modules/] # patterns for what the build needs although git ignores it
  edits: []            # each is {path, replace, with}, {path, text} or {path, remove: true}; or {changes: [...]}
  history: 0           # how many of the last commits to replay
  probe: []            # a command whose output is compared, for outputs that differ from build to build
  timeout: 30m         # for one build
  tick_ms: 1000        # the coarsest clock by which the build compares times
  # What an interrupted tool may leave among the outputs: a name with six random letters, or a process id.
  temporary: '((^|/)(st|rmeta)|(?i:te?mp)[-_.]?|[.])[0-9A-Za-z]{6}(/|$)|(?i:te?mp)[-_.]?[0-9A-Za-z]{7,}|[-_.][0-9]{3,}$'
  kill: false          # opt-in: kill -9 in mid-build
  concurrent: false    # opt-in: two builds at once
  older_time: false    # opt-in: an input that changes with an older time
  elsewhere: false     # opt-in: the same bytes under another path, time zone and locale
  walk: 0              # opt-in: this many random edits and undos
  seed: 1
  subject: "${{ vars.inputs }}" # the files under test, from the project
  caches: [cargo, go, npm, yarn]
  waive: {}            # scenario: reason
  sabotage: ""         # for witnesses: runs this scenario alone, and loses a change or an output

let:
  program: "${{ size(vars.command) == 0 ? '' : string(vars.command[0]) }}"
  jvm_tool: "${{ program.matches('^(mvn|[.].mvnw)') ? 'maven' : program.matches('^(gradle|[.].gradlew)') ? 'gradle' : '' }}"
  spoiled: "@@@ spoiled by Proofmark ((("
  spoils: "${{ vars.inputs.map(file, {'name': 'spoil:' + string(file), 'changes': [{'path': file, 'text': spoiled + '\\n'}]}) }}"
  removals: "${{ vars.inputs.map(file, {'name': 'remove:' + string(file), 'changes': [{'path': file, 'remove': true}]}) }}"
  own_edits: >-
    ${{ range(size(vars.edits)).filter(n, type(vars.edits[n]) == map).map(n, {
      'name': 'edit:' + string('name' in vars.edits[n] ? vars.edits[n].name : n + 1),
      'changes': 'changes' in vars.edits[n] ? vars.edits[n].changes : [vars.edits[n]]}) }}
  walked: "${{ size(vars.edits) > 0 ? own_edits : spoils + removals }}"
  # An output folder that also holds inputs, such as `.`, cannot be left out of the copy.
  pure_outputs: >-
    ${{ vars.outputs.filter(folder, !(folder in ['.', './']) && !vars.inputs.exists(file,
      ('/' + string(file)).replace('/./', '/').startsWith(('/' + string(folder) + '/').replace('/./', '/').replace('//', '/')))) }}
  unwanted: "${{ vars.ignore + ['proofmark-runs/', '**/node_modules/.cache/', '**/node_modules/.vite/', '**/node_modules/.tmp/'] }}"
  # Git rewrites its own files whenever a build asks it something.
  uncompared: "${{ unwanted + ['.git'] }}"
  line: "${{ shellLine(vars.command) }}"
  clean_line: "${{ [vars.setup, vars.configure, vars.command].filter(words, words != []).map(words, shellLine(words)).join(' && ') }}"

needs:
  - { assert: size(vars.command) > 0, hint: "--set command='[PROGRAM, ARG]', or a suite from `proofmark init --build`" }
  - { assert: size(vars.outputs) > 0, hint: "--set outputs='[PATH]', the files and folders that the build makes" }
  - { assert: size(vars.inputs) > 0, hint: "--set inputs='[FILE]', some source files to disturb" }
  - assert: >-
      size(own_edits) == size(vars.edits) && own_edits.all(edit, edit.changes != [] && edit.changes.all(change,
        keys(change).filter(key, key != 'name') in [['path', 'replace', 'with'], ['path', 'text']]
          || keys(change).filter(key, key != 'name') == ['path', 'remove'] && change.remove == true))
    hint: "each of `edits` as {path, replace, with}, {path, text} or {path, remove: true}, or as {changes: [...]} of those"
  - assert: >-
      !(vars.outputs + vars.inputs + own_edits.map(edit, edit.changes.map(change, 'path' in change ? change.path : '.')).flatten())
        .exists(file, string(file).matches(r'^($|[/\\]|.:)|(^|[/\\])[.][.]([/\\]|$)'))
    hint: "`outputs`, `inputs` and `edits` with paths inside the project"
  - { assert: "vars.tick_ms >= 1 && vars.history >= 0 && vars.walk >= 0", hint: "a `tick_ms` of 1 or more, and no negative `history` or `walk`" }

requires:
  cargo: { if: program == 'cargo' }
  rustc: { if: program == 'cargo' }
  go: { if: program == 'go' }
  make: { if: program == 'make' }
  cmake: { if: "'cmake' in vars.command + vars.configure + vars.setup" }
  ninja: { if: "program == 'ninja' || ['Ninja', '-GNinja'].exists(word, word in vars.configure + vars.setup)" }
  node: { if: "program in ['node', 'npm', 'npx', 'tsc']" }
  npm: { if: program == 'npm' }
  tsc: { if: program == 'tsc' }
  java: { if: jvm_tool != '' }
  maven: { if: program == 'mvn' }
  gradle: { if: program == 'gradle' }
  git: { if: vars.history > 0 }

include: [lib/build-contract-steps.yaml]
subject: "${{ vars.subject.map(file, {'name': string(file), 'path': path(path(cwd, vars.project), string(file))}) }}"
caches: "${{ vars.caches + [jvm_tool].filter(name, name != '') }}"
waive: "${{ vars.waive }}"
independent: true

# Each of these folders has `my project`, `home` and `temp`, so a build's caches move with it.
#   current  where every build runs        unbuilt  the sources, after `setup`
#   clean    the latest clean build        built    the first clean build
setup:
  - use: unpack
  - { id: first, use: build, with: { anew: true } }
  - name: the clean build works
    value: "${{ steps.first.exit }}"
    expect: { value: 0 }
    hint: |
      ${{ steps.first.said }}
      It ran in a copy with a home of its own, and without what git ignores. `keep`, `setup` and `env` give it more.
      It may not write to the original. If a folder was configured for that, name it in `ignore`, and give `configure`.
  - { if: size(vars.probe) > 0, name: the probe works, value: "${{ steps.first.probe }}", expect: { value: { exit: 0 } } }
  - mirror: { from: current, to: built }
  - id: made
    compare: &made { expected: unbuilt/my project, actual: built/my project, paths: "${{ vars.outputs }}", ignore: "${{ uncompared }}" }
    name: the clean build makes an output
    assert: size(result.added) > 0
    hint: It made no file in ${{ vars.outputs.join(', ') }} that is not ignored.
  # A zip file tells the time in steps of two seconds.
  - { use: tick, with: { ms: "${{ vars.tick_ms < 1000 ? vars.tick_ms : vars.tick_ms * 2 }}" } }
  - mirror: { from: unbuilt, to: clean }
  - { id: second, use: clean-build }
  # Files that differ here fail `same-bytes`, or else are left to the probe. From now on any bytes will do for them.
  - id: unsteady
    compare: &twins { expected: built/my project, actual: clean/my project, paths: "${{ vars.outputs }}", ignore: "${{ uncompared }}" }
    check: false

scenarios:
  - name: makes-outputs
    if: vars.sabotage in ['', 'makes-outputs']
    steps:
      - { if: vars.sabotage != '', mirror: { from: unbuilt, to: built } }
      - each: "${{ vars.outputs }}"
        name: the clean build makes ${{ item }}
        compare: { <<: *made, paths: ["${{ item }}"] }
        assert: size(result.added) > 0

  - name: keeps-sources
    if: vars.sabotage in ['', 'keeps-sources']
    steps:
      - { if: vars.sabotage != '', remove: "built/my project/${{ vars.inputs[0] }}" }
      - name: the clean build changes no source
        compare: { expected: unbuilt/my project, actual: built/my project, ignore: "${{ uncompared + vars.keep }}", times: true, allow_added: true }
        hint: |
          To reproduce it, run `${{ clean_line }}` in a fresh copy of the project.
          If an earlier build left that file, name it in `ignore` or in .gitignore.

  - name: same-bytes
    if: vars.sabotage in ['', 'same-bytes']
    steps:
      - { name: the second clean build works, value: "${{ steps.second.exit }}", expect: { value: 0 }, hint: "${{ steps.second.said }}" }
      - { use: lose-an-output, with: { folder: clean } }
      - name: a second clean build gives the same bytes
        compare: { <<: *twins, any_bytes: "${{ vars.probe == [] ? [] : steps.unsteady.changed }}" }
        hint: |
          To reproduce it, run `${{ clean_line }}` in a fresh copy of the project, and again in another at the same path.
          If these files cannot be the same, name them in `ignore`, or give a `probe`.
      - use: same-probe
        with: { expected: "${{ steps.first.probe }}", actual: "${{ steps.second.probe }}", hint: Two clean builds gave these. }

  - name: nothing-to-do
    if: vars.sabotage in ['', 'nothing-to-do']
    steps:
      - use: run
      - use: lose-an-output
      - name: a build with nothing to do writes no output
        compare: { <<: *twins, actual: current/my project, times: true }
        hint: To reproduce it, run `${{ clean_line }}` and then `${{ line }}`.

  - name: "${{ item.name }}"
    each: "${{ range(size(vars.inputs)).map(n, [spoils[n], removals[n]]).flatten() + own_edits + [{'name': ''}] }}"
    if: item.name != '' && vars.sabotage in ['', item.name]
    steps:
      - { use: change-and-restore, with: { edit: "${{ item }}" } }

  - name: history
    if: vars.history > 0 && vars.sabotage in ['', 'history']
    steps:
      - use: replay

  - name: interrupt
    description: Windows cannot ask a process to end.
    if: os != 'windows' && vars.sabotage in ['', 'interrupt']
    steps:
      - { use: interrupts, with: { signal: INT } }

  - name: kill
    if: vars.kill && vars.sabotage in ['', 'kill']
    steps:
      - { use: interrupts, with: { signal: KILL } }

  - name: concurrent
    description: One may give way to the other, but together they must not break anything.
    if: vars.concurrent && vars.sabotage in ['', 'concurrent']
    steps:
      - use: start-unbuilt
      - parallel: [{ id: one, use: run, with: { may_fail: true } }, { id: other, use: run, with: { may_fail: true } }]
      - use: like-the-first
        when: steps.one.exit == 0 && steps.other.exit == 0
        with:
          name: two builds at once
          how: &at-once "(${{ line }} & ${{ line }}; wait)"
      - { use: recover, with: { name: the build after two at once, how: *at-once } }

  - name: older-time
    if: vars.older_time && vars.sabotage in ['', 'older-time']
    steps:
      - each: "${{ spoils + own_edits }}"
        use: change-and-restore
        with: { edit: "${{ item }}", older: true }

  - name: "${{ item.name }}"
    each:
      - { name: other-path, at: elsewhere/further down, env: {} }
      - { name: other-time-zone, at: current, env: { TZ: XYZ-13:45 } }
      - { name: other-locale, at: current, env: { LC_ALL: tr_TR.UTF-8, LANG: tr_TR.UTF-8, LANGUAGE: tr } }
    if: vars.elsewhere && vars.sabotage in ['', item.name]
    steps:
      - mirror: { from: unbuilt, to: "${{ item.at }}" }
      - { id: there, use: build, with: { anew: true, at: "${{ item.at }}", env: "${{ item.env }}" } }
      - { name: the build works there, value: "${{ steps.there.exit }}", expect: { value: 0 }, hint: "${{ steps.there.said }}" }
      - { use: lose-an-output, with: { folder: "${{ item.at }}" } }
      - use: like-the-first
        with:
          name: the build there
          at: "${{ item.at }}"
          how: >-
            ${{ item.env == {} ? 'cp -R . ../elsewhere && cd ../elsewhere'
              : 'export ' + keys(item.env).map(key, key + '=' + item.env[key]).join(' ') }} && ${{ clean_line }}

  - name: walk
    if: vars.walk > 0 && vars.sabotage in ['', 'walk']
    steps:
      - use: start-built
    walk: { model: edits, moves: "${{ vars.walk }}", seed: "${{ vars.seed }}" }

  - name: inputs-matter
    description: If no input or edit changes an output, none of their scenarios could have failed.
    if: vars.sabotage in ['', 'inputs-matter']
    steps:
      - id: idle
        each: "${{ spoils + own_edits }}"
        steps:
          - { if: vars.sabotage != '', touch: "in vain/${{ sha256(item.name) }}" }
          - { id: mark, file: "in vain/${{ sha256(item.name) }}" }
      - name: some input or edit changes what a clean build gives
        value: "${{ steps.idle.exists(one, !one.mark.exists) }}"
        expect: { value: true }
        hint: The build reads none of `inputs`, or it hides its own errors, or the project holds files of an earlier build.

  - name: not-in-vain
    description: Warns of a scenario above that could not have failed.
    level: should
    fix: choose inputs and edits that reach an output
    if: vars.sabotage == ''
    steps:
      - each: "${{ spoils + own_edits }}"
        name: ${{ item.name }} changes what a clean build gives
        file: "in vain/${{ sha256(item.name) }}"
        expect: { exists: false }
        hint: "`${{ item.name }}` changes no output of a clean build. It is no input, or the project holds files of an earlier build."
      - if: os != 'windows'
        name: an interrupt comes before the build has ended
        file: in vain/INT
        expect: { exists: false }
        hint: The build is too quick to be interrupted.

witnesses:
  - { name: no-outputs, set: { sabotage: makes-outputs }, fails: makes-outputs, because: the clean build makes, if: "vars.sabotage == ''" }
  - { name: lost-source, set: { sabotage: keeps-sources }, fails: keeps-sources, <<: &lost { because: is missing, if: "vars.sabotage == '' && vars.inputs != []" } }
  - { name: other-bytes, set: { sabotage: same-bytes }, fails: same-bytes, <<: *lost }
  - { name: busy-for-nothing, set: { sabotage: nothing-to-do }, fails: nothing-to-do, <<: *lost }
  - name: unseen-change
    set: { sabotage: "spoil:${{ vars.inputs[0] }}" }
    fails: "spoil:${{ vars.inputs[0] }}"
    <<: &unseen { because: the incremental build, if: "vars.sabotage == '' && vars.inputs != []" }
  - { name: unseen-removal, set: { sabotage: "remove:${{ vars.inputs[0] }}" }, fails: "remove:${{ vars.inputs[0] }}", <<: *unseen }
  - { name: unseen-edit, set: { sabotage: "${{ own_edits[0].name }}" }, fails: "${{ own_edits[0].name }}", <<: *unseen, if: "vars.sabotage == '' && own_edits != []" }
  - { name: idle-inputs, set: { sabotage: inputs-matter }, fails: inputs-matter, because: some input or edit, if: "vars.sabotage == '' && vars.inputs != []" }
  - { name: lost-in-history, set: { sabotage: history }, fails: history, <<: *lost, if: "vars.sabotage == '' && vars.history > 0" }
  - { name: lost-to-interrupt, set: { sabotage: interrupt }, fails: interrupt, <<: *lost, if: "vars.sabotage == '' && os != 'windows'" }
  - { name: lost-to-kill, set: { sabotage: kill }, fails: kill, <<: *lost, if: "vars.sabotage == '' && vars.kill" }
  - { name: lost-to-a-race, set: { sabotage: concurrent }, fails: concurrent, <<: *lost, if: "vars.sabotage == '' && vars.concurrent" }
  - { name: unseen-older-file, set: { sabotage: older-time }, fails: older-time, <<: *unseen, if: "vars.sabotage == '' && vars.older_time" }
  - { name: lost-elsewhere, set: { sabotage: other-path }, fails: other-path, <<: *lost, if: "vars.sabotage == '' && vars.elsewhere" }
  - { name: unseen-move, set: { sabotage: walk }, fails: walk, <<: *unseen, if: "vars.sabotage == '' && vars.walk > 0" }
