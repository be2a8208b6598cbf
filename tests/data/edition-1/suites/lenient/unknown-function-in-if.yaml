description: An `if` is true before its unknown function matters.
vars: { on: true }
scenarios:
  - name: main
    steps:
      - { if: "vars.on || isReady(vars.on)", run: [echo, ok] }
