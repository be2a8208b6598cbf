name: dmypy
requires: { dmypy: ">=1" }
setup:
  - write: { path: m.py, text: "x: int = 1\n" }
services:
  dmypy: { command: [dmypy, start], pid: { file: .dmypy.json, field: pid }, stop: [dmypy, stop] }
scenarios:
  - name: checks
    steps:
      - run: [dmypy, check, m.py]
      - { id: status, file: .dmypy.json, expect: { json: { pid: "${{ services.dmypy.pid }}" } } }
  - name: competing-owner
    steps:
      - { run: [dmypy, start], expect: { exit: 2, stderr: { $contains: still alive } } }
      - { file: .dmypy.json, expect: { sha256: "${{ steps.status.sha256 }}" } }
  - name: sees-edit
    steps:
      - edit: { path: m.py, replace: "1", with: "'no'" }
      - { run: [dmypy, check, m.py], expect: { exit: 1, stdout: { $contains: "m.py:1: error" } } }
  - name: stops
    steps:
      - { stop: dmypy, expect: { how: command } }
      - { each: [.dmypy.json, "${{ steps.status.json.connection_name }}"], file: "${{ item }}", expect: { exists: false } }
