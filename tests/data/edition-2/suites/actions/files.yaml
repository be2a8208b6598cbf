name: files
description: The actions on files and folders, with each of their keys.
scenarios:
  - name: changes
    steps:
      - write: { path: src/a.txt, text: one one, atomic: true, time: "2020-01-02T03:04:05Z" }
      - write: { path: src/run.sh, base64: dHJ1ZQo=, executable: true }
      - write: { path: src/noise.log, text: noise }
      - { file: src/a.txt, expect: { size: 7, modified_ms: 1577934245000, executable: false } }
      - { file: src/run.sh, expect: { text: "true\n", executable: true }, assert: result.mode.startsWith('7') }
      - { id: clean, tree: { path: src, ignore: ["*.log"] }, assert: size(result.files) == 2 }
      - { id: folder, file: src, assert: size(result.contents_sha256) == 64 }
      - edit: { path: src/a.txt, replace: one, with: two, count: 2, atomic: true }
      - { tree: { path: src, ignore: ["*.log"] }, assert: result.digest != steps.clean.digest }
      - { file: src, assert: result != steps.folder }
      - move: { from: src/a.txt, to: src/b.txt }
      - touch: { path: src/b.txt, time: 1000000 }
      - touch: { path: src/c.txt, after: -1h }
      - remove: src/noise.log
      - remove: { path: src/noise.log, if_exists: true }
      - { tree: src, expect: { modified_ms: { b.txt: 1000000 } }, assert: size(result.files) == 3 }
  - name: copies
    steps:
      - run: [ln, -s, b.txt, src/link]
      - copy: { from: src, to: copied, links: keep, times: keep, ignore: [c.txt] }
      - run: [test, -L, copied/link]
      - { file: copied/b.txt, expect: { modified_ms: 1000000 } }
      - mirror: { from: src, to: saved }
      - mirror: { from: src, to: part, paths: [b.txt], times: now }
      - mirror: { from: src, to: sources, sources: { ignore: ["*.sh"], except: [c.txt], keep: [b.txt] } }
      - { file: sources/run.sh, expect: { exists: false } }
  - name: compares
    steps:
      - compare: { expected: saved, actual: src, times: true }
      - compare: { expected: part, actual: src, paths: [b.txt] }
      - compare: { expected: part, actual: src, allow_added: true }
      - write: { path: src/b.txt, text: other }
      - write: { path: src/d.txt, text: new }
      - remove: src/c.txt
      - compare: { expected: saved, actual: src, any_bytes: [b.txt], ignore: [c.txt, d.txt, link] }
      - compare: { expected: saved, actual: src, ignore: [link] }
        expect: { same: false, added: [d.txt], removed: [c.txt], changed: [b.txt] }
        assert: result.files > 0 && size(result.differences) > 0
  - name: outputs
    steps:
      - run: { command: [sh, -c, 'mkdir dist; echo 1 > dist/a'], outputs: [dist] }
        expect: { changed: [dist/a] }
        assert: result.digest != result.digest_before && keys(result.written) == keys(result.outputs)
