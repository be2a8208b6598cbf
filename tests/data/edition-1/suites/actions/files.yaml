name: files
scenarios:
  - name: write-copy-file
    steps:
      - write: { path: a/b.json, text: '{"nonce": "${{ nonce }}"}' }
      - copy: { from: a, to: c }
      - copy: { from: a/b.json, to: d/e.json }
      - { id: first, file: c/b.json, expect: { exists: true, json: { nonce: "${{ nonce }}" } }, assert: result.size > 0 && result.modified_ms > 0 }
      - { file: d/e.json, expect: { sha256: "${{ steps.first.sha256 }}", text: "${{ steps.first.text }}" } }
      - { file: missing, expect: { exists: false } }
  - name: run
    steps:
      - run: { command: [sh, -c, 'cat; echo "$WORD"; ls'], cwd: a, env: { WORD: two }, stdin: "one\n" }
        expect: { stdout: "one\ntwo\nb.json\n" }
  - name: binary-file
    steps:
      - run: [sh, -c, "printf '\\200\\201' >bytes"]
      - { file: bytes, expect: { size: 2 }, assert: "!has(result.text)" }
