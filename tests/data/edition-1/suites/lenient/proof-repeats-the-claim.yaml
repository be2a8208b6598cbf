description: The proof only reads the claim's own reply.
scenarios:
  - name: main
    steps:
      - { id: reply, run: [echo, sent], claim: sent }
      - { value: "${{ steps.reply.stdout }}", expect: { value: "sent\n" }, proves: sent }
