name: agent
description: Each verb of `agent`, each way to name the agent, and a `lines` recorder in front of it.
vars: { fault: none, within: 10s }
services:
  app:
    command: [node, "${{ suite.dir }}/../../servers/reload-agent.mjs", "${{ vars.fault }}"]
    port: { file: agent.port }
recorders:
  tap: { service: app, protocol: lines, actors: [builder] }
scenarios:
  - name: build
    steps:
      - { agent: { service: app, connection: build, connect: {} }, expect: { greeting: { version: 1 } } }
      - agent: { connection: build, build: { state: started, owner: me } }
      - { agent: { port_file: agent.port, build: { state: ok } }, expect: { accepted: false } }
      - agent: { connection: build, build: { state: failed, owner: me } }
      - agent: { connection: build, scan: {} }
      - agent: { connection: build, build: { state: ok, owner: me } }
      - agent: { connection: build, disconnect: {} }
  - name: reports
    steps:
      - { agent: { service: app, doctor: {}, within: "${{ vars.within }}" }, expect: { data: { buildHold: none } }, identity: { pid: result.data.pid } }
      - { agent: { service: app, verify: { class: app.Value, sha256: "${{ sha256('any') }}" } }, expect: { data: { status: not_observed } } }
      - { each: [pause, status, resume], agent: { service: app, reload: "${{ item }}" }, assert: "result.data.paused == (item != 'resume')" }
      - { agent: { service: app, line: NOTHING }, expect: { events: [] } }
  - name: recorded
    steps:
      - { agent: { port: "${{ recorders.tap.builder.port }}", line: HEALTH, match: ^heal }, expect: { reply: healthy } }
      - { wire: { recorder: tap, actor: builder }, expect: { connections: 1, requests: [{ text: HEALTH }], failures: [] } }
witnesses:
  - { name: rejects, set: { fault: rejects }, fails: build, because: result.accepted is not as expected by default }
  - { name: answers-another, set: { fault: answers-another }, fails: build, by: crash, because: the agent answered "BUILD started }
  - { name: malformed, set: { fault: malformed }, fails: reports, by: crash, because: a malformed DOCTOR_RESULT }
  - { name: silent, set: { fault: silent, within: 300ms }, fails: reports, by: crash, because: it seems to lack the DOCTOR capability }
