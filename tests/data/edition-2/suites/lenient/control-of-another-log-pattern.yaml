description: A control and a silence are spelt alike, but are filled in with other words.
services: { app: { command: [sh, -c, 'echo up; while read -r line; do echo "ERROR $line"; done'], ready: { log: up }, stdin: open } }
groups:
  waits:
    args: { word: , silent: }
    steps:
      - { id: said, send: { service: app, line: "${{ nonce }}" } }
      - { if: "!args.silent", log: { service: app, since: said, match: "${{ args.word }} ${{ nonce }}" } }
      - { if: args.silent, log: { service: app, since: said, match: "${{ args.word }} ${{ nonce }}", silent: true }, holds: 100ms }
scenarios: [{ name: s, steps: [{ use: waits, with: { word: ERROR, silent: false } }, { use: waits, with: { word: EROR, silent: true } }] }]
