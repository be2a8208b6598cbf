description: A folder's result is the same after its content has changed.
scenarios:
  - name: main
    steps:
      - write: { path: site/index.html, text: old }
      - { id: old, file: site, expect: { exists: true } }
      - write: { path: site/index.html, text: new }
      - { file: site, expect: { $exactly: "${{ steps.old }}" } }
