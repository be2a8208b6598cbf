description: The witness is caught because an expected value cannot be computed.
vars: { count: 12 }
scenarios:
  - name: main
    steps:
      - { run: [echo, "12"], expect: { json: "${{ result.exit + vars.count }}" } }
witnesses:
  - { name: sabotage, set: { count: dozen }, fails: main }
