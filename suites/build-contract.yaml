name: build-contract
description: An incremental build gives what a clean build of the same sources gives, for any project and command.

vars:
  project: .           # copied below a path with spaces, and never written
  command: []          # the build; it starts in the copy
  outputs: []          # the files and folders that it makes
  inputs: []           # only these files and patterns; by default, all that the build reads
  setup: []            # a command that runs once, such as [npm, ci]; every build starts from what it leaves
  configure: []        # a command that comes before each clean build, such as [cmake, -B, build]
  env: {}
  ignore: []           # patterns for what is neither a source nor compared, such as logs
  keep: [node_modules/] # patterns for what the build needs although git ignores it
  edits: []            # each is {path, replace, with}, {path, text} or {path, remove: true}; or {changes: [...]}
  history: 0           # how many of the last commits to replay
  probe: []            # a command whose output is compared, for outputs that differ from build to build
  timeout: 30m         # for one build
  budget: ""           # no trial of `incremental` begins after this time, as in 10m
  tick_ms: 1000        # the coarsest clock by which the build compares times
  # What an interrupted tool may leave among the outputs: a name with six random letters, or a process id.
  temporary: '((^|/)(st|rmeta)|(?i:te?mp)[-_.]?|[.])[0-9A-Za-z]{6}(/|$)|(?i:te?mp)[-_.]?[0-9A-Za-z]{7,}|[-_.][0-9]{3,}$'
  kill: false          # opt-in: kill -9 in mid-build
  concurrent: false    # opt-in: two builds at once
  older_time: false    # opt-in: an input that changes with an older time
  elsewhere: false     # opt-in: the same bytes under another path, time zone and locale
  walk: 0              # opt-in: this many random edits and undos
  seed: 1
  subject: []          # the files under test, as the clean build leaves them; by default, its outputs
  caches: [cargo, go, npm, yarn]
  waive: {}            # scenario or finding: reason
  sabotage: false      # for witnesses: loses a change or an output

let:
  program: "${{ size(vars.command) == 0 ? '' : string(vars.command[0]) }}"
  jvm_tool: "${{ program.matches('^(mvn|[.].mvnw)') ? 'maven' : program.matches('^(gradle|[.].gradlew)') ? 'gradle' : '' }}"
  own_edits: >-
    ${{ range(size(vars.edits)).filter(n, type(vars.edits[n]) == map).map(n, {
      'name': 'edit:' + string('name' in vars.edits[n] ? vars.edits[n].name : n + 1),
      'changes': 'changes' in vars.edits[n] ? vars.edits[n].changes : [vars.edits[n]]}) }}

needs:
  - { assert: size(vars.command) > 0, hint: "--set command='[PROGRAM, ARG]', or a suite from `proofmark init --build`" }
  - { assert: size(vars.outputs) > 0, hint: "--set outputs='[PATH]', the files and folders that the build makes" }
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

subject: [{ path: "${{ work }}/made", name: . }]
caches: "${{ vars.caches + [jvm_tool].filter(name, name != '') }}"
waive: "${{ vars.waive }}"
independent: true

groups:
  # With no experiment, it searches through every input.
  try:
    args: { experiment: }
    steps:
      - timeout: "${{ vars.timeout }}"
        rebuild:
          try: "${{ args.experiment }}"
          seed: "${{ vars.seed }}"
          budget: "${{ vars.budget == '' ? null : vars.budget }}"
          sabotage: "${{ vars.sabotage }}"
          build:
            project: "${{ path(cwd, vars.project) }}"
            command: "${{ vars.command }}"
            outputs: "${{ vars.outputs }}"
            inputs: "${{ vars.inputs }}"
            setup: "${{ vars.setup }}"
            configure: "${{ vars.configure }}"
            probe: "${{ vars.probe }}"
            env: "${{ vars.env }}"
            ignore: "${{ vars.ignore }}"
            keep: "${{ vars.keep }}"
            subject: "${{ vars.subject }}"
            temporary: "${{ vars.temporary }}"
            tick_ms: "${{ vars.tick_ms }}"
            edits: "${{ own_edits }}"

setup:
  - { use: try, with: { experiment: clean-build } }

scenarios:
  - name: "${{ item }}"
    each: [makes-outputs, keeps-sources, same-bytes, nothing-to-do, path-with-spaces]
    steps: &as-named [{ use: try, with: { experiment: "${{ item }}" } }]

  - name: incremental
    description: Whatever changes, the next build gives what a clean one does.
    steps: [{ use: try, with: { experiment: "${{ null }}" } }]

  - name: "${{ item }}"
    each: "${{ own_edits.map(edit, edit.name) + [''] }}"
    if: item != ''
    steps: [{ use: try, with: { experiment: { edit: "${{ item }}" } } }]

  - name: history
    if: vars.history > 0
    steps: [{ use: try, with: { experiment: { history: "${{ vars.history }}" } } }]

  - name: interrupt
    description: Windows cannot ask a process to end.
    if: os != 'windows'
    steps: [{ use: try, with: { experiment: interrupt } }]

  - { name: kill, if: vars.kill, steps: [{ use: try, with: { experiment: kill } }] }
  - { name: concurrent, if: vars.concurrent, steps: [{ use: try, with: { experiment: concurrent } }] }
  - { name: older-time, if: vars.older_time, steps: [{ use: try, with: { experiment: older-time } }] }
  - { name: "${{ item }}", each: [other-path, other-time-zone, other-locale], if: vars.elsewhere, steps: *as-named }

  - name: walk
    if: vars.walk > 0
    steps: [{ use: try, with: { experiment: { walk: "${{ vars.walk }}" } } }]

  - name: inputs-matter
    description: If no input or edit changes an output, no trial could have failed.
    steps: [{ use: try, with: { experiment: inputs-matter } }]

  - name: not-in-vain
    description: Warns of an input, an edit or an interrupt that could not have shown anything.
    level: should
    fix: choose inputs and edits that reach an output
    steps: [{ use: try, with: { experiment: not-in-vain } }]

witnesses:
  - { name: no-outputs, fails: makes-outputs, <<: &lost { set: { sabotage: true }, after: [], because: stale-build } }
  - { name: lost-source, fails: keeps-sources, <<: *lost }
  - { name: other-bytes, fails: same-bytes, <<: *lost }
  - { name: busy-for-nothing, fails: nothing-to-do, <<: *lost }
  - { name: lost-below-spaces, fails: path-with-spaces, <<: *lost }
  - { name: unseen-change, fails: incremental, <<: *lost }
  - { name: unseen-edit, fails: "${{ own_edits[0].name }}", <<: *lost, if: "own_edits != []" }
  - { name: idle-inputs, fails: inputs-matter, <<: *lost, because: unexplored }
  - { name: lost-in-history, fails: history, <<: *lost, if: vars.history > 0 }
  - { name: lost-to-interrupt, fails: interrupt, <<: *lost, if: os != 'windows' }
  - { name: lost-to-kill, fails: kill, <<: *lost, if: vars.kill }
  - { name: lost-to-a-race, fails: concurrent, <<: *lost, if: vars.concurrent }
  - { name: unseen-older-file, fails: older-time, <<: *lost, if: vars.older_time }
  - { name: lost-elsewhere, fails: other-path, <<: *lost, if: vars.elsewhere }
  - { name: unseen-move, fails: walk, <<: *lost, if: vars.walk > 0 }
