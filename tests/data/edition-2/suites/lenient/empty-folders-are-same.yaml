description: Two folders with no file are compared.
scenarios: [{ name: s, steps: [{ run: [mkdir, a, b] }, { compare: { expected: a, actual: b }, expect: { same: true } }] }]
