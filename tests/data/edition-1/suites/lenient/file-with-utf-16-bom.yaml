description: A file with a UTF-16 byte order mark is decoded.
scenarios:
  - name: main
    steps:
      - run: [sh, -c, "printf '\\377\\376o\\000k\\000' >marked"]
      - { file: marked, expect: { text: ok } }
