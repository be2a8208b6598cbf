name: wire-overflow
description: A reply too large to record breaks a rule that cannot be waived.
vars: { path: /state }
services:
  daemon:
    command: [node, "${{ suite.dir }}/../../servers/daemon.mjs", "${{ ports.daemon }}"]
    url: "http://127.0.0.1:${{ ports.daemon }}"
recorders:
  tap: { service: daemon, protocol: http, actors: [hook] }
scenarios:
  - name: records
    steps:
      - run: [node, "${{ suite.dir }}/../../servers/hook.mjs", hides, "${{ recorders.tap.hook.url + vars.path }}"]
      - { wire: { recorder: tap, actor: hook }, expect: { count: 1 } }
witnesses:
  - { name: wire-overflow, set: { path: /huge }, fails: records, because: "[wire-overflow] tap: traffic of `hook` was lost" }
