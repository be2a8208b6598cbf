description: A command changes nothing in a list of outputs that turns out empty.
scenarios:
  - name: s
    steps:
      - { id: listed, run: [echo, "[]"] }
      - { run: { command: [touch, made], outputs: "${{ steps.listed.json }}" }, expect: { changed: [] } }
