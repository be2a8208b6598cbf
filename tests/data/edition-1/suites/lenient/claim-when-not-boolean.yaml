description: A `when` that gives text reads as no claim.
scenarios:
  - name: main
    steps:
      - { run: [echo, '{"saved": "yes"}'], claim: { name: saved, when: result.json.saved } }
