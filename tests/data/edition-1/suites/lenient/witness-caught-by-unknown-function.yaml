description: Only the sabotage reaches a function that does not exist.
vars: { word: ok }
scenarios:
  - name: main
    steps:
      - { run: [echo, "${{ vars.word }}"], assert: "result.stdout == 'ok\\n' || result.stdout.isBlank()" }
witnesses:
  - { name: sabotage, set: { word: other }, fails: main }
