description: A path turns out empty, and so names the work folder.
scenarios:
  - name: s
    steps:
      - { id: made, run: ["true"] }
      - { file: "${{ steps.made.stdout }}", expect: { exists: true } }
