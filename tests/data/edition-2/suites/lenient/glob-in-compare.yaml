description: The paths of a comparison have a wildcard, and so leave out a file that differs.
scenarios:
  - name: s
    steps:
      - { each: [a, b], steps: [{ write: { path: "${{ item }}/out.js", text: "${{ item }}" } }, { touch: "${{ item }}/same" }] }
      - compare: { expected: a, actual: b, paths: [same, "*.js"] }
