description: A `when` that compares text with a number reads as no claim.
scenarios:
  - name: main
    steps:
      - { run: [echo, '{"saved": "3"}'], claim: { name: saved, when: "result.json.saved > 0" } }
