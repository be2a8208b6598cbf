description: The answer to a line has a pattern that turns out empty.
services: { app: { command: [sh, -c, 'echo up; while read -r line; do echo "ERROR $line"; done'], ready: { log: up }, stdin: open } }
scenarios:
  - name: s
    steps:
      - { id: wanted, run: ["true"] }
      - { send: { service: app, line: other, match: "${{ steps.wanted.stdout }}" }, assert: size(result.text) > 0 }
