name: crlf
scenarios:
  - name: reads-its-text
    steps:
      - { run: [echo, café], expect: { stdout: "café\n" } }
