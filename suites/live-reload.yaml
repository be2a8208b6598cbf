name: live-reload
description: Any reloader makes an edit live in the same process and the same object.

vars:
  agent: ""          # a jar for -javaagent
  agent_options: ""  # what follows the jar and "="; {classes} stands for the class folder
  jvm_options: []    # more options for the JVM; {classes} as above
  classpath: []      # the reloader's jars, one an entry
  app: plain         # or spring: the same service as a Spring Boot bean
  ready: ""          # text that the reloader prints once it is watching, if that is after main starts
  within: 20s        # how long the reloader may take
  edits: []          # more ways to deliver a class: rename, same-second, older-time, revert, clean-build
  waive: {}          # scenario: reason
  sabotage: none     # for witnesses: no-reloader, restart or new-instance

requires:
  java: ">=17"
  javac: ">=17"

needs:
  - assert: "vars.edits.all(edit, edit in ['rename', 'same-second', 'older-time', 'revert', 'clean-build'])"
    hint: "`edits` to hold only rename, same-second, older-time, revert and clean-build"

waive: "${{ vars.waive }}"

let:
  jars: "${{ vars.classpath.map(jar, path(cwd, jar)) }}"

include: [lib/reference.yaml, lib/clock.yaml]
files: [../projects/live-reload]

subject: "${{ steps.reloader.value.subject + jars.map(jar, {'path': jar}) }}"

setup:
  - if: vars.agent == '' && vars.jvm_options == [] && vars.classpath == []
    steps:
      - { use: install-subject, with: { into: installed jars } }
      - id: reloader
        value:
          subject: [{ name: agent, path: "${{ work }}/installed jars/agent.jar", reference: true }]
          options: ["-javaagent:${{ work }}/installed jars/agent.jar=watchDirs={classes},startupDelaySec=0,debounceMs=50"]
          ready: "] Watching "
  - if: vars.agent != '' || vars.jvm_options != [] || vars.classpath != []
    id: reloader
    value:
      subject: "${{ vars.agent == '' ? [] : [{'name': 'agent', 'path': path(cwd, vars.agent)}] }}"
      options: >-
        ${{ vars.jvm_options + (vars.agent == '' ? [] :
            ['-javaagent:' + path(cwd, vars.agent) + (vars.agent_options == '' ? '' : '=' + vars.agent_options)]) }}
      ready: "${{ vars.ready }}"
  - copy: { from: "${{ suite.dir }}/../projects/live-reload", to: my project }
  - name: compile the application
    build:
      tool: javac
      dir: my project
      sources: "${{ {'plain': ['src'], 'spring': ['src', 'spring']}[vars.app] }}"
      output: classes
      classpath: "${{ jars }}"
      args: [-proc:none]

services:
  app:
    cwd: my project
    command:
      - java
      - "${{ vars.sabotage == 'no-reloader' ? [] : steps.reloader.value.options.map(option, option.replace('{classes}', work + '/my project/classes')) }}"
      - -cp
      - "${{ ([work + '/my project/classes'] + jars).join(pathsep) }}"
      - "${{ vars.app == 'spring' ? 'live.SpringApp' : 'live.App' }}"
      - "${{ ports.app }}"
    ready: { log: live-reload application is ready }

