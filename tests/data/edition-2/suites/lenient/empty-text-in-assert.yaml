description: An assertion looks for a text that turns out empty.
scenarios:
  - name: s
    steps:
      - { id: wanted, run: ["true"] }
      - run: [echo, other]
        assert: [result.stdout.contains(steps.wanted.stdout), result.stdout.matches(steps.wanted.stdout), result.stdout.startsWith(steps.wanted.stdout)]
