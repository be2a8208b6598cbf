name: flaky
description: It fails the first time that it is run with each `mark`.
vars: { mark: "" }
scenarios: [{ name: second-time, steps: [{ run: [sh, -c, '! mkdir "$0" 2> /dev/null', "${{ vars.mark }}"] }] }]
