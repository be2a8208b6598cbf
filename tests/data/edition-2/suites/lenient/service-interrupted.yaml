description: The run is stopped while a service runs. It creates the file that `waiting` names when it is ready for that.
vars: { waiting: "${{ work }}/waiting" }
services: { app: { command: [sleep, "60"] } }
scenarios: [{ name: s, steps: [{ run: [sh, -c, 'touch "$0"; exec sleep 60', "${{ vars.waiting }}"] }] }]
