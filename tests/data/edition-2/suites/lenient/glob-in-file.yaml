description: A path with a wildcard is absent, though a file matches it.
scenarios: [{ name: s, steps: [{ write: { path: d/draft-1.md, text: a } }, { file: "d/draft-*.md", expect: { exists: false } }] }]
