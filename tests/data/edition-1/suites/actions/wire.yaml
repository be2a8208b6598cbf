name: wire
description: A silence with its control, plain `wire` checks and `coverage`, with each way in which they fail.
vars:
  on: "on"
  off: "off"
  path: /store
  hands_out: true
  asks: true
  listed: [ask]
services:
  daemon:
    command: [node, "${{ suite.dir }}/../../servers/daemon.mjs", "${{ ports.daemon }}"]
    url: "http://127.0.0.1:${{ ports.daemon }}"
recorders:
  tap: { service: daemon, protocol: http, actors: [loud, quiet, reader] }
scenarios:
  - name: coverage
    steps:
      - coverage: { paths: "${{ vars.listed.map(id, {'id': id, 'applies_to': ['hook']}) }}" }
        expect: { listed: [hook/ask], driven: [hook/ask] }
  - name: control
    steps:
      - id: asked
        run: [node, "${{ suite.dir }}/../../servers/hook.mjs", "${{ vars.on }}", "${{ recorders.tap.loud.url + vars.path }}", "${{ nonce }}"]
      - wire: { recorder: tap, actor: loud, since: asked, driver: hook/ask, control: "${{ nonce }}" }
  - name: silence
    steps:
      - id: muted
        run: [node, "${{ suite.dir }}/../../servers/hook.mjs", "${{ vars.off }}", "${{ vars.hands_out ? recorders.tap.quiet.url : '' }}/store"]
      - { wire: { recorder: tap, actor: quiet, since: muted, driver: hook/ask, silent: true }, holds: 100ms }
  - name: traffic
    steps:
      - { if: vars.asks, http: { url: "${{ recorders.tap.reader.url }}/events" } }
      - wire: { recorder: tap, actor: reader }
        expect: { count: 1, requests: [{ method: GET, path: /events }], responses: { $some: { text: two } } }
witnesses:
  - { name: undriven, set: { listed: [ask, tell] }, fails: coverage, because: "`hook/tell` is listed but has no driver" }
  - { name: unlisted, set: { listed: [] }, fails: coverage, because: "`hook/ask` is driven but not listed; no path is listed" }
  - { name: never-asks, set: { on: "off" }, fails: control, because: "the control for the driver `hook/ask` is broken: `loud` made no request" }
  - { name: no-marker, set: { path: /drop }, fails: control, because: got no reply with the marker }
  - { name: hides-marker, set: { on: hides }, fails: control, because: did not surface the marker }
  - { name: speaks, set: { off: hides }, fails: silence, because: "`quiet` was not silent for the driver `hook/ask`" }
  - { name: speaks-counted, set: { off: "on" }, fails: silence, because: "expected: no connection and no request\nactual:   1 connections and 1 requests\nthe first:" }
  - { name: no-endpoint, set: { hands_out: false }, fails: silence, because: "no step gave the endpoint of `quiet` to anything, so its silence shows nothing" }
  - { name: no-traffic, set: { asks: false }, fails: traffic, because: result.count is not as expected }
