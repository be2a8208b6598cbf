description: One side of `||` in an `if` is a type error, and the other is true.
vars: { word: a }
scenarios:
  - name: main
    steps:
      - { if: "vars.word > 1 || vars.word == 'a'", run: [echo, ok] }
