name: watch-contract
description: What every program that rebuilds or reloads on change must do, in any language.

vars:
  project: .           # copied below a path with spaces, and never written
  command: []          # the watcher; it starts in the copy. {port} here, in `url` or in `env` is a free port
  env: {}
  ignore: []           # patterns for what is not copied
  file: ""             # the source file to edit, relative to the project
  text: ""             # its content, with {value} where the run's own value goes
  broken: ""           # content that cannot build
  output: ""           # where the value must appear: a file, relative to the project,
  url: ""              # or a URL,
  probe: []            # or what this command prints
  ready: ""            # text that the watcher prints once it watches, if that can be well after its first build
  within: 10s          # how long an edit may take to go live
  settle: 1s           # the pause before a save, so that each has a second of its own
  last_good: false     # opt-in: the last good output stays while the source is broken
  same_process: false  # opt-in: no process of the watcher is replaced
  latency_ms: 0        # opt-in: a budget for an edit
  subject: []          # the files under test
  caches: []           # such as [go] or [npm]
  waive: {}            # scenario: reason
  sabotage: ""         # for witnesses: runs this scenario alone, and loses its last save

needs:
  - { assert: size(vars.command) > 0, hint: "--set command='[PROGRAM, ARG]'" }
  - { assert: vars.file != '', hint: "--set file=PATH, the source file to edit" }
  - { assert: "vars.text.contains('{value}')", hint: "--set text=CONTENT, with {value} in it" }
  - { assert: vars.broken != '', hint: "--set broken=CONTENT that cannot build" }
  - assert: "[vars.output != '', vars.url != '', vars.probe != []].exists_one(given, given)"
    hint: "one of --set output=PATH, --set url=URL and --set probe='[PROGRAM, ARG]'"
  - assert: "![vars.file, vars.output].exists(name, name.matches(r'^([/\\\\]|.:)|(^|[/\\\\])[.][.]([/\\\\]|$)'))"
    hint: "`file` and `output` as paths inside the project"
  - { assert: "vars.output == '' || vars.output != vars.file", hint: "an `output` that is not the source file itself" }

let:
  probe: "${{ vars.probe.map(word, string(word).replace('{port}', string(ports.web))) }}"

include: [lib/clock.yaml]

subject: "${{ vars.subject.map(file, path(cwd, file)) }}"
caches: "${{ vars.caches }}"
waive: "${{ vars.waive }}"
independent: true

services:
  watcher:
    start: manual
    command: "${{ vars.command.map(word, string(word).replace('{port}', string(ports.web))) }}"
    cwd: my project
    env: "${{ parseJson(toJson(vars.env).replace('{port}', string(ports.web))) }}"
    stdin: open # esbuild and others end when their input does
    ready: { log: "${{ vars.ready }}" }

setup:
  # With what git ignores, such as installed packages.
  - mirror: { from: "${{ path(cwd, vars.project) }}", to: my project, sources: { keep: ["*"], ignore: "${{ vars.ignore + ['proofmark-runs/'] }}" } }
  # By a rename, which replaces a link, so that the file that is watched is the one that is saved.
  - { use: save, with: { value: s0, how: { atomic: true } } }
  # Or a watcher that does nothing would pass.
  - if: vars.output != ''
    file: "my project/${{ vars.output }}"
    <<: &idle
      name: the save is not live before the watcher starts
      hint: What is looked at is the source itself, or a link to it. Name what the watcher makes of it.
    assert: "!has(result.text) || !result.text.contains(nonce)"
  - if: vars.probe != []
    run: { command: "${{ probe }}", cwd: my project, may_crash: true }
    <<: *idle
    assert: "result.exit != 0 || !result.stdout.contains(nonce)"
  - { use: begin, with: { value: s0 } }
  - stop: watcher

