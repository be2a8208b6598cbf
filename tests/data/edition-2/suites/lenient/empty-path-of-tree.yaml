description: The path of a tree turns out empty, and so names the work folder.
scenarios:
  - name: s
    steps:
      - { id: made, run: [touch, other] }
      - { tree: "${{ steps.made.stdout }}", assert: size(result.files) > 0 }
