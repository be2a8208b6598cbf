name: claims
description: Claims with their proofs, and an identity across a restart that the suite asks for.
services:
  daemon:
    command: [node, "${{ suite.dir }}/../../servers/daemon.mjs", "${{ ports.daemon }}"]
    url: "http://127.0.0.1:${{ ports.daemon }}"
scenarios:
  - name: claim
    steps:
      - { http: { url: "${{ services.daemon.url }}/store", body: one }, claim: stored }
      - { http: { url: "${{ services.daemon.url }}/state" }, expect: { json: { stored: one } }, proves: stored }
  - name: claim-when
    steps:
      - http: { url: "${{ services.daemon.url }}/store", body: two }
        claim: { name: stored-again, when: "result.json.status == 'stored'" }
      - { http: { url: "${{ services.daemon.url }}/state" }, expect: { json: { stored: two } }, proves: stored-again }
  - name: never-claimed
    steps:
      - http: { url: "${{ services.daemon.url }}/state" }
        claim: { name: early, when: "result.json.stored == 'three'" }
  - name: identity
    steps:
      - &look
        http: { url: "${{ services.daemon.url }}/state" }
        identity: { pid: result.json.pid, boot: result.json.boot }
      - *look
      - stop: daemon
      - start: daemon
      - *look
