description: A wait for a message has a map that turns out empty.
services: { app: { command: [cat] } }
connections: { pipe: { service: app } }
scenarios:
  - name: s
    steps:
      - { id: wanted, run: [echo, "{}"] }
      - send: { to: pipe, json: { type: error } }
      - receive: { from: pipe, since: wanted, match: "${{ steps.wanted.json }}" }
