description: One side of `||` in a need is a type error, and the other is true.
vars: { word: a }
needs: [{ assert: "vars.word > 1 || vars.word == 'a'", hint: --set word=a }]
scenarios:
  - name: main
    steps:
      - run: [echo, ok]
