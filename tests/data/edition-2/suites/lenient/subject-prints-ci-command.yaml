description: A result and a warning hold a CI command and control characters.
scenarios:
  - { name: s, steps: [{ run: [printf, '::error::one\n##[error]two\033[2J\302\233'] }] }
  - { name: advised, level: should, steps: [{ run: [printf, '\n::error::three\033[2J'], expect: { stdout: "" } }] }
