description: A step that no lane has has an operator that does not exist.
scenarios: [{ name: s, steps: [{ run: ["true"] }, { if: os == 'windows', run: [echo, hello], expect: { stdout: { $contain: hell } } }] }]
