name: checks
description: Every operator of `expect`, `assert`, `until` and `holds`, and every function.
vars:
  reply: '{"n": 2, "ok": true, "none": null, "name": "café 🔥", "tags": ["a", "b"], "rows": [{"id": 1, "kind": "x"}, {"id": 2, "kind": "x"}]}'
  version: 3.10
  words: [no, on, 007, 2026-01-02]
scenarios:
  - name: expect
    description: Plain patterns, and each operator.
    steps:
      - id: reply
        run: [echo, "${{ vars.reply }}"]
        expect:
          exit: 0
          stderr: ""
          stdout: { $contains: café, $matches: '^\{"n": \d' }
          json:
            n: 2.0
            ok: true
            none: null
            tags: [a, b]
            rows: { $some: { id: 2 }, $every: { kind: x }, $contains: { id: 1 } }
            $without: [password, secret]
      - { value: "${{ steps.reply.json.rows[0] }}", expect: { value: { $exactly: { id: 1, kind: x } } } }
      - { value: "${{ steps.reply.json }}", expect: { value: "${{ {'n': 2} }}" } }
      - name: a checked field has no default
        run: [sh, -c, "echo oh no >&2; exit 3"]
        expect: { exit: 3, stderr: "oh no\n" }
  - name: assert
    steps:
      - run: [echo, "${{ vars.reply }}"]
        assert:
          - result.json.n + 1 == 3 && result.json.n < 2.5
          - "${{ result.json.tags.all(tag, size(tag) == 1) }}"
          - result.json.rows.exists_one(row, row.id == 2) && result.json.rows.map(row, row.id) == [1, 2]
          - "!has(result.json.absent) && result.json.?absent.orValue('none') == 'none'"
          - result.json.name.startsWith('caf') && result.json.name.matches('é') && 'a' in result.json.tags
          - "result.json.tags.join('-').upperAscii().split('-') == ['A', 'B']"
          - "has(result.json.absent) ? result.json.absent > 1 : result.json.none == null"
  - name: functions
    steps:
      - value:
          range: "${{ range(3) }}"
          keys: "${{ keys({'only': 1}) }}"
          merge: "${{ merge({'a': 1}, {'b': 2}) }}"
          sha256: "${{ sha256('abc') }}"
          json: "${{ parseJson(toJson([1, 'two'])) }}"
          path: "${{ path('/base', '') }}"
          escaped: "${{ '${{' }}"
        expect:
          value:
            range: [0, 1, 2]
            keys: [only]
            merge: { a: 1, b: 2 }
            sha256: ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad
            json: [1, two]
            path: ""
            escaped: { $matches: '^\$\{\{$' }
  - name: names
    steps:
      - run: [echo, "${{ [work, suite.dir, suite.name, cwd, nonce, lane, os, pathsep] }}"]
        assert: result.stdout.contains(nonce) && result.stdout.startsWith(work)
      - { run: [echo, "${{ vars.version }}", "${{ vars.words }}", 1.50], expect: { stdout: "3.10 no on 007 2026-01-02 1.50\n" } }
  - name: until-and-holds
    steps:
      - run: [sh, -c, "echo >>count; wc -l <count"]
        until: 20s
        timeout: 10s
        expect: { json: 3 }
      - { file: count, holds: 100ms, expect: { size: 3 } }
  - name: large-result
    description: The evidence has a result over 64 KiB by its digest.
    steps:
      - { run: [sh, -c, "yes line | head -n 14000"], assert: "size(result.stdout) == 70000" }
