description: A body is read as UTF-8 whatever charset it declares.
services:
  daemon:
    command: [node, "${{ suite.dir }}/../../servers/daemon.mjs", "${{ ports.daemon }}"]
    url: "http://127.0.0.1:${{ ports.daemon }}"
scenarios:
  - name: main
    steps:
      - { http: { url: "${{ services.daemon.url }}/utf-16" }, expect: { text: "a\0b\0" } }
      - { http: { url: "${{ services.daemon.url }}/latin-1" }, expect: { text: "caf\uFFFD" } }
