description: A path with a wildcard is removed if it exists, and the files that match it stay.
scenarios: [{ name: s, steps: [{ touch: d/old.o }, { remove: { path: "d/*.o", if_exists: true } }, { run: [test, -d, d] }] }]
