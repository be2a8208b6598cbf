description: A byte order mark is dropped, so the file passes for plain JSON.
scenarios:
  - name: main
    steps:
      - run: [sh, -c, "printf '\\357\\273\\277[1]' >marked"]
      - { file: marked, expect: { text: "[1]", json: [1] } }
