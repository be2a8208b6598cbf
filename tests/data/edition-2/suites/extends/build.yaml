name: my-build
extends: build-contract
vars:
  project: "${{ suite.dir }}/letters"
  command: [sh, build.sh]
  outputs: [out]
  inputs: [src/a.txt]
  tick_ms: 1
  waive: { nothing-to-do: it always builds from scratch }
