description: The proof is a sibling branch, and has ended before the claim is made.
scenarios:
  - name: main
    steps:
      - write: { path: record, text: old }
      - parallel:
          - { run: [sh, -c, "sleep 0.5; rm record; echo saved"], claim: saved }
          - { file: record, expect: { text: old }, proves: saved }
