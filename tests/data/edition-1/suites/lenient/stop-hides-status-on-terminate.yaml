description: A daemon exits with 6 when a `stop` terminates it.
services:
  daemon: { command: [sh, -c, "trap 'exit 6' TERM; echo up; while :; do sleep 0.1; done"], ready: { log: up } }
scenarios:
  - name: main
    steps:
      - { log: daemon, expect: { stdout: "up\n" } }
      - stop: daemon
