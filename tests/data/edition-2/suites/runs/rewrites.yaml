name: rewrites
description: It changes a tracked file of the checkout while it runs.
scenarios: [{ name: rewrites, steps: [{ run: [sh, -c, 'echo more >> "$0/src/a.txt"', "${{ cwd }}"] }] }]
