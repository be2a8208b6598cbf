description: The witness is caught because its own var makes the identity unreadable.
vars: { offset: 0 }
scenarios:
  - name: main
    steps:
      - { run: [echo, "12"], identity: { pid: result.json + vars.offset } }
witnesses:
  - { name: sabotage, set: { offset: none }, fails: main }
