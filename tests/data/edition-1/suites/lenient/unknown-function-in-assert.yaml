description: A branch that is never evaluated calls a function that does not exist.
scenarios:
  - name: main
    steps:
      - { run: [echo, ok], assert: "result.exit == 0 ? true : lenght(result.stdout) > 0" }
