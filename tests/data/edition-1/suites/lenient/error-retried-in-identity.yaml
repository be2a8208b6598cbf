description: An identity that cannot be read at first is polled until it can.
scenarios:
  - name: main
    steps:
      - { run: [sh, -c, "cat pid 2>/dev/null; echo 12 >pid"], until: 20s, identity: { pid: result.json } }
