name: stopped
description: A lane that fails, and one that waits to be stopped. It creates the file that `waiting` names to say so.
vars: { waiting: "${{ work }}/waiting" }
independent: true
matrix: { kind: [fails, waits, fails-and-waits] }
scenarios:
  - { name: checks, steps: [{ run: [test, "${{ matrix.kind }}", "=", waits] }] }
  - name: waits
    if: matrix.kind != 'fails'
    steps: [{ run: [sh, -c, 'touch "$0"; exec sleep 60', "${{ vars.waiting }}"] }]
teardown: [{ run: ["true"] }]
