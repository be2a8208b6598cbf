description: A step that does not run has an operator that does not exist.
scenarios:
  - { name: s, steps: [{ id: first, run: ["true"] }] }
  - { name: left-out, when: steps.first.exit != 0, steps: [{ run: [echo, hello], expect: { stdout: { $contain: hell } } }] }
