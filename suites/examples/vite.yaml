name: vite-hmr
requires: { vite: ">=8" }
vars: { accept: "import.meta.hot.accept();" }
setup:
  - write: { path: index.html, text: '<script type="module" src="/dep.ts"></script>' }
  - write: { path: dep.ts, text: "export const v: string = 'first';\n${{ vars.accept }}\n" }
services:
  vite:
    command: [vite, --host, 127.0.0.1, --port, "${{ ports.vite }}", --strictPort]
    url: "http://127.0.0.1:${{ ports.vite }}"
    ready: { log: ready in }
connections:
  hmr: { websocket: "ws://127.0.0.1:${{ ports.vite }}/", protocol: vite-hmr }
scenarios:
  - name: serves
    steps:
      - receive: { from: hmr, match: { type: connected } }
      - { http: &module { url: "${{ services.vite.url }}/dep.ts" }, expect: { text: { $contains: first } } }
  - name: update
    steps:
      - { id: edit, edit: { path: dep.ts, replace: first, with: "second ${{ nonce }}" } }
      - receive: { from: hmr, since: edit, match: &change '"type":"(update|full-reload)"' }
        expect: { json: { type: update, updates: [{ path: /dep.ts }] } }
        claim: hmr
      - { http: *module, expect: { text: { $contains: "second ${{ nonce }}" } }, proves: hmr }
      - { receive: { from: hmr, since: edit, match: { type: full-reload }, silent: true }, holds: 1s }
  - name: syntax-error
    steps:
      - { id: edit, edit: { path: dep.ts, replace: " = ", with: " = = " } }
      - receive: { from: hmr, since: edit, match: *change }
      - { http: *module, expect: { status: 500 } }
      - receive: { from: hmr, since: edit, match: { type: error } }
      - { receive: { from: hmr, since: edit, match: { type: full-reload }, silent: true }, holds: 1s }
  - name: recovery
    steps:
      - { id: edit, edit: { path: dep.ts, replace: " = = 'second", with: " = 'third" } }
      - { receive: { from: hmr, since: edit, match: *change }, expect: { json: { type: update } } }
      - { http: *module, expect: { text: { $contains: "third ${{ nonce }}" } } }
  - name: page-edit-reloads
    steps:
      - { id: edit, edit: { path: index.html, replace: "<script", with: "<p></p><script" } }
      - receive: { from: hmr, since: edit, match: { type: full-reload } }
witnesses:
  - { name: no-accept, set: { accept: "" }, fails: update }
