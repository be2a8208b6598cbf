description: The proof reads an observation from before the claim.
scenarios:
  - name: main
    steps:
      - { id: early, file: record, expect: { exists: false } }
      - { run: [echo, removed], claim: removed }
      - { value: "${{ steps.early.exists }}", expect: { value: false }, proves: removed }
