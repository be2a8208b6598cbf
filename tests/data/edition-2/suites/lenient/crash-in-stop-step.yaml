description: A service crashes on its own stop command, in a step.
services:
  app: { command: [sh, -c, 'echo up; until [ -e enough ]; do sleep 0.05; done; exit 7'], ready: { log: up }, stop: [touch, enough] }
scenarios: [{ name: s, steps: [{ run: ["true"] }, { stop: app }] }]
