description: Undeclared credentials stand in headers and URLs, and a check reads one.
services:
  web:
    command: [node, -e, "require('http').createServer((q, r) => r.setHeader('set-cookie', 'session=dummy-set-71d0').end(JSON.stringify([q.url, q.headers]))).listen(process.argv[1], '127.0.0.1')", "${{ ports.web }}"]
    url: "http://127.0.0.1:${{ ports.web }}"
scenarios:
  - name: s
    steps:
      - http: { url: "${{ services.web.url }}", headers: { Authorization: Basic ZHVtbXk6ZHVtbXktcGFzcw== } }
      - http: { url: "${{ services.web.url }}", headers: { Authorization: token dummy-token-4a6c } }
      - http: { url: "${{ services.web.url }}", headers: { X-API-Key: dummy-key-28be, Cookie: session=dummy-cookie-93f1 } }
        expect: { text: { $contains: dummy-key-28be }, headers: { set-cookie: session=dummy-set-71d0 } }
      - { http: { url: "${{ services.web.url }}/?access_token=dummy-query-c57e" }, assert: "result.json[0].endsWith('c57e')" }
      - http: { url: "http://dummy-user-token-e802@127.0.0.1:${{ ports.web }}/" }
