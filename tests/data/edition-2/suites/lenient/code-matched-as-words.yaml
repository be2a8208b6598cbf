description: A `because` that names one code matches the words of another failure.
vars: { status: 0 }
scenarios: [{ name: s, steps: [{ run: [sh, -c, "exit ${{ vars.status }}"], expect: { stdout: "" } }] }]
witnesses: [{ name: w, set: { status: 1 }, fails: s, because: expect }]
