description: An assertion takes a float for the integer next to it.
scenarios:
  - name: main
    steps:
      - { run: [echo, "9007199254740992.0"], assert: "result.json == 9007199254740993" }
