name: verdicts
description: Each status that a scenario can have in a lane that passes.
waive: { known-failure: it is being mended, mended: it was a known failure, leans-on-it: it reads a known failure }
scenarios:
  - name: offers
    level: must
    spec: docs/offers.md
    fix: offer it
    steps: [{ id: offered, run: [echo, search], expect: { stdout: "search\n" } }]
  - { name: applies, when: "steps.offered.stdout.contains('search')", steps: [{ run: ["true"] }] }
  - { name: does-not-apply, when: "steps.offered.stdout.contains('upload')", steps: [{ run: ["false"] }] }
  - name: known-failure
    steps: [{ id: broken, run: [echo, "no"], expect: { stdout: "yes\n" }, hint: "it said ${{ result.stdout }}" }]
    teardown: [{ run: ["true"] }]
  - { name: leans-on-it, steps: [{ run: [echo, "${{ steps.broken.stdout }}"] }] }
  - { name: mended, steps: [{ run: ["true"] }] }
  - { name: advised, level: should, fix: exit with 0, steps: [{ run: ["false"] }] }
  - { name: widely-broken, level: tolerated, steps: [{ run: [echo, a], assert: "result.stdout == 'b'" }] }
  - { name: hardy, level: robustness, steps: [{ run: [echo, a], assert: result.json.absent }] }
  - { name: heeded, level: should, steps: [{ run: ["true"] }] }
