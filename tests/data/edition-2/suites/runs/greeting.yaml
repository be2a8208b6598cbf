name: greeting
description: A small suite for what the options of `run` and its surroundings leave in a bundle.
vars: { word: hello }
matrix: { language: [english, german] }
subject: [greeting.txt]
scenarios:
  - name: greets
    steps:
      - { file: "${{ suite.dir }}/greeting.txt", expect: { text: { $contains: "${{ vars.word }}" } } }
  - name: echoes
    steps:
      - run: [echo, "${{ matrix.language }}"]
witnesses:
  - { name: other-word, set: { word: bye }, fails: greets }
