description: The operand of `$some` is a map that turns out empty.
scenarios:
  - name: s
    steps:
      - { id: wanted, run: [echo, "{}"] }
      - { run: [echo, '[{"a": 1}]'], expect: { json: { $some: "${{ steps.wanted.json }}" } } }
