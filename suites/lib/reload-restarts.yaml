description: The MCP server and the JVM, killed and started again in the middle of a build.

groups:
  server-killed:
    - { id: before, use: ask, with: { class: shape.Plain } }
    - use: hold-ends
    - { use: signal, with: { state: started } }
    - { mcp: { service: mcp, tool: reclazz_reload_control, args: { action: pause } }, expect: { data: { paused: true, buildHold: named } } }
    - { id: put, use: put, with: { class: shape.Plain, value: new server } }
    - { stop: mcp, name: the server is stopped }
    - start: mcp
    - mcp: { service: mcp, method: ping }
    - { stop: { service: mcp, kill: true }, name: the server is killed }
    - start: mcp
    - name: the hold and the pause outlive the server that asked for them
      mcp: { service: mcp, tool: reclazz_reload_control, args: { action: status } }
      expect: { data: { paused: true, buildHold: named } }
    - { mcp: { service: mcp, tool: reclazz_reload_control, args: { action: resume } }, expect: { data: { paused: false, buildHold: named } } }
    - { use: outwait, with: { line: ask shape.Plain, from: "${{ steps.before.answer.json.value }}" } }
    - { use: signal, with: { state: ok } }
    - { use: is-live, with: { class: shape.Plain, sha256: "${{ steps.put.sha256 }}", value: new server } }

  jvm-killed:
    - { stop: { service: app, if_running: true, forget: true } }
    - start: app
    - { use: ask, with: { class: shape.Plain } }
    - { id: old, use: build-one, with: { class: shape.Plain, value: old process } }
    - { id: live, use: is-live, with: { class: shape.Plain, sha256: "${{ steps.old.sha256 }}", value: old process } }
    - { use: signal, with: { state: started } }
    - { agent: { service: app, reload: pause }, expect: { data: { paused: true, buildHold: named } } }
    - stop: { service: app, kill: true, forget: true }
    - { name: a kill leaves the port file, file: my project/run/agent.port, expect: { exists: true } }
    - name: MCP remembers no receipt of a dead JVM
      mcp: { service: mcp, tool: reclazz_verify, args: { className: shape.Plain, sha256: "${{ steps.old.sha256 }}" } }
      expect: { isError: true, data: { status: unavailable, className: shape.Plain, expectedSha256: "${{ steps.old.sha256 }}" } }
    - start: app
    - name: the new JVM has a new session, and neither hold nor pause
      id: doctor
      mcp: { service: mcp, tool: reclazz_doctor }
      until: 5s
      expect: { data: { status: observed, watcherState: watching, buildHold: none, pid: "${{ string(services.app.pid) }}" } }
      assert: result.data.sessionId != steps.live.receipt.data.sessionId
    - { agent: { service: app, reload: status }, expect: { data: { paused: false, buildHold: none } } }
    - { use: ask, with: { class: shape.Plain } }
    - { use: receipt-is, with: { class: shape.Plain, sha256: "${{ steps.old.sha256 }}", statuses: [not_observed] } }
    # The last window of the lane, so it is twice the slowest reload of them all.
    - use: kept-out
      with:
        close: [{ build: { state: started, owner: rival } }, { build: { state: failed, owner: rival } }]
        open: { build: { state: ok, owner: rival } }
        value: new process
        window: 1ms
