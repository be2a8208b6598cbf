description: A step that no lane has calls a function that does not exist.
vars: { slow: false }
scenarios:
  - name: main
    steps:
      - run: [echo, ok]
      - { if: vars.slow, run: [echo, ok], assert: "result.stdout.isBlank()" }
