name: failed
description: A lane for each kind of failure.
matrix: { kind: [assertion, broke, timed-out, invalid, setup, subject-changed, false-completion, leak, service-exit, never-ready] }
subject: ["${{ work }}/subject"]
setup:
  - write: { path: subject, text: one }
  - { if: "matrix.kind == 'setup'", run: ["false"] }
services:
  brief: { if: "matrix.kind == 'service-exit'", command: [sh, -c, "read line; echo gone >&2; exit 3"] }
  mute: { if: "matrix.kind == 'never-ready'", command: [sleep, 60], ready: { log: ready }, timeout: 200ms }
scenarios:
  - name: passes
    steps: [{ run: ["true"] }]
  - name: fails
    steps:
      - run: ["true"]
      - { if: "matrix.kind == 'assertion'", run: [echo, "<b>one</b> & | two"], expect: { stdout: three } }
      - { if: "matrix.kind == 'broke'", http: { url: "http://127.0.0.1:${{ ports.unused }}/" } }
      - { if: "matrix.kind == 'timed-out'", run: [sleep, 60], timeout: 100ms }
      - { if: "matrix.kind == 'invalid'", copy: { from: "${{ work }}", to: inside } }
      - { if: "matrix.kind == 'subject-changed'", write: { path: subject, text: two } }
      - { if: "matrix.kind == 'false-completion'", run: [echo, done], claim: { name: done, when: "result.stdout != ''" } }
      - { if: "matrix.kind == 'leak'", run: [sh, -c, "sleep 60 >/dev/null 2>&1 &"] }
      - { if: "matrix.kind == 'service-exit'", send: { service: brief, line: bye }, expect: { text: bye } }
  - name: comes-last
    steps: [{ run: ["true"] }]
