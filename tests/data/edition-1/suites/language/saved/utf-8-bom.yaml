name: utf-8-bom
scenarios:
  - name: reads-its-text
    steps:
      - { run: [echo, café], expect: { stdout: "café\n" } }
