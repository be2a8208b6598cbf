name: snapshots
description: Snapshots of text and of JSON, with each way to mask.
scenarios:
  - name: text
    steps:
      - { run: [echo, "in ${{ work }} as ${{ nonce }}"], snapshot: snapshots/own-values.txt }
      - { run: [echo, version 1.2.3], snapshot: { file: snapshots/version.txt, mask_text: ['\d+\.\d+\.\d+'] } }
      - { each: [a, b], run: [echo, "${{ item }}"], snapshot: "snapshots/${{ item }}.txt" }
  - name: json
    steps:
      - run: [sh, -c, 'echo "{\"id\": $$, \"items\": [{\"name\": \"a\", \"at\": $$}]}"']
        snapshot: { file: snapshots/items.json, mask: [id, items.at] }
      - { run: [echo, hello], snapshot: { file: snapshots/exit.json, of: "{'exit': result.exit}" } }
