description: A service answers SIGTERM with a status of failure.
services: { app: { command: [sh, -c, 'trap "exit 7" TERM; echo up; while :; do sleep 0.05; done'], ready: { log: up } } }
scenarios: [{ name: s, steps: [{ run: ["true"] }] }]
