description: A service crashes on its own stop command, at the lane's end.
services:
  app: { command: [sh, -c, 'echo up; until [ -e enough ]; do sleep 0.05; done; exit 7'], ready: { log: up }, stop: [touch, enough] }
scenarios: [{ name: s, steps: [{ run: ["true"] }] }]
