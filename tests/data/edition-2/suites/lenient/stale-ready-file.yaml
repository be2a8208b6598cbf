description: A file from before the start makes a service ready.
setup: [{ write: { path: up, text: old } }]
services: { app: { command: [sleep, "60"], ready: { file: up } } }
scenarios: [{ name: s, steps: [{ run: ["true"] }] }]
