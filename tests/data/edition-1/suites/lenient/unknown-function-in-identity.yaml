description: An identity has an unknown function in a branch that is never evaluated.
scenarios:
  - name: main
    steps:
      - { run: [echo, "12"], identity: { pid: "result.exit == 0 ? result.json : toInt(result.stdout)" } }
