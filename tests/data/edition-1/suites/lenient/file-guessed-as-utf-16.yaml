description: Bytes with NULs between them are read as UTF-16, in either order.
scenarios:
  - name: main
    steps:
      - run: [sh, -c, "printf '4\\0002\\000' >little; printf '\\000o\\000k' >big"]
      - { file: little, expect: { text: "42", json: 42 } }
      - { file: big, expect: { text: ok } }
