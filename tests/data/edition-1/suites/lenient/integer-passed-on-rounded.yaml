description: An integer from an HTTP body reaches a later request rounded.
services:
  daemon:
    command: [node, "${{ suite.dir }}/../../servers/daemon.mjs", "${{ ports.daemon }}"]
    url: "http://127.0.0.1:${{ ports.daemon }}"
scenarios:
  - name: main
    steps:
      - { id: first, http: { url: "${{ services.daemon.url }}/big-number" } }
      - { run: [echo, "${{ steps.first.json.id }}"], assert: "!result.stdout.contains('36893488147419103233')" }
