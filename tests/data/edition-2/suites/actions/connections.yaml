name: connections
description: Each transport and framing of a connection, and a WebSocket through a recorder.
services:
  peer:
    command: [node, "${{ suite.dir }}/../../servers/peer.mjs", "${{ ports.lines }}", "${{ ports.web }}"]
    url: "http://127.0.0.1:${{ ports.web }}"
    ready: { log: listening, unix: lines.sock }
  piped: { command: [node, "${{ suite.dir }}/../../servers/peer.mjs"] }
recorders:
  tap: { service: peer, protocol: http, actors: [page] }
connections:
  tcp: { tcp: "${{ ports.lines }}" }
  unix: { unix: lines.sock, start: manual }
  socket: { websocket: "ws://127.0.0.1:${{ recorders.tap.page.port }}/", protocol: peer, headers: { X-Page: one }, start: manual }
  pipe: { service: piped, framing: content-length, answers: { settings: { tabs: 2 } } }
  nowhere: { tcp: "${{ ports.unused }}", start: manual }
scenarios:
  - name: messages
    steps:
      - { id: sent, send: { to: tcp, text: port 80 } }
      - { receive: { from: tcp, since: sent, match: 'port (?<port>\d+)' }, expect: { port: "80" } }
      - { id: other, send: { to: tcp, json: { type: update } } }
      - { receive: { from: tcp, since: other, match: { type: update } }, expect: { json: { type: update } } }
      - { receive: { from: tcp, since: other, match: 'port (?<port>\d+)', silent: true }, holds: 50ms }
      - disconnect: tcp
  - name: unix
    steps:
      - connect: unix
      - { each: [hello, bye], send: { to: unix, text: "${{ item }}" } }
      - { closed: unix, expect: { messages: [hello] } }
      - { http: { url: "http://localhost/", unix: http.sock }, expect: { text: here } }
      - { connect: nowhere, assert: result.error != null }
  - name: websocket
    steps:
      - connect: socket
      - { rpc: { to: socket, method: echo, params: [1] }, expect: { data: [1] } }
      - { wire: { recorder: tap, actor: page }, expect: { connections: 1, requests: { $some: { json: { method: echo } } } } }
      - disconnect: socket
  - name: json-rpc
    steps:
      - { rpc: { to: pipe, method: absent }, expect: { error: { code: -32601 } } }
      - { id: asked, rpc: { to: pipe, method: ask, notify: true } }
      - { receive: { from: pipe, since: asked, match: { method: told } }, expect: { json: { params: { tabs: 2 } } } }