# Each scenario has a watcher of its own, so that one fault fails one scenario.
scenarios:
  - name: edit-goes-live
    if: vars.sabotage in ['', 'edit-goes-live']
    steps:
      - { use: begin, with: { value: a0 } }
      - { use: edit, with: { value: a1 } }
      - { use: edit, with: { value: a2longer } }
      - { use: edit, with: { value: a3, last: true } }
    teardown: &stop
      - stop: { service: watcher, if_running: true }

  - name: recovers-from-broken-edit
    if: vars.sabotage in ['', 'recovers-from-broken-edit']
    steps:
      - { use: begin, with: { value: b0 } }
      - { use: break, with: { after: b1 } }
      - { use: edit, with: { value: b2, last: true } }
    teardown: *stop

  - name: save-by-rename
    if: vars.sabotage in ['', 'save-by-rename']
    steps:
      - { use: begin, with: { value: c0 } }
      - { use: edit, with: { value: c1, how: { atomic: true } } }
      - { use: edit, with: { value: c2, last: true } }
    teardown: *stop

  - name: two-saves-in-one-second
    if: vars.sabotage in ['', 'two-saves-in-one-second']
    steps:
      - { use: begin, with: { value: d0 } }
      - { use: twice, with: { first: d1, second: d2, gap: 20ms } }
      - { use: twice, with: { first: d3, second: d4, gap: 150ms } }
      - { use: twice, with: { first: d5, second: d6, gap: 600ms } }
      - { use: twice, with: { first: d7, second: d8, gap: once it is live, last: true } }
    teardown: *stop

  - name: older-time
    if: vars.sabotage in ['', 'older-time']
    steps:
      - { use: begin, with: { value: e0 } }
      # By a rename, so that the file is never seen with the time of now.
      - { use: edit, with: { value: e1, how: { atomic: true, time: -1h }, last: true } }
    teardown: *stop

  - name: revert
    if: vars.sabotage in ['', 'revert']
    steps:
      - { use: begin, with: { value: f0 } }
      - { use: edit, with: { value: f1 } }
      - { use: edit, with: { value: f0, over: f1, last: true } }
    teardown: *stop

  - name: folder-made-again
    description: A file at the project's root has no folder of its own, so that file is removed and made again.
    if: vars.sabotage in ['', 'folder-made-again']
    steps:
      - { use: begin, with: { value: g0 } }
      - let:
          folder: my project/${{ vars.file.capture(r'^(?:[.][/\\])*(.*?)(?:[/\\][^/\\]+)?$')[1] }}
      - { id: saved, copy: { from: "${{ folder }}", to: saved, links: keep } }
      - sleep: "${{ vars.settle }}"
      - remove: "${{ folder }}"
      - sleep: "${{ vars.settle }}"
      - copy: { from: saved, to: "${{ folder }}", links: keep }
      # The first edit may be found by the scan of the new folder. The second needs a watch on it.
      - { use: edit, with: { value: g1 } }
      - { use: edit, with: { value: g2, last: true } }
    teardown:
      - stop: { service: watcher, if_running: true }
      - { name: put the folder back, when: steps.saved != null, copy: { from: saved, to: "${{ folder }}", links: keep } }

  - name: terminate-leaves-nothing
    description: Windows cannot ask a process to end.
    if: vars.sabotage in ['', 'terminate-leaves-nothing'] && os != 'windows'
    steps:
      - { use: begin, with: { value: h0 } }
      - { use: edit, with: { value: h1 } }
      - { id: terminate, signal: { service: watcher, name: "${{ vars.sabotage == '' ? 'TERM' : 'CONT' }}", to: leader } }
      - wait: { service: watcher, since: terminate }
        timeout: "${{ vars.sabotage == '' ? vars.within : '1s' }}"
        expect: { survivors: [] }
        check: false
    teardown: *stop

  - name: last-good-output
    if: vars.last_good && vars.sabotage in ['', 'last-good-output']
    steps:
      - { use: begin, with: { value: i0 } }
      - { use: break, with: { after: i1 } }
      - { if: vars.sabotage != '', use: edit, with: { value: i2 } }
      - { use: live, with: { value: i1, within: 1ms } }
    teardown: *stop

  - name: same-process
    if: vars.same_process && vars.sabotage in ['', 'same-process']
    steps:
      - { use: begin, with: { value: j0 } }
      - sleep: "${{ vars.settle }}"
      - { id: before, processes: watcher }
      - { use: break, with: { after: j1 } }
      - { use: edit, with: { value: j2 } }
      - { if: vars.sabotage != '', steps: [{ stop: watcher }, { start: watcher }] }
      - { processes: watcher, assert: "steps.before.pids.all(pid, pid in result.pids)" }
    teardown: *stop

  - name: latency
    if: vars.latency_ms > 0 && vars.sabotage in ['', 'latency']
    steps:
      - { use: begin, with: { value: k0 } }
      - each: [k1, k2, k3]
        steps:
          - { id: edit, use: edit, with: { value: "${{ item }}" } }
          - name: the edit was live within the budget
            value: "${{ steps.edit.ms }}"
            assert: "result.value <= (vars.sabotage == '' ? vars.latency_ms : -1)"
    teardown: *stop

