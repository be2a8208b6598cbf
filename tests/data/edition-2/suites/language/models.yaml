name: models
description: A tour, a seeded walk, and a model that needs its reset.
vars: { skipped: none }
models:
  drawer:
    state: { a: false, b: false }
    moves:
      put:
        each: [a, b]
        steps: [{ write: { path: "${{ item }}", text: here } }]
        next: "${{ {item: true} }}"
      take:
        each: [a, b]
        if: state[item]
        steps: [{ if: item != vars.skipped, remove: "${{ item }}" }]
        next: "${{ {item: false} }}"
    always: [{ each: [a, b], file: "${{ item }}", expect: { exists: "${{ state[item] }}" } }]
  fuse:
    state: { blown: false }
    moves:
      blow: { each: [left, right], if: "!state.blown", steps: [{ touch: blown }], next: { blown: true } }
    always: [{ file: blown, expect: { exists: "${{ state.blown }}" } }]
    reset: [{ remove: blown }]
scenarios:
  - { name: tour, tour: drawer }
  - name: walk
    steps: [{ each: [a, b], remove: { path: "${{ item }}", if_exists: true } }]
    walk: { model: drawer, moves: 12, seed: 7 }
  - { name: resets, tour: fuse }
witnesses:
  - { name: keeps-b, set: { skipped: b }, fails: tour, because: expect }
