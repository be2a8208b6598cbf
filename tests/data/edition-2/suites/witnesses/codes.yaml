name: codes
description: A witness for each of many failure codes, and some that quote the words of edition 2.
vars: { fault: none }
services:
  talker: { command: [sh, -c, 'while read -r line; do echo "$line"; done'], stdin: open }
  waiter: { command: [sh, -c, 'read -r line'], stdin: open, start: manual }
scenarios:
  - name: checks
    steps:
      - run: [test, "${{ vars.fault }}", "!=", exit]
      - { name: says none, run: [echo, "${{ vars.fault == 'word' ? 'some' : 'none' }}"], expect: { stdout: "none\n" } }
      - { run: [echo, "${{ vars.fault }}"], assert: "result.stdout != 'assert\\n'" }
      - { run: [echo, "${{ vars.fault == 'field' ? '{}' : '{\"a\": true}' }}"], assert: result.json.a }
      - { run: [echo, "${{ vars.fault == 'snapshot' ? 'b' : 'a' }}"], snapshot: a.txt }
      - { run: [echo, "${{ vars.fault }}"], claim: { name: done, when: "result.stdout == 'claim\\n'" } }
      - { run: [echo, one], identity: { name: result.stdout } }
      - { run: [echo, "${{ vars.fault == 'restart' ? 'two' : 'one' }}"], identity: { name: result.stdout } }
  - name: folders
    steps:
      - write: { path: a/file, text: none }
      - write: { path: b/file, text: "${{ vars.fault == 'other' ? 'other' : 'none' }}" }
      - compare: { expected: a, actual: b }
  - name: waits
    steps:
      - { id: said, send: { service: talker, line: "${{ vars.fault == 'mute' ? 'other' : 'hello' }}" } }
      - { log: { service: talker, since: said, match: hello }, timeout: "${{ vars.fault == 'mute' ? '100ms' : '1m' }}" }
      - { id: again, send: { service: talker, line: "${{ vars.fault == 'loud' ? 'hello' : 'other' }}" } }
      - { log: { service: talker, since: again, match: hello, silent: true }, holds: "${{ vars.fault == 'loud' ? '1m' : '50ms' }}" }
      - run: { command: [sh, -c, "${{ vars.fault == 'quick' ? 'true' : 'echo up; exec sleep 600' }}"], interrupt: { log: up } }
      - start: waiter
      - { if: vars.fault != 'deaf', signal: { service: waiter, name: KILL } }
      - { wait: waiter, expect: { exit: 137 }, timeout: "${{ vars.fault == 'deaf' ? '100ms' : '1m' }}" }
      - { run: [sleep, "${{ vars.fault == 'hang' ? '600' : '0' }}"], timeout: "${{ vars.fault == 'hang' ? '100ms' : '1m' }}" }
witnesses:
  - { name: default-exit, set: { fault: exit }, fails: checks, because: default-exit }
  - { name: expect, set: { fault: word }, fails: checks, because: expect }
  - { name: assert, set: { fault: assert }, fails: checks, because: assert }
  - { name: not-evaluated, set: { fault: field }, fails: checks, because: not-evaluated }
  - { name: snapshot, set: { fault: snapshot }, fails: checks, because: snapshot }
  - { name: false-completion, set: { fault: claim }, fails: checks, because: false-completion }
  - { name: restart, set: { fault: restart }, fails: checks, because: restart }
  - { name: differs, set: { fault: other }, fails: folders, after: [], because: differs }
  - { name: not-seen, set: { fault: mute }, fails: waits, after: [checks], because: not-seen }
  - { name: not-silent, set: { fault: loud }, fails: waits, after: [], because: not-silent }
  - { name: not-interrupted, set: { fault: quick }, fails: waits, after: [], because: not-interrupted }
  - { name: still-running, set: { fault: deaf }, fails: waits, after: [], because: still-running }
  - { name: timed-out, set: { fault: hang }, fails: waits, after: [], by: crash, because: timed-out }
  - { name: by-step-name, set: { fault: word }, fails: checks, because: says none }
  - { name: by-words, set: { fault: word }, fails: checks, because: result.stdout is not as expected }
  - { name: by-words-of-compare, set: { fault: other }, fails: folders, after: [], because: file differs from line 1 }
