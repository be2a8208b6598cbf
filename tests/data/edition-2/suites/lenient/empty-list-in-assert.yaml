description: An assertion is about all of a list that turns out empty.
scenarios: [{ name: s, steps: [{ run: [echo, "[]"], assert: "result.json.all(one, one.sound)" }] }]
