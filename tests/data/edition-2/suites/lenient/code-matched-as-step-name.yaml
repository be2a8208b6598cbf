description: A `because` that names a code matches the name of a step that failed otherwise.
vars: { status: 0 }
scenarios: [{ name: s, steps: [{ name: asks for a restart, run: [sh, -c, "exit ${{ vars.status }}"] }] }]
witnesses: [{ name: w, set: { status: 1 }, fails: s, because: restart }]
