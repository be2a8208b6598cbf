name: missed-witnesses
description: Each way in which a witness is missed.
vars: { first: "true", second: "true", limit: 20s }
scenarios:
  - name: first
    steps: [{ run: [sh, -c, "${{ vars.first }}"], timeout: "${{ vars.limit }}" }]
  - name: second
    steps: [{ run: ["${{ vars.second }}"] }]
witnesses:
  - { name: caught, set: { first: "false" }, fails: first }
  - { name: passes, set: { first: ":" }, fails: first }
  - { name: fails-elsewhere, set: { first: "false" }, fails: second }
  - { name: other-cause, set: { first: "false" }, fails: first, because: something else }
  - { name: hangs, set: { first: exec sleep 60, limit: 100ms }, fails: first }
  - { name: no-verdict, set: { second: no-such-program }, fails: second }
