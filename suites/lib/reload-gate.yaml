description: When a change may go live, as a model of the contract's rules for build holds and pause.

groups:
  gate-begins:
    - { id: before, use: ask, with: { class: shape.Plain } }
    - use: hold-ends
    # The model knows whether an edit waits. These two files know the values.
    - write: { path: gate/live, text: "${{ steps.before.answer.json.value }}" }
    - agent: { service: app, connection: gate, connect: {} }

  gate-signal:
    args: { state:, sender:, accepted: true }
    steps:
      - name: "${{ args.state }} from ${{ args.sender }} is ${{ args.accepted ? 'acknowledged' : 'rejected' }}"
        agent:
          connection: gate
          build: "${{ args.sender == 'nobody' ? {'state': args.state} : {'state': args.state, 'owner': args.sender} }}"
        expect: { accepted: "${{ args.accepted }}" }

  # Just before a move lets a waiting edit in, it must still be out.
  gate-last-look:
    - { id: live, file: gate/live }
    - { use: outwait, with: { line: ask shape.Plain, from: "${{ steps.live.text }}" } }

  gate-lets-in:
    - { id: edit, file: gate/edit }
    - { use: is-live, with: { class: shape.Plain, sha256: "${{ steps.edit.json.sha256 }}", value: "${{ steps.edit.json.value }}" } }
    - write: { path: gate/live, text: "${{ steps.edit.json.value }} ${{ nonce }}" }

  # Leaves the agent open for the next scenario, wherever the route ended.
  gate-ends:
    - agent: { connection: gate, reload: resume }
    - name: end any hold
      each: [{ state: ok, owner: alice }, { state: ok }]
      agent: { connection: gate, build: "${{ item }}" }
      assert: result.accepted in [true, false]
    - use: hold-ends
    - agent: { connection: gate, disconnect: {} }
    - { id: last, use: build-one, with: { class: shape.Plain, value: after the gate } }
    - { use: is-live, with: { class: shape.Plain, sha256: "${{ steps.last.sha256 }}", value: after the gate } }

models:
  gate:
    description: >-
      `holder` is the sender that has the hold; `nobody` sends no owner, and so takes a legacy hold.
      `Alice` is a rival of `alice`. `waiting` is an edit that the gate keeps out.
    state: { holder: none, failed: false, paused: false, waiting: false }
    moves:
      start:
        each: [alice, nobody]
        if: state.holder in ['none', item]
        steps: [{ use: gate-signal, with: { state: started, sender: "${{ item }}" } }]
        next: { holder: "${{ item }}", failed: false }
      fail:
        each: [alice, nobody]
        if: state.holder == item || state.holder == 'none' && item == 'nobody'
        steps: [{ use: gate-signal, with: { state: failed, sender: "${{ item }}" } }]
        next: { holder: "${{ item }}", failed: true }
      finish:
        each: [alice, nobody]
        if: state.holder == item || state.holder == 'none' && item == 'nobody'
        steps:
          - { if: state.waiting && !state.paused, use: gate-last-look }
          - { use: gate-signal, with: { state: ok, sender: "${{ item }}" } }
          - use: hold-ends
          - { if: state.waiting && !state.paused, use: gate-lets-in }
          - name: the end of a build leaves a paused edit pending
            if: state.waiting && state.paused
            agent: { connection: gate, reload: status }
            until: 15s
            assert: result.data.pendingClasses >= 1
        next: { holder: none, failed: false, waiting: "${{ state.waiting && state.paused }}" }
      intrude:
        each: [[alice, started], [alice, failed], [alice, ok], [Alice, started], [Alice, failed], [Alice, ok],
               [nobody, started], [nobody, failed], [nobody, ok]]
        if: "state.holder == 'none' ? item[0] == 'alice' && item[1] != 'started' : state.holder != item[0]"
        steps: [{ use: gate-signal, with: { state: "${{ item[1] }}", sender: "${{ item[0] }}", accepted: false } }]
      pause:
        steps:
          - agent: { connection: gate, reload: pause }
            expect:
              data:
                paused: true
                buildHold: &hold "${{ {'none': 'none', 'alice': 'named', 'nobody': 'legacy'}[state.holder] }}"
        next: { paused: true }
      resume:
        steps:
          - { if: state.waiting && state.holder == 'none', use: gate-last-look }
          - { agent: { connection: gate, reload: resume }, expect: { data: { paused: false, buildHold: *hold } } }
          - { if: state.waiting && state.holder == 'none', use: gate-lets-in }
        next: { paused: false, waiting: "${{ state.waiting && state.holder != 'none' }}" }
      scan:
        steps: [{ agent: { connection: gate, scan: {} } }]
      reconnect:
        steps:
          - agent: { connection: gate, disconnect: {} }
          - agent: { service: app, connection: gate, connect: {} }
      edit:
        steps:
          - { if: state.holder == 'none' && !state.paused, use: settle }
          - { id: put, use: put, with: { class: shape.Plain, value: "move ${{ move.number }}" } }
          - write:
              path: gate/edit
              text: "${{ toJson({'sha256': steps.put.sha256, 'value': 'move ' + string(move.number)}) }}"
          - { if: state.holder == 'none' && !state.paused, use: gate-lets-in }
        next: { waiting: "${{ state.holder != 'none' || state.paused }}" }
    always:
      - name: the agent is in the state that the contract gives
        agent: { connection: gate, reload: status }
        expect:
          data:
            paused: "${{ state.paused }}"
            buildHold: *hold
      - { id: live, file: gate/live }
      - name: only what the gate let in is live
        send: { service: app, line: ask shape.Plain, match: '^\{"pid"' }
        expect: { json: { value: "${{ steps.live.text }}" } }
