name: services
description: Each way to find a port and to be ready, each service action, and `http`.
matrix:
  - { by: number, port: [] }
  - { by: file, port: [{ file: daemon.port }] }
  - { by: registry, port: [{ registry: daemon.json, field: http.address }] }
  - { by: log, port: [{ log: 'listening on (\d+)' }] }
services:
  daemon:
    command: [node, "${{ suite.dir }}/../../servers/daemon.mjs", "${{ matrix.by == 'number' ? ports.daemon : 0 }}"]
    port: "${{ matrix.by == 'number' ? ports.daemon : matrix.port[0] }}"
    url: "http://127.0.0.1:{port}"
    ready: { http: "http://127.0.0.1:{port}/state", log: listening, file: daemon.json, tcp: "127.0.0.1:{port}" }
    timeout: 30s
  sleeper: { command: [sleep, 60], start: manual }
  borrowed: { url: "${{ services.daemon.url }}", start: manual }
  absent: { command: [no-such-program], if: "matrix.by == 'never'" }
scenarios:
  - name: http
    steps:
      - http: { url: "${{ services.daemon.url }}/echo", json: { a: 1 }, headers: { x-word: hello } }
        expect: { status: 200, headers: { x-echo: "yes" }, json: { body: '{"a":1}', headers: { x-word: hello } } }
      - { http: { url: "${{ services.daemon.url }}/echo", method: PUT, body: text }, expect: { json: { body: text } } }
      - { http: { url: "${{ services.daemon.url }}/moved" }, expect: { status: 302 } }
      - { http: { url: "${{ services.daemon.url }}/missing" }, expect: { status: 404, text: nothing here } }
  - name: send-and-log
    steps:
      - { send: { service: daemon, line: hello, match: '^\{' }, expect: { json: { heard: hello } } }
      - { send: { service: daemon, line: again }, expect: { text: noise } }
      - { log: daemon, until: 10s, expect: { stdout: { $contains: again }, stderr: "warming up\n" } }
  - name: start-and-stop
    steps:
      - { start: sleeper, assert: result.pid > 0 }
      - { stop: { service: sleeper, kill: true }, expect: { how: killed } }
      - start: borrowed
      - { stop: borrowed, expect: { how: not-ours } }
      - { stop: daemon, expect: { how: terminated } }
      - start: daemon
      - { http: { url: "${{ services.daemon.url }}/state" }, expect: { json: { pid: "${{ services.daemon.pid }}" } } }
