name: build
description: javac with each of its keys. The built-in suite `build-safety` has Maven and Gradle.
vars: { value: "1" }
requires: { javac: ">=17" }
scenarios:
  - name: compiles
    steps:
      - write: { path: p/lib/Lib.java, text: "class Lib { static int value() { return ${{ vars.value }}; } }" }
      - write: { path: p/src/App.java, text: "class App { int value = Lib.value(); }" }
      - build: { tool: javac, dir: p, sources: [lib], output: lib-classes, args: [-proc:none] }
        expect: { changed: [lib-classes/Lib.class] }
        assert: result.digest != result.digest_before && result.versions.jdk != ''
      - build:
          tool: javac
          dir: p
          sources: [src/App.java]
          output: classes
          classpath: [lib-classes]
          outputs: [classes, lib-classes]
          env: { WORD: wrapped }
          wrapper: [sh, -c, 'echo "$WORD"; exec "$@"', wrapper]
        expect: { stdout: "wrapped\n", changed: [classes/App.class] }
        assert: size(result.outputs) == 2 && keys(result.written) == ['classes/App.class']
witnesses:
  - { name: does-not-compile, set: { value: "true" }, fails: compiles, because: result.exit is not as expected by default }
