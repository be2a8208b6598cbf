description: Different bytes that are not UTF-8 compare equal, and UTF-16 output is read with its NULs.
scenarios:
  - name: main
    steps:
      - { id: first, run: [printf, '\200'] }
      - { run: [printf, '\201'], expect: { stdout: "${{ steps.first.stdout }}" } }
      - { run: [printf, 'o\000k\000'], expect: { stdout: "o\0k\0" } }
