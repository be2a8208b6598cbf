name: processes
description: Signals, waits, daemons, terminals and interrupted commands.
services:
  talker:
    command: [sh, -c, 'touch up; while read -r line; do echo "$line"; echo "found $line errors" >&2; done']
    ready: { file: up }
  sleeper: { command: [sh, -c, 'echo up; exec sleep 600'], ready: { log: up }, start: manual }
  terminal: { command: [sh, -c, 'test -t 1 && echo on a terminal; exec sleep 600'], pty: true, ready: { log: on a terminal } }
  reader: { command: [cat], stdin: open }
  polite:
    command: [sh, -c, 'echo up; until [ -e enough ]; do sleep 0.05; done']
    ready: { log: up }
    stop: [touch, enough]
  daemon:
    command: [sh, -c, 'sleep 600 > /dev/null 2>&1 & echo "{\"pid\": $!}" > daemon.json']
    pid: { file: daemon.json, field: pid }
scenarios:
  - name: waits-for-output
    steps:
      - { id: said, send: { service: talker, line: "0" } }
      - { log: { service: talker, since: said, match: 'found (?<errors>\d+) errors' }, expect: { errors: "0", stream: stderr } }
      - { id: idle, run: ["true"] }
      - { log: { service: talker, since: idle, match: 'found (?<errors>\d+) errors', silent: true }, holds: 50ms }
  - name: signals
    steps:
      - start: sleeper
      - { processes: sleeper, assert: size(result.pids) == 1 && size(result.commands) == 1 }
      - { id: ended, signal: { service: sleeper, name: TERM, to: tree }, assert: size(result.pids) == 1 }
      - { wait: { service: sleeper, since: ended, grace: 1s }, expect: { exit: 143, survivors: [] } }
      - stop: { service: sleeper, if_running: true, forget: true }
  - name: stops
    steps:
      - { stop: polite, expect: { how: command, exit: 0 } }
      - run: [sh, -c, "kill -0 ${{ services.daemon.pid }}"]
      - { stop: daemon, expect: { how: terminated } }
  - name: commands
    steps:
      - run: { command: [test, -t, "1"], pty: true }
      - run: { command: [sh, -c, 'touch begun; echo working; exec sleep 600'], interrupt: { log: working, file: begun, after: 10ms, name: TERM, to: leader } }
        expect: { interrupted: true, exit: 143 }
      - { run: { command: ["true"], interrupt: { log: never, optional: true } }, expect: { interrupted: false } }
