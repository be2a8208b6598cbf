name: pyright-lsp
requires: { pyright: ">=1.1" }
vars: { type: str }
setup:
  - { id: doc, value: { uri: "${{ fileUri(work + '/m.py') }}", languageId: python, version: 1, text: "def f() -> int:\n    return 1\nx: ${{ vars.type }} = f()\n" } }
services:
  ls: { command: [pyright-langserver, --stdio] }
connections:
  lsp: { service: ls, framing: content-length }
scenarios:
  - name: initialize
    steps:
      - rpc: { to: lsp, method: initialize, params: { processId: null, rootUri: "${{ fileUri(work) }}", capabilities: {} } }
        assert: has(result.data.capabilities.definitionProvider)
      - rpc: { to: lsp, method: initialized, params: {}, notify: true }
  - name: diagnostics
    steps:
      - { id: open, rpc: { to: lsp, method: textDocument/didOpen, params: { textDocument: "${{ steps.doc.value }}" }, notify: true } }
      - receive: { from: lsp, since: open, match: { method: textDocument/publishDiagnostics } }
        expect: { json: { params: { version: 1, diagnostics: [{ code: reportAssignmentType }] } } }
  - name: definition
    steps:
      - rpc: { to: lsp, method: textDocument/definition, params: { textDocument: { uri: "${{ steps.doc.value.uri }}" }, position: { line: 2, character: 9 } } }
        expect: { data: [{ range: { start: { line: 0 } } }] }
  - name: shutdown-exit
    steps:
      - { rpc: { to: lsp, method: shutdown }, expect: { data: null } }
      - rpc: { to: lsp, method: exit, notify: true }
      - wait: ls
witnesses:
  - { name: sound-code, set: { type: int }, fails: diagnostics }
