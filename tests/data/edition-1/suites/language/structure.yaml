name: structure
description: Groups, rows, branches and conditions, with files beside the suite.
vars:
  word: hello
  loud: "${{ vars.word.upperAscii() }}"
  count: 2
  extra: false
  given: ""
needs: [{ assert: "vars.given != ''", hint: --set given=TEXT }]
requires:
  node: ">=20, <99 || 18"
  shell: { command: sh, args: [] }
  absent-tool: { if: vars.extra, version: "1" }
matrix: { size: [small, large], revision: [3.10] }
include: [parts/groups.yaml]
data: { rows: parts/rows.yaml, table: parts/table.json }
files: [parts/folder]
subject:
  - parts/folder
  - { path: parts/table.json, name: table, reference: true }
independent: true
groups:
  touch:
    - write: { path: touched, text: "${{ vars.loud }}" }
setup:
  - use: touch
  - copy: { from: "${{ suite.dir }}/parts/folder", to: copied }
scenarios:
  - name: "store-${{ item.name }}"
    each: "${{ data.rows }}"
    steps:
      - { id: stored, use: store, with: { name: "${{ item.name }}", text: "${{ item.text }}" } }
      - { value: "${{ steps.stored.read.text }}", expect: { value: "${{ item.text }}" } }
  - name: rows
    steps:
      - { id: said, each: "${{ range(vars.count) }}", run: [echo, "${{ item }}"], expect: { json: "${{ item }}" } }
      - { value: "${{ steps.said.map(one, one.json) }}", expect: { value: [0, 1] } }
      - { use: store, with: { name: default } }
  - name: branches
    steps:
      - parallel:
          - &read { file: touched, expect: { text: HELLO } }
          - { each: [a, b], run: [echo, "${{ item }}"] }
          - steps:
              - { <<: *read, name: read again }
              - { if: "matrix.size == 'large'", file: copied/note.txt, expect: { text: "a note\n" } }
  - name: only-small
    if: matrix.size == 'small'
    steps:
      - { run: [echo, "${{ data.table.limit }}", "${{ matrix.revision }}"], expect: { stdout: "7 3.10\n" } }
      - { run: [node, --version], expect: { stdout: { $contains: "${{ tools.node.version }}" } } }
