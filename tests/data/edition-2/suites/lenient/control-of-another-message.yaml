description: A control and a silence read their patterns from two results of one id.
services: { app: { command: [cat] } }
connections: { pipe: { service: app } }
scenarios:
  - name: control
    steps:
      - { id: word, run: [printf, hello] }
      - send: { to: pipe, text: hello }
      - receive: { from: pipe, since: word, match: "${{ steps.word.stdout }}" }
  - name: silence
    steps:
      - { id: word, run: [printf, helo] }
      - send: { to: pipe, text: hello }
      - { receive: { from: pipe, since: word, match: "${{ steps.word.stdout }}", silent: true }, holds: 100ms }
