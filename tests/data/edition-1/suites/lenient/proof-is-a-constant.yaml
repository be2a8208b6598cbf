description: The proof compares a literal with itself.
scenarios:
  - name: main
    steps:
      - { run: [echo, sent], claim: sent }
      - { value: fine, expect: { value: fine }, proves: sent }
