description: A scenario only warns, of an operator that does not exist.
scenarios:
  - { name: s, steps: [{ run: ["true"] }] }
  - { name: advised, level: should, steps: [{ run: [echo, hello], expect: { stdout: { $contain: hell } } }] }
