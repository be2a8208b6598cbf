description: Reloads of classes of every shape, and their receipts.

groups:
  # Sources that are too long to keep: 32 small classes, and one whose slot comes after 120 KB.
  write-crowd:
    - write:
        path: my project/more sources/shape/Large.java
        text: |
          package shape;

          final class Large implements java.util.function.Supplier<String> {
              public String get() {
                  String digits = "${{ range(6000).map(n, '0123456789').join('') }}";
                  return digits.equals("${{ range(6000).map(n, 'abcdefghij').join('') }}") ? digits : Slot.VALUE;
              }
          }
          ${{ range(32).map(n, 'final class Crowd' + string(n)
                + ' implements java.util.function.Supplier<String> { public String get() { return Slot.VALUE; } }').join('\n') }}

  # One build of classes of many kinds, in both watched folders. `through` shows the edit of `class`.
  many-classes:
    args:
      shapes: >-
        ${{ ['Bare', 'a.subclass.of.classes.Plain', 'shape.Large', 'shape.Outer$Nested', 'shape.Outer$Lambda']
              .map(name, {'class': name, 'through': name, 'into': 'classes'})
          + [{'class': 'shape.Outer$Anonymous$1', 'through': 'shape.Outer$Anonymous', 'into': 'classes'},
             {'class': 'second.Plain', 'through': 'second.Plain', 'into': 'more classes'}]
          + range(32).map(n, 'shape.Crowd' + string(n)).map(name, {'class': name, 'through': name, 'into': 'classes'}) }}
    steps:
      - { each: "${{ args.shapes }}", use: ask, with: { class: "${{ item.through }}" } }
      - agent: { service: app, build: { state: started, owner: builder } }
      - id: built
        each: "${{ range(args.shapes.size()) }}"
        use: put
        with: { class: "${{ args.shapes[item].class }}", value: "class ${{ item }}", into: "my project/${{ args.shapes[item].into }}" }
      - agent: { service: app, build: { state: ok, owner: builder } }
      - each: "${{ range(args.shapes.size()) }}"
        use: is-live
        with:
          class: "${{ args.shapes[item].class }}"
          through: "${{ args.shapes[item].through }}"
          sha256: "${{ steps.built[item].sha256 }}"
          value: "class ${{ item }}"
      - let:
          items: "${{ range(32).map(n, {'className': args.shapes[n].class, 'sha256': steps.built[n].sha256}) }}"
      - name: a batch of 32 is answered in the order asked
        mcp: { service: mcp, tool: reclazz_verify_batch, args: { items: "${{ items }}" } }
        expect: { data: { status: applied, allApplied: true, requestedCount: 32, atomic: false, reloadConfirmed: false } }
        assert: "result.data.results.map(one, {'className': one.className, 'sha256': one.observedSha256}) == items"
        identity: { session: result.data.sessionId }
      - name: "other bytes at place ${{ item }} make it incomplete"
        each: [0, 15, 31]
        mcp:
          service: mcp
          tool: reclazz_verify_batch
          args:
            items: "${{ range(32).map(n, n == item ? merge(items[n], {'sha256': sha256('other')}) : items[n]) }}"
        expect: { isError: true, data: { status: incomplete, allApplied: false, requestedCount: 32 } }
        assert:
          - "result.data.results.map(one, one.status) == range(32).map(n, n == item ? 'mismatch' : 'applied')"
          - "result.data.results.map(one, {'className': one.className, 'sha256': one.observedSha256}) == items"
          - "result.data.results.map(one, one.expectedSha256) == range(32).map(n, n == item ? sha256('other') : items[n].sha256)"
          - result.data.results.all(one, one.sessionId == result.data.sessionId)
        identity: { session: result.data.sessionId }
      - use: default-method

  # In a build of its own: before 1.10 it draws a warning, which makes a whole batch `unverified`.
  default-method:
    - { use: ask, with: { class: shape.Outer$Heir } }
    - { id: built, use: build-one, with: { class: shape.Outer$Default, value: default method } }
    - { id: receipt, use: receipt-is, with: { class: shape.Outer$Default, sha256: "${{ steps.built.sha256 }}", statuses: [applied, unverified] } }
    - name: an interface is applied, or before 1.10 unverified
      value: "${{ steps.receipt.socket.data.status }}"
      assert: result.value == 'applied' || steps.release.value.warns_of_interfaces
    - name: either way its heir runs the new method
      send: { service: app, line: ask shape.Outer$Heir, match: '^\{"pid"' }
      expect: { json: { value: "default method ${{ nonce }}" } }

  # shape.Kept answers with its value, a static counter, an instance's counter and how often it was initialised.
  state-is-kept:
    - { id: before, use: ask, with: { class: shape.Kept } }
    - { value: "${{ steps.before.answer.json.value }}", expect: { value: unedited 1 1 1 } }
    - { id: built, use: build-one, with: { class: shape.Kept, value: kept } }
    - { use: is-live, with: { class: shape.Kept, sha256: "${{ steps.built.sha256 }}", value: kept, state: " 2 2 1" } }

  # Moves an edit of shape.Plain into place, with this time, and no build signal.
  rename-in:
    args: { value:, time: }
    steps:
      - use: settle
      - { id: draft, use: draft, with: { class: shape.Plain, value: "${{ args.value }}" } }
      - touch: { path: "${{ steps.draft.path }}", time: "${{ args.time }}" }
      - move: { from: "${{ steps.draft.path }}", to: my project/classes/shape/Plain.class }
    returns: { sha256: "${{ steps.draft.sha256 }}" }

  kinds-of-edit:
    - { each: [shape.Plain, shape.Untouched], use: ask, with: { class: "${{ item }}" } }
    - use: hold-ends
    - copy: { from: pristine/shape/Untouched.class, to: my project/classes/shape/Untouched.class }
    - { id: older, use: rename-in, with: { value: older time, time: "2020-01-01T00:00:00Z" } }
    - { use: is-live, with: { class: shape.Plain, sha256: "${{ steps.older.sha256 }}", value: older time } }
    # Only its bytes tell this file from the last. It takes a file event to find it, or a scan that reads them.
    - { id: twin, use: rename-in, with: { value: same time and size, time: "2020-01-01T00:00:00Z" } }
    - agent: { service: app, scan: {} }
    - { if: vars.watcher != 'polls', use: is-live, with: { class: shape.Plain, sha256: "${{ steps.twin.sha256 }}", value: same time and size } }
    # Reclazz's scan compares times. With no events it may miss the edit, but must not claim it.
    - if: vars.watcher == 'polls'
      steps:
        - { use: catch-up, with: { class: Bare, value: after the twin } }
        - use: receipt-holds
          with:
            class: shape.Plain
            sha256: "${{ steps.twin.sha256 }}"
            statuses: [applied, mismatch]
            value: same time and size
            was: "older time ${{ nonce }}"
        - { use: catch-up, with: { class: shape.Plain, value: seen again } }
    - { id: untouched, file: pristine/shape/Untouched.class }
    - name: the same bytes written again make no receipt
      agent: { service: app, verify: { class: shape.Untouched, sha256: "${{ steps.untouched.sha256 }}" } }
      expect: { data: { status: not_observed, observedSha256: "" } }
      identity: { session: result.data.sessionId }
    - use: settle
    - { use: put, with: { class: shape.Plain, value: first of two } }
    - { id: reverted, use: put, with: { class: shape.Plain, value: older time } }
    - { use: is-live, with: { class: shape.Plain, sha256: "${{ steps.reverted.sha256 }}", value: older time } }
    - name: a revert to the bytes that the JVM started with goes live
      steps:
        - agent: { service: app, build: { state: started, owner: builder } }
        - copy: { from: pristine/shape/Plain.class, to: my project/classes/shape/Plain.class }
        - agent: { service: app, build: { state: ok, owner: builder } }
        - id: revert
          send: { service: app, line: ask shape.Plain, match: '^\{"pid"' }
          until: 15s
          expect: { json: { value: unedited } }
        - { use: keep-pace, with: { ms: "${{ steps.revert.elapsed_ms }}" } }
    # A clean build removes a package's folder and makes it again.
    - agent: { service: app, build: { state: started, owner: builder } }
    - { use: ask, with: { class: a.subclass.of.classes.Plain } }
    - remove: my project/classes/a
    - agent: { service: app, scan: {} }
    - { id: clean, use: put, with: { class: a.subclass.of.classes.Plain, value: clean build } }
    - agent: { service: app, build: { state: ok, owner: builder } }
    - { use: is-live, with: { class: a.subclass.of.classes.Plain, sha256: "${{ steps.clean.sha256 }}", value: clean build } }
    # In a build of its own: a class that is not loaded may draw a warning, which makes a whole batch `unverified`.
    - agent: { service: app, build: { state: started, owner: builder } }
    - copy: { from: pristine/late, to: my project/classes/late }
    - agent: { service: app, build: { state: ok, owner: builder } }
    - use: hold-ends
    # The folder that was made again is still watched, and so is the new one.
    - { use: ask, with: { class: late.Plain } }
    - use: settle
    - { id: again, use: put, with: { class: a.subclass.of.classes.Plain, value: made again } }
    - { id: late, use: put, with: { class: late.Plain, value: new folder } }
    - { use: is-live, with: { class: a.subclass.of.classes.Plain, sha256: "${{ steps.again.sha256 }}", value: made again } }
    - { use: is-live, with: { class: late.Plain, sha256: "${{ steps.late.sha256 }}", value: new folder } }
    # Printing a digest as a number loses its first zero. One edit in 16 has one.
    - { id: tries, each: "${{ range(96) }}", use: draft, with: { class: shape.Plain, value: "try ${{ item }}" } }
    - let: { zero: "try ${{ (range(96).filter(n, steps.tries[n].sha256.startsWith('0')) + [0])[0] }}" }
    - { id: padded, use: build-one, with: { class: shape.Plain, value: "${{ zero }}" } }
    - { use: is-live, with: { class: shape.Plain, sha256: "${{ steps.padded.sha256 }}", value: "${{ zero }}" } }
    - use: pending-counts

  pending-counts:
    - use: hold-ends
    - { agent: { service: app, reload: pause }, expect: { data: { paused: true, buildHold: none } } }
    - remove: my project/classes/shape/Untouched.class
    - { use: put, with: { class: shape.Plain, value: replaced } }
    - { id: one, use: put, with: { class: shape.Plain, value: pending } }
    - { id: other, use: put, with: { class: late.Plain, value: pending } }
    - agent: { service: app, scan: {} }
    - name: changes collect by path, and a deleted class is not among them
      id: pending
      mcp: { service: mcp, tool: reclazz_reload_control, args: { action: status } }
      until: 15s
      expect: { data: { action: status, paused: true, pendingClasses: 2 } }
    - { name: only the deletion may wait as an action, value: "${{ steps.pending.data.pendingActions }}", assert: "result.value in [0, 1]" }
    - { agent: { service: app, reload: resume }, expect: { data: { paused: false, buildHold: none } } }
    - { use: is-live, with: { class: shape.Plain, sha256: "${{ steps.one.sha256 }}", value: pending } }
    - { use: is-live, with: { class: late.Plain, sha256: "${{ steps.other.sha256 }}", value: pending } }
    - name: nothing is pending any more
      agent: { service: app, reload: status }
      until: 15s
      expect: { data: { pendingClasses: 0, pendingActions: 0 } }

  # Waits until the receipt has one of `statuses`, and wants the same from both MCP tools.
  receipt-is:
    args: { class:, sha256:, statuses: }
    steps:
      - name: "the receipt of ${{ args.class }} is ${{ args.statuses.join(' or ') }}"
        id: socket
        agent: { service: app, verify: { class: "${{ args.class }}", sha256: "${{ args.sha256 }}" } }
        until: 15s
        assert: result.data.status in args.statuses
        identity: { session: result.data.sessionId }
      - name: it has its nine texts, each within its limit
        value: "${{ steps.socket.data }}"
        assert:
          - >-
            ['requestId', 'sessionId', 'className', 'expectedSha256', 'observedSha256', 'status', 'source', 'detail', 'completedAt']
              .all(field, type(result.value[field]) == type(''))
          - result.value.source.size() <= 200 && result.value.detail.size() <= 200
          - result.value.status != 'not_observed' || result.value.observedSha256 == '' && result.value.completedAt == ''
          - result.value.status in ['not_observed', 'mismatch'] || result.value.observedSha256 == args.sha256
      - let:
          same:
            status: "${{ steps.socket.data.status }}"
            sessionId: "${{ steps.socket.data.sessionId }}"
            className: "${{ args.class }}"
            expectedSha256: "${{ args.sha256 }}"
            observedSha256: "${{ steps.socket.data.observedSha256 }}"
            completedAt: "${{ steps.socket.data.completedAt }}"
      - name: MCP gives the same receipt, and only `applied` is a success
        mcp: { service: mcp, tool: reclazz_verify, args: { className: "${{ args.class }}", sha256: "${{ args.sha256 }}" } }
        expect: { isError: "${{ same.status != 'applied' }}", data: "${{ same }}" }
      - name: so does a batch
        mcp: { service: mcp, tool: reclazz_verify_batch, args: { items: [{ className: "${{ args.class }}", sha256: "${{ args.sha256 }}" }] } }
        expect:
          isError: "${{ same.status != 'applied' }}"
          data:
            status: "${{ same.status == 'applied' ? 'applied' : 'incomplete' }}"
            allApplied: "${{ same.status == 'applied' }}"
            requestedCount: 1
            sessionId: "${{ same.sessionId }}"
            results: ["${{ same }}"]

  # As `receipt-is`, and the class then does what the receipt says. `unverified` promises neither `value` nor what it `was`.
  receipt-holds:
    args: { class:, sha256:, statuses:, value:, was: unedited }
    steps:
      - { id: receipt, use: receipt-is, with: { class: "${{ args.class }}", sha256: "${{ args.sha256 }}", statuses: "${{ args.statuses }}" } }
      - let: { status: "${{ steps.receipt.socket.data.status }}" }
      - name: "${{ args.class }} does what its receipt says"
        send: { service: app, line: "ask ${{ args.class }}", match: '^\{"pid"' }
        assert:
          - status != 'applied' || result.json.value == args.value + ' ' + nonce
          - status in ['applied', 'unverified'] || result.json.value == args.was
    returns: { status: "${{ status }}" }

  near-misses:
    - { use: ask, with: { class: shape.Outer$Nested } }
    - { id: built, use: build-one, with: { class: shape.Outer$Nested, value: exact } }
    - let: { hash: "${{ steps.built.sha256 }}" }
    - { use: is-live, with: { class: shape.Outer$Nested, sha256: "${{ hash }}", value: exact } }
    - { use: receipt-is, with: { class: shape.Outer$Nested, sha256: "${{ hash }}", statuses: [applied] } }
    - each: [0, 31, 63]
      use: receipt-is
      with:
        class: shape.Outer$Nested
        sha256: "${{ hash.substring(0, item) + (hash.charAt(item) == '0' ? '1' : '0') + hash.substring(item + 1) }}"
        statuses: [mismatch]
    - each: [shape.Outer, shape.Outer.Nested, Outer$Nested, other.Outer$Nested, shape.outer$nested, shape.Outer$Neste, shape.Outer$Nested$1]
      use: receipt-is
      with: { class: "${{ item }}", sha256: "${{ hash }}", statuses: [not_observed] }
    - { use: rivals, with: { holder: { owner: build_er }, rivals: [Build_er, build_e, build_er2, uild_er, build-er, builder] } }
    - each: ["${{ sha256('63 characters').substring(1) }}"]
      use: rivals
      with: { holder: { owner: "${{ item }}a" }, rivals: ["${{ item }}b", "${{ item }}"] }
    - { use: rivals, with: { holder: {}, rivals: ["null", legacy, none] } }

  rivals:
    args: { holder:, rivals: }
    steps:
      - use: hold-ends
      - agent: { service: app, build: "${{ merge(args.holder, {'state': 'started'}) }}" }
      - name: an owner that is nearly the holder is rejected
        each: "${{ args.rivals }}"
        agent: { service: app, build: { state: ok, owner: "${{ item }}" } }
        expect: { accepted: false }
      - agent: { service: app, build: "${{ merge(args.holder, {'state': 'ok'}) }}" }

  # An edit waits behind the gate for `window`, and then for twice the pace.
  kept-out:
    args: { close:, open:, value:, window: }
    steps:
      - { id: before, use: ask, with: { class: shape.Plain } }
      - use: hold-ends
      - { each: "${{ args.close }}", agent: "${{ merge(item, {'service': 'app'}) }}" }
      - { id: put, use: put, with: { class: shape.Plain, value: "${{ args.value }}" } }
      - name: the old value holds
        id: watched
        send: { service: app, line: ask shape.Plain, match: '^\{"pid"' }
        holds: "${{ args.window }}"
        expect: { json: { value: "${{ steps.before.answer.json.value }}" } }
      - { use: outwait, with: { line: ask shape.Plain, from: "${{ steps.watched.json.value }}", so_far: "${{ steps.watched.elapsed_ms }}" } }
      - agent: "${{ merge(args.open, {'service': 'app'}) }}"
      - { use: is-live, with: { class: shape.Plain, sha256: "${{ steps.put.sha256 }}", value: "${{ args.value }}" } }
