name: expressions
description: The functions of edition 2, and its ways to plan a step and to store a result.
vars: { rows: [{ name: a, path: "${{ work }}/a" }, { name: b, path: "${{ work }}/b" }] }
varies: [stderr]
caches: [own]
services:
  late: { command: [sh, -c, 'echo up; exec cat'], ready: { log: up }, start: manual }
scenarios:
  - name: functions
    steps:
      - run: [echo, port 8080]
        assert:
          - result.stdout.capture(r'port (?<port>\d+)')[1] == '8080'
          - percentile([result.exit, 2, 3, 4], 50) == 2
          - shellLine(['a b', string(result.exit)]) == "'a b' 0"
          - fileUri(work).startsWith('file:///')
          - result.elapsed_ms < 600000
      - run: [test, -d, "${{ caches.own }}"]
  - name: exact-numbers
    steps:
      - { id: long, run: [echo, '{"n": 123456789012345678901234567890, "m": 9007199254740993}'], expect: { json: { n: 123456789012345678901234567890 } }, assert: result.json.m != 9007199254740992 }
      - { run: [echo, "${{ steps.long.json.n }}"], expect: { stdout: "123456789012345678901234567890\n" } }
  - name: "known-field-${{ item.name }}"
    each: "${{ vars.rows }}"
    steps: [{ file: "${{ item.path }}", expect: { exists: false } }]
  - name: picked-items
    steps:
      - { id: rows, each: [a, b, c], run: [echo, "${{ item }}"] }
      - { value: "${{ steps.rows[2].stdout }}", expect: { value: "c\n" } }
  - name: unread-json
    steps:
      - run: [sh, -c, 'printf "{\"read\": 1, \"unread\": \"%070000d\"}" 0']
        expect: { json: { read: 1 } }
  - name: repeated-attempts
    steps:
      - run: [sh, -c, 'printf "%02000d" 0; echo . >> count; wc -l < count']
        assert: result.stdout.endsWith('3\n')
        until: 1m
  - name: left-out
    steps:
      - { id: asked, run: [echo, "no"] }
      - { run: { command: ["false"], when: "${{ steps.asked.stdout == 'yes' }}" }, assert: "!result.ran || result.exit == 0" }
      - sleep: 10ms
  - name: shared-start
    steps:
      - parallel:
          - start: late
          - { send: { service: late, line: hello, match: hello }, expect: { text: hello } }
