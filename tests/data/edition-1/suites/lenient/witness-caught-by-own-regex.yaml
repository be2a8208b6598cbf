description: The witness is caught because its own pattern is no regular expression.
vars: { pattern: x }
scenarios:
  - name: main
    steps:
      - { run: [echo, "(x"], expect: { stdout: { $matches: "${{ vars.pattern + string(result.exit) }}?" } } }
witnesses:
  - { name: sabotage, set: { pattern: "(x" }, fails: main }
