description: A wait for output has a pattern that turns out empty.
services: { app: { command: [sh, -c, 'echo up; while read -r line; do echo "ERROR $line"; done'], ready: { log: up }, stdin: open } }
scenarios:
  - name: s
    steps:
      - { id: wanted, run: ["true"] }
      - { id: said, send: { service: app, line: other } }
      - log: { service: app, since: said, match: "${{ steps.wanted.stdout }}" }
