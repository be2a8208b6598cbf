name: failed-daemon
description: Witnesses for claims, identity, crashes, hangs and leaks.
vars: { store: /store, between: /state, look: /state, early: /state, line: hello, pattern: heard, command: "true", refused: false }
services:
  daemon:
    command: [node, "${{ suite.dir }}/../../servers/daemon.mjs", "${{ ports.daemon }}"]
    url: "http://127.0.0.1:${{ ports.daemon }}"
scenarios:
  - name: claims
    steps:
      - { http: { url: "${{ services.daemon.url + vars.store }}", body: one }, claim: stored }
      - { name: the store has it, http: { url: "${{ services.daemon.url }}/state" }, expect: { json: { stored: one } }, proves: stored }
      - http: { url: "${{ services.daemon.url + vars.early }}" }
        claim: { name: early, when: "result.json.?status.orValue('') == 'stored'" }
  - name: identity
    steps:
      - { http: { url: "${{ services.daemon.url }}/state" }, identity: { boot: result.json.boot } }
      - { http: { url: "${{ services.daemon.url + vars.between }}" }, timeout: "${{ vars.between == '/hang' ? '200ms' : '30s' }}" }
      - { http: { url: "${{ services.daemon.url + vars.look }}" }, identity: { boot: result.json.boot } }
  - name: waits
    steps:
      - send: { service: daemon, line: "${{ vars.line }}", match: "${{ vars.pattern }}" }
        timeout: "${{ vars.pattern == 'never' ? '200ms' : '30s' }}"
        expect: { json: { heard: hello } }
      - { run: [sh, -c, "${{ vars.command }}"], timeout: "${{ vars.command.contains('sleep') ? '200ms' : '30s' }}" }
  - name: stops
    steps:
      - { stop: daemon, expect: { how: terminated } }
      - { if: vars.refused, http: { url: "http://127.0.0.1:${{ ports.daemon }}/state" }, until: 200ms }
witnesses:
  - { name: failed-proof, set: { store: /drop }, fails: claims, because: the store has it }
  - { name: false-completion, set: { early: /drop }, fails: claims, because: "a false completion: the reply claims `early`, and nothing proves it" }
  - { name: restart, set: { between: /reboot }, fails: identity, because: "a restart, with lost state: boot changed from" }
  - { name: unreadable-identity, set: { look: /drop }, fails: identity, because: cannot read the identity `boot` }
  - { name: status, set: { between: /missing }, fails: identity, because: "result.status is not as expected by default\nexpected: 2xx" }
  - { name: crash, set: { between: /die }, fails: identity, by: crash }
  - { name: exits, set: { line: quit }, fails: waits, by: crash, because: "[service-exit] daemon: `daemon` exited with status 9 while the lane needed it" }
  - { name: http-hang, set: { between: /hang }, fails: identity, by: crash, because: no answer within 200ms }
  - { name: send-hang, set: { pattern: never }, fails: waits, by: crash, because: no answer within }
  - { name: run-hang, set: { command: exec sleep 60 }, fails: waits, by: crash, because: "`sh` did not end within 200ms" }
  - { name: run-killed, set: { command: kill -9 $$ }, fails: waits, because: "actual:   137" }
  - { name: refused, set: { refused: true }, fails: stops, by: crash, because: "after 200ms, " }
  - { name: leak, set: { between: /leak }, fails: stops, because: "[process-leak] daemon: `daemon` left a process running, now killed" }
