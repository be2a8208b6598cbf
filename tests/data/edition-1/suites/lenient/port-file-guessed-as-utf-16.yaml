description: A port file in UTF-16 is read.
services:
  daemon:
    command:
      - sh
      - -c
      - node -e 'fs.writeFileSync("wide.port", process.argv[1], "utf16le")' "$1"; exec node "$0" "$1"
      - "${{ suite.dir }}/../../servers/daemon.mjs"
      - "${{ ports.daemon }}"
    port: { file: wide.port }
scenarios:
  - name: main
    steps:
      - http: { url: "http://127.0.0.1:${{ services.daemon.port }}/state" }
