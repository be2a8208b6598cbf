description: A step's checks vanish with its empty list.
vars: { names: [] }
scenarios:
  - name: main
    steps:
      - run: [echo, ok]
      - { each: "${{ vars.names }}", file: "${{ item }}", expect: { exists: true } }
