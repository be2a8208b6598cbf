description: A `when` that calls a method that does not exist reads as no claim.
scenarios:
  - name: main
    steps:
      - { run: [echo, deployed], claim: { name: deployed, when: "result.stdout.hasPrefix('deployed')" } }
