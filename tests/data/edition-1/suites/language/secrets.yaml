name: secrets
description: Declared, written and issued credentials, and a check that only the unredacted value passes.
secrets: [CORPUS_TOKEN, "CORPUS_UNSET?"]
services:
  daemon:
    command: [node, "${{ suite.dir }}/../../servers/daemon.mjs", "${{ ports.daemon }}"]
    url: "http://127.0.0.1:${{ ports.daemon }}"
scenarios:
  - name: declared
    steps:
      - run: { command: [sh, -c, 'echo "$TOKEN"; printf %s "$TOKEN" | base64'], env: { TOKEN: "${{ secrets.CORPUS_TOKEN }}" } }
        expect: { stdout: { $contains: "${{ secrets.CORPUS_TOKEN }}" } }
      - { run: [echo, "[${{ secrets.CORPUS_UNSET }}]"], expect: { stdout: "[]\n" } }
  - name: unverifiable
    steps:
      - { run: [echo, "${{ secrets.CORPUS_TOKEN }}"], assert: "result.stdout.startsWith('dummy')" }
  - name: written-in-the-suite
    steps:
      - http: { url: "${{ services.daemon.url }}/echo", headers: { authorization: Bearer dummy-bearer-4f9a1c } }
  - name: issued
    steps:
      - { id: login, http: { url: "${{ services.daemon.url }}/login" } }
      - http: { url: "${{ services.daemon.url }}/echo", headers: { authorization: "Bearer ${{ steps.login.json.token }}" } }
