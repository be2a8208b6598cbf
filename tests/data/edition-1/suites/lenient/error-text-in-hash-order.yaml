description: The witness's failure quotes a map in an order that differs each time it is judged.
vars: { reply: '{"total": 4}' }
scenarios:
  - name: main
    steps:
      - { run: [echo, "${{ vars.reply }}"], assert: "result.json.total * 2 == 8" }
witnesses:
  - { name: sabotage, set: { reply: '{"total": {"red": 1, "green": 2, "blue": 3, "grey": 4}}' }, fails: main }
