description: The witness is caught because its own var cannot be compared.
vars: { most: 20 }
scenarios:
  - name: main
    steps:
      - { run: [echo, "12"], assert: "result.json <= vars.most" }
witnesses:
  - { name: sabotage, set: { most: plenty }, fails: main }
