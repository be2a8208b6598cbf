description: A key with a dollar sign is expected as data.
scenarios: [{ name: s, steps: [{ run: [echo, '{"$ref": "a", "$mine": 1}'], expect: { json: { $ref: a, $mine: 1 } } }] }]
