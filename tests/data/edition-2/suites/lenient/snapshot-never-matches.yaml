description: A snapshot holds what a command printed with a carriage return, a byte order mark or a secret.
secrets: [CORPUS_TOKEN]
waive: { return: it never matches, mark: it never matches, secret: it never matches }
scenarios:
  - { name: s, steps: [{ run: ["true"] }] }
  - { name: return, steps: [{ run: [printf, '50\r100\n'], snapshot: snapshots/return.txt }] }
  - { name: mark, steps: [{ run: [printf, '\357\273\277mark'], snapshot: snapshots/mark.txt }] }
  - { name: secret, steps: [{ run: [echo, "key ${{ secrets.CORPUS_TOKEN }}"], snapshot: snapshots/secret.txt }] }
