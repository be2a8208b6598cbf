description: The digests of two trees with no file are compared.
scenarios:
  - name: s
    steps:
      - run: [mkdir, a, b]
      - { id: first, tree: a }
      - { tree: b, expect: { digest: "${{ steps.first.digest }}" } }
