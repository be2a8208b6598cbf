description: Two folders differ, but every file is ignored or left out.
scenarios:
  - name: s
    steps:
      - { each: [a, b], write: { path: "${{ item }}/out.txt", text: "${{ item }}" } }
      - { compare: { expected: a, actual: b, ignore: ["*.txt"] }, expect: { changed: [] } }
      - { compare: { expected: a, actual: b, paths: [otu.txt] }, assert: result.same }