groups:
  begin:
    args: { value: }
    steps:
      # Or a cache of the last scenario's save could pass for this one's.
      - use: new-second
      - { use: save, with: { value: "${{ args.value }}" } }
      - start: watcher
      - { use: live, with: { value: "${{ args.value }}", within: 1m, name: the first build is live } }

  # `last` marks the save that a witness loses.
  save:
    args: { value:, how: {}, last: false }
    steps:
      - name: save ${{ args.value }}
        write: >-
          ${{ merge(args.how, {
            'path': args.last && vars.sabotage != '' ? 'lost' : 'my project/' + vars.file,
            'text': vars.text.replace('{value}', nonce + args.value + 'z')}) }}

  edit:
    args: { value:, how: {}, over: none, last: false }
    steps:
      - sleep: "${{ vars.settle }}"
      - { use: save, with: { value: "${{ args.value }}", how: "${{ args.how }}", last: "${{ args.last }}" } }
      - { id: live, use: live, with: { value: "${{ args.value }}", over: "${{ args.over }}", last: "${{ args.last }}" } }
    returns: { ms: "${{ steps.live.seen.elapsed_ms }}" }

  # Nothing shows when a broken save has been tried, so it gets twice as long as a good one took.
  break:
    args: { after: }
    steps:
      - { id: good, use: edit, with: { value: "${{ args.after }}" } }
      - sleep: "${{ vars.settle }}"
      - { name: break the source, write: { path: "my project/${{ vars.file }}", text: "${{ vars.broken.replace('{value}', nonce + 'xxz') }}" } }
      - sleep: "${{ 2 * steps.good.ms + 500 }}ms"

  twice:
    args: { first:, second:, gap:, last: false }
    steps:
      - use: new-second
      - { use: save, with: { value: "${{ args.first }}" } }
      - { if: args.gap.endsWith('ms'), sleep: "${{ args.gap }}" }
      - { if: "!args.gap.endsWith('ms')", use: live, with: { value: "${{ args.first }}" } }
      - { use: save, with: { value: "${{ args.second }}", last: "${{ args.last }}" } }
      - { use: live, with: { value: "${{ args.second }}", over: "${{ args.first }}", last: "${{ args.last }}" } }
      # A slow build of the first save may yet overwrite it.
      - sleep: "${{ vars.settle }}"
      - { use: live, with: { value: "${{ args.second }}", over: "${{ args.first }}" } }

  # `over` is the value before. An output that keeps its history must have the new one after it.
  live:
    args:
      value:
      over: none
      last: false
      within: "${{ args.last && vars.sabotage != '' ? '1s' : vars.within }}"
      name: "the ${{ args.last ? 'last ' : '' }}save is live"
    steps:
      - if: vars.output != ''
        file: "my project/${{ vars.output }}"
        <<: &look
          id: seen
          name: "${{ args.name }}"
          until: "${{ args.within }}"
          expect: { text: { $contains: "${{ nonce }}${{ args.value }}z" } }
          assert: result.text.lastIndexOf(nonce + args.value + 'z') > result.text.lastIndexOf(nonce + args.over + 'z')
      - if: vars.url != ''
        http: { url: "${{ vars.url.replace('{port}', string(ports.web)) }}" }
        timeout: "${{ vars.within }}"
        <<: *look
      - if: vars.output + vars.url == ''
        run: { command: "${{ probe }}", cwd: my project, may_crash: true }
        <<: *look
        expect: { stdout: { $contains: "${{ nonce }}${{ args.value }}z" } }
        assert: result.stdout.lastIndexOf(nonce + args.value + 'z') > result.stdout.lastIndexOf(nonce + args.over + 'z')

witnesses:
  - { name: lost-edit, set: { sabotage: edit-goes-live }, fails: edit-goes-live, <<: &lost { if: "vars.sabotage == ''", because: the last save is live } }
  - { name: no-recovery, set: { sabotage: recovers-from-broken-edit }, fails: recovers-from-broken-edit, <<: *lost }
  - { name: deaf-after-rename, set: { sabotage: save-by-rename }, fails: save-by-rename, <<: *lost }
  - { name: lost-second-save, set: { sabotage: two-saves-in-one-second }, fails: two-saves-in-one-second, <<: *lost }
  - { name: lost-older-file, set: { sabotage: older-time }, fails: older-time, <<: *lost }
  - { name: lost-revert, set: { sabotage: revert }, fails: revert, <<: *lost }
  - { name: deaf-to-new-folder, set: { sabotage: folder-made-again }, fails: folder-made-again, <<: *lost }
  - { name: keeps-running, set: { sabotage: terminate-leaves-nothing }, fails: terminate-leaves-nothing, because: still-running,
      if: "vars.sabotage == '' && os != 'windows'" }
  - { name: output-replaced, set: { sabotage: last-good-output }, fails: last-good-output, because: expect, if: "vars.sabotage == '' && vars.last_good" }
  - { name: restarted, set: { sabotage: same-process }, fails: same-process, because: assert, if: "vars.sabotage == '' && vars.same_process" }
  - { name: no-time-at-all, set: { sabotage: latency }, fails: latency, because: budget, if: "vars.sabotage == '' && vars.latency_ms > 0" }