scenarios:
  - name: has-state
    steps:
      - name: the reloader is watching
        if: vars.sabotage != 'no-reloader'
        log: app
        until: "${{ vars.within }}"
        assert: (result.stdout + result.stderr).contains(steps.reloader.value.ready)
      - id: first
        http: { url: "http://127.0.0.1:${{ ports.app }}/" }
        expect: { json: { value: unedited, calls: 1 } }
        identity: { pid: result.json.pid, jvm: result.json.jvm, instance: result.json.instance }
      - name: the instance counts its calls
        id: last
        http: { url: "http://127.0.0.1:${{ ports.app }}/" }
        expect: { json: { calls: 2 } }
        identity: { pid: result.json.pid, jvm: result.json.jvm, instance: result.json.instance }

  - name: new-value
    steps:
      - { use: edit, with: { value: first edit } }

  - name: same-process
    steps:
      - http: { url: "http://127.0.0.1:${{ ports.app }}/" }
        expect: { json: { pid: "${{ steps.first.json.pid }}", jvm: "${{ steps.first.json.jvm }}" } }
        identity: { pid: result.json.pid, jvm: result.json.jvm }

  - name: same-instance
    steps:
      - use: kept-state

  # Some reloaders manage only the first change to a class.
  - name: second-edit
    steps:
      - { use: edit, with: { value: second edit } }
      - use: kept-state

  - name: rename
    if: "'rename' in vars.edits"
    steps:
      - use: new-second
      - { each: [renamed, after a rename], use: stage, with: { value: "${{ item }}" } }
      - move: { from: staged/renamed/live/Value.class, to: my project/classes/live/Value.class }
      - { use: serves, with: { value: renamed } }
      - { use: deliver, with: { value: after a rename } }
      - use: kept-state

  - name: same-second
    if: "'same-second' in vars.edits"
    steps:
      - { each: [early, later], use: stage, with: { value: "${{ item }}" } }
      - touch: clock
      - { id: now, file: clock }
      - let: { second: "${{ (steps.now.modified_ms / 1000 + 1) * 1000 }}" }
      - sleep: "${{ second + 100 - steps.now.modified_ms }}ms"
      - { use: swap, with: { value: early, time: "${{ second + 100 }}" } }
      - { use: swap, with: { value: later, time: "${{ second + 600 }}" } }
      - use: kept-state

  - name: older-time
    if: "'older-time' in vars.edits"
    steps:
      - { use: stage, with: { value: from a cache } }
      - { use: swap, with: { value: from a cache, time: -1h } }
      - use: kept-state

  - name: revert
    if: "'revert' in vars.edits"
    steps:
      - { each: [kept, undone], use: stage, with: { value: "${{ item }}" } }
      - { each: [kept, undone, kept], use: deliver, with: { value: "${{ item }}" } }
      - use: kept-state

  - name: clean-build
    if: "'clean-build' in vars.edits"
    steps:
      - { each: [rebuilt, after a clean build], use: stage, with: { value: "${{ item }}" } }
      - copy: { from: my project/classes/live, to: clean }
      - copy: { from: staged/rebuilt/live, to: clean }
      - remove: my project/classes/live
      - { name: the compiler is at work, sleep: 1s }
      - copy: { from: clean, to: my project/classes/live }
      - { use: serves, with: { value: rebuilt } }
      - { use: deliver, with: { value: after a clean build } }
      - use: kept-state

groups:
  source:
    args: { value: }
    steps:
      - write:
          path: my project/src/live/Value.java
          text: |
            package live;

            final class Value {
                String get() {
                    return "${{ args.value }} ${{ nonce }}";
                }
            }

  # Compiles a value where no reloader looks.
  stage:
    args: { value: }
    steps:
      - { use: source, with: { value: "${{ args.value }}" } }
      - build: { tool: javac, sources: [my project/src/live/Value.java], output: "staged/${{ args.value }}", args: [-proc:none] }

  # In place, and in a second of its own.
  deliver:
    args: { value: }
    steps:
      - sleep: 1s
      - copy: { from: "staged/${{ args.value }}/live/Value.class", to: my project/classes/live/Value.class }
      - { use: serves, with: { value: "${{ args.value }}" } }

  # In place, with the time that it had, as `cp -p` does.
  swap:
    args: { value:, time: }
    steps:
      - touch: { path: "staged/${{ args.value }}/live/Value.class", time: "${{ args.time }}" }
      - copy: { from: "staged/${{ args.value }}/live/Value.class", to: my project/classes/live/Value.class, times: keep }
      - { use: serves, with: { value: "${{ args.value }}" } }

  edit:
    args: { value: }
    steps:
      # Or a fast compiler would put two edits in one second, which only `same-second` may ask of a reloader.
      - use: new-second
      - { use: source, with: { value: "${{ args.value }}" } }
      - name: compile the edit
        build: { tool: javac, dir: my project, sources: [src/live/Value.java], output: classes, args: [-proc:none] }
        expect: { changed: [classes/live/Value.class] }
      - if: vars.sabotage == 'restart'
        steps: [{ stop: app }, { start: app }]
      - if: vars.sabotage == 'new-instance'
        http: { url: "http://127.0.0.1:${{ ports.app }}/renew" }
      - { use: serves, with: { value: "${{ args.value }}" } }

  serves:
    args: { value: }
    steps:
      - name: the application gives the new value
        http: { url: "http://127.0.0.1:${{ ports.app }}/" }
        until: "${{ vars.within }}"
        expect: { json: { value: "${{ args.value }} ${{ nonce }}" } }

  kept-state:
    # For a while, because a reloader may swap the class first and restart afterwards.
    - name: the first instance is still counting
      http: { url: "http://127.0.0.1:${{ ports.app }}/" }
      holds: 500ms
      assert: result.json.calls > steps.last.json.calls
      identity: { pid: result.json.pid, jvm: result.json.jvm, instance: result.json.instance }

witnesses:
  # Spring Boot stays on the classpath, and with it any reloader that is there.
  - { name: no-reloader, set: { sabotage: no-reloader, within: 2s }, if: "vars.classpath == []",
      fails: new-value, because: the application gives the new value }
  - { name: restart, set: { sabotage: restart }, fails: same-process, because: result.json.pid }
  - { name: new-instance, set: { sabotage: new-instance }, fails: same-instance, because: "a restart, with lost state" }
