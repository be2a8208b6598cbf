description: A need is met before its unknown function matters.
vars: { on: true }
needs: [{ assert: "vars.on || vars.on.isSet()", hint: --set on=true }]
scenarios:
  - name: main
    steps:
      - run: [echo, ok]
