name: failed-checks
description: Witnesses whose `because` quotes the wording of each way in which a check fails.
vars:
  reply: '{"n": 1, "name": "kiln", "tags": ["a"], "rows": [{"id": 1}], "exact": {"a": 1}, "deep": {"a": 1}, "size": 5}'
  patch: "{}"
  drop: ""
  exit: 0
  limit: 20s
  late: "yes"
  steady: echo yes
  branch: "yes"
matrix: { side: [left, right] }
groups:
  reply:
    - name: the reply is right
      run:
        - node
        - --eval
        - |
          const [reply, patch, drop] = process.argv.slice(1);
          console.log(JSON.stringify({ ...JSON.parse(reply), ...JSON.parse(patch), [drop]: undefined }))
        - "${{ [vars.reply, vars.patch, vars.drop] }}"
      expect:
        json:
          n: 1
          name: { $contains: il, $matches: "^k" }
          tags: [a]
          rows: { $every: { id: { $exactly: 1 } } }
          exact: { $exactly: { a: 1 } }
          deep: { a: 1, $without: [password] }
      assert: result.json.size > 4
scenarios:
  - name: default
    steps:
      - run: [sh, -c, "echo last words >&2; exit ${{ vars.exit }}"]
  - name: expect
    steps:
      - use: reply
      - { run: [echo, "[${{ vars.patch }}]"], expect: { json: { $some: { $without: [unwanted] } } } }
  - name: until
    steps:
      - { run: [echo, "${{ vars.late }}"], until: "${{ vars.limit }}", expect: { stdout: "yes\n" } }
  - name: holds
    steps:
      - { run: [sh, -c, "${{ vars.steady }}"], holds: 50ms, expect: { stdout: "yes\n" } }
  - name: parallel
    steps:
      - parallel:
          - run: [echo, fine]
          - { name: "branch ${{ item }}", each: [one], run: [echo, "${{ vars.branch }}"], expect: { stdout: "yes\n" } }
witnesses:
  - { name: no-because, set: { exit: 1 }, fails: default }
  - { name: by-assertion, set: { exit: 1 }, if: "matrix.side == 'right'", fails: default, by: assertion }
  - { name: right-only, set: { exit: 2 }, if: "matrix.side == 'right'", fails: default, because: "actual:   2" }
  - &default { name: default, set: { exit: 1 }, if: "matrix.side == 'left'", fails: default, because: "result.exit is not as expected by default\nexpected: 0" }
  - { <<: *default, name: detail, because: "stderr:\n  last words" }
  - { <<: *default, name: label, because: run sh }
  - &expect { name: step-name, set: { patch: '{"n": 2}' }, if: "matrix.side == 'left'", fails: expect, because: the reply is right }
  - { <<: *expect, name: mismatch, because: "result.json.n is not as expected\nexpected: 1\nactual:   2" }
  - { <<: *expect, name: missing-field, set: { drop: n }, because: "nothing: the field is missing" }
  - { <<: *expect, name: not-a-map, set: { patch: '{"deep": 1}' }, because: "expected: a map" }
  - { <<: *expect, name: list-length, set: { patch: '{"tags": []}' }, because: "expected: a list of 1" }
  - { <<: *expect, name: contains, set: { patch: '{"name": "key"}' }, because: something that contains "il" }
  - { <<: *expect, name: matches, set: { patch: '{"name": "mill"}' }, because: text that matches ^k }
  - { <<: *expect, name: every, set: { patch: '{"rows": [{"id": 1}, {"id": 2}]}' }, because: "result.json.rows[1].id is not as expected" }
  - { <<: *expect, name: every-of-none, set: { patch: '{"rows": []}' }, because: a list that is not empty }
  - { <<: *expect, name: described, set: { drop: name }, because: containing "il" and matching "^k" }
  - { <<: *expect, name: some, set: { patch: '{"unwanted": 1}' }, because: a list with some element like without }
  - { <<: *expect, name: exactly, set: { patch: '{"exact": {"a": 1, "b": 2}}' }, because: 'exactly {"a":1}' }
  - { <<: *expect, name: without, set: { patch: '{"deep": {"a": 1, "password": 1}}' }, because: result.json.deep holds keys that must not appear }
  - { <<: *expect, name: assert-false, set: { patch: '{"size": 3}' }, because: "the assertion `result.json.size > 4` does not hold" }
  - { <<: *expect, name: assert-values, set: { patch: '{"size": 3}' }, because: "false, where result" }
  - { <<: *expect, name: assert-error, set: { drop: size }, because: cannot evaluate `result.json.size > 4` }
  - { <<: *expect, name: assert-error-cause, set: { drop: size }, because: "an error, where result" }
  - { <<: *expect, name: until, set: { late: "no", limit: 200ms }, fails: until, because: "after 200ms, result.stdout is not as expected" }
  - { <<: *expect, name: holds, set: { steady: "test -e seen && echo no || echo yes; touch seen" }, fails: holds, because: 'actual:   "no\n"' }
  - { <<: *expect, name: branch, set: { branch: "no" }, fails: parallel, because: branch one }
