description: A `when` that misspells a field reads as no claim.
scenarios:
  - name: main
    steps:
      - { run: [echo, '{"saved": true}'], claim: { name: saved, when: result.json.svaed } }
