description: A write follows a link out of the work folder.
scenarios:
  - name: s
    steps:
      - run: [sh, -c, 'ln -s "$HOME" linked']
      - write: { path: linked/a.txt, text: outside }
      - { run: [sh, -c, 'cat "$HOME/a.txt"'], expect: { stdout: outside } }
