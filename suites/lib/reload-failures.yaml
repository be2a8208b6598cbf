description: Classes that an agent cannot reload, or need not, and their receipts.

groups:
  compile-changed:
    - copy: { from: "${{ suite.dir }}/../projects/shapes-changed", to: changed/src }
    - build: { tool: javac, dir: changed, sources: [src], output: classes, cache: true }

  # A change of structure, which an agent may apply or refuse.
  restructure:
    args: { class:, statuses: }
    steps:
      - { id: before, use: ask, with: { class: "${{ args.class }}" } }
      - { id: built, use: build-one, with: { class: "${{ args.class }}", value: restructured, from: changed/classes } }
      - use: receipt-holds
        with:
          class: "${{ args.class }}"
          sha256: "${{ steps.built.sha256 }}"
          statuses: "${{ args.statuses }}"
          value: restructured
          was: "${{ steps.before.answer.json.value }}"

  # Builds the first nine bytes of a class file. They may get no receipt, so a later build shows that they were dealt with.
  corrupt:
    args: { class:, then: }
    steps:
      - { id: before, use: ask, with: { class: "${{ args.class }}" } }
      - let: { target: "my project/classes/${{ args.class.replace('.', '/') }}.class" }
      - agent: { service: app, build: { state: started, owner: builder } }
      - write: { path: "${{ target }}", base64: yv66vgAAAD0A }
      - { id: file, file: "${{ target }}" }
      - agent: { service: app, build: { state: ok, owner: builder } }
      - { use: catch-up, with: { class: shape.Plain, value: "${{ args.then }}" } }
      - name: corrupt bytes are not applied
        id: receipt
        agent: { service: app, verify: { class: "${{ args.class }}", sha256: "${{ steps.file.sha256 }}" } }
        assert: result.data.status in ['failed', 'unverified', 'not_observed', 'mismatch']
        identity: { session: result.data.sessionId }
      - name: the class runs as it did
        send: { service: app, line: "ask ${{ args.class }}", match: '^\{"pid"' }
        expect: { json: { value: "${{ steps.before.answer.json.value }}" } }

  corrupt-classes:
    - { id: first, use: corrupt, with: { class: shape.Corrupt, then: after a corrupt class } }
    - let: { bad: "${{ steps.first.file.sha256 }}" }
    - { use: receipt-is, with: { class: shape.Corrupt, sha256: "${{ bad }}", statuses: [failed, unverified, not_observed] } }
    - { id: mended, use: catch-up, with: { class: shape.Corrupt, value: mended } }
    - { id: again, use: corrupt, with: { class: shape.Corrupt, then: after another } }
    - name: they end the receipt of the good bytes, which only from 1.8 on may stay
      id: status
      value: "${{ steps.again.receipt.data.status }}"
      assert: result.value != 'mismatch' || steps.release.value.keeps_receipt_past_corrupt
    - { use: receipt-is, with: { class: shape.Corrupt, sha256: "${{ bad }}", statuses: ["${{ steps.status.value }}"] } }
    # A class has one receipt, so what it says of the corrupt bytes settles what it says of the good ones.
    - use: receipt-is
      with:
        class: shape.Corrupt
        sha256: "${{ steps.mended.sha256 }}"
        statuses: ["${{ {'failed': 'mismatch', 'unverified': 'mismatch', 'not_observed': 'not_observed', 'mismatch': 'applied'}[steps.status.value] }}"]

  failed-reloads:
    - use: compile-changed
    - { each: [shape.Plain, shape.Twice, shape.Refused], use: ask, with: { class: "${{ item }}" } }
    - { each: [shape.Grown, shape.Widened], use: restructure, with: { class: "${{ item }}", statuses: [applied, failed, unverified] } }
    - name: a failed attempt replaces the receipt of a good one
      steps:
        - { id: sound, use: catch-up, with: { class: shape.Reparented, value: same parent } }
        - { use: restructure, with: { class: shape.Reparented, statuses: [failed, unverified] } }
        - { use: receipt-is, with: { class: shape.Reparented, sha256: "${{ steps.sound.sha256 }}", statuses: [mismatch] } }
    - use: corrupt-classes
    - { id: unloaded, use: build-one, with: { class: shape.Unloaded, value: never loaded } }
    - { use: receipt-is, with: { class: shape.Unloaded, sha256: "${{ steps.unloaded.sha256 }}", statuses: [unverified] } }
    - send: { service: app, line: twice shape.Twice, match: '^\{"pid"' }
    - { id: twice, use: build-one, with: { class: shape.Twice, value: loaded twice } }
    - id: ambiguous
      use: receipt-holds
      with: { class: shape.Twice, sha256: "${{ steps.twice.sha256 }}", statuses: [unverified, failed], value: loaded twice }
    - name: a class that two loaders define is unverified, or from 1.10 on failed
      value: "${{ steps.ambiguous.status }}"
      assert: result.value == 'unverified' || steps.release.value.fails_two_loaders
    - agent: { service: app, build: { state: started, owner: builder } }
    - { id: good, use: put, with: { class: shape.Plain, value: beside a failure } }
    - { id: bad, use: put, with: { class: shape.Refused, value: refused, from: changed/classes } }
    - agent: { service: app, build: { state: ok, owner: builder } }
    - { use: receipt-is, with: { class: shape.Refused, sha256: "${{ steps.bad.sha256 }}", statuses: [failed, unverified] } }
    - { id: beside, use: receipt-is, with: { class: shape.Plain, sha256: "${{ steps.good.sha256 }}", statuses: [applied, failed, unverified] } }
    - name: a good class in a build that fails to reload is not called applied unless it is
      send: { service: app, line: ask shape.Plain, match: '^\{"pid"' }
      assert: steps.beside.socket.data.status != 'applied' || result.json.value == 'beside a failure ' + nonce
    - { use: catch-up, with: { class: shape.Plain, value: after failures } }
