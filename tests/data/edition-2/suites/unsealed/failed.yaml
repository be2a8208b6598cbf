name: failed
description: Failures of edition 2, one to a scenario.
independent: true
fatal: [advised, stale-waiver]
waive: { mended: it was a known failure }
models:
  lamp:
    state: { lit: false }
    moves: { flip: { steps: [{ touch: lit }], next: { lit: "${{ !state.lit }}" } } }
    always: [{ file: lit, expect: { exists: "${{ state.lit }}" } }]
scenarios:
  - { name: advised, level: should, steps: [{ run: ["false"], hint: "it gave ${{ result.exit }}" }] }
  - { name: mended, steps: [{ run: ["true"] }] }
  - { name: no-snapshot, steps: [{ run: [echo, a], snapshot: absent.txt }] }
  - { name: no-text, steps: [{ write: { path: a, text: a } }, { edit: { path: a, replace: b, with: c } }, { run: ["true"] }] }
  - { name: no-files, steps: [{ run: [mkdir, x, y] }, { compare: { expected: x, actual: y } }] }
  - { name: empty-pattern, steps: [{ id: none, run: ["true"] }, { run: [echo, a], expect: { stdout: { $matches: "${{ steps.none.stdout }}" } } }] }
  - { name: tour, tour: lamp }
