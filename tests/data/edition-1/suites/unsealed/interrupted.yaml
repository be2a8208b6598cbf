name: interrupted
description: It waits to be interrupted, and creates the file that `waiting` names to say so.
vars: { waiting: "" }
scenarios:
  - name: passes
    steps: [{ run: ["true"] }]
  - name: waits
    steps: [{ run: [sh, -c, 'touch "$0"; exec sleep 60', "${{ vars.waiting }}"] }]
