description: A colour code stands inside a declared secret.
secrets: [CORPUS_TOKEN]
scenarios:
  - name: s
    steps: [{ run: { command: [sh, -c, 'printf "\033[31mdummy-\033[0m%s\n" "${T#dummy-}"'], env: { T: "${{ secrets.CORPUS_TOKEN }}" } } }]
