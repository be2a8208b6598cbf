description: A real agent CLI takes one conversation through ai-memory-hub's five tools.

groups:
  hub-client:
    args:
      client:
      recorder:  # in front of the hub, with an actor named `client`
      hub:       # its origin
      headers:
    steps:
      # The marker is in the answer and not in the question, so no echo of a query can contain it.
      - let:
          talk:
            source: "${{ args.client }}"
            messages:
              - { role: user, text: "Where is the key to shed ${{ nonce }}?" }
              - { role: assistant, text: "The key to shed ${{ nonce }} is under flowerpot-${{ nonce }}." }
            metadata: { tags: ["client-${{ nonce }}"] }
      - id: before
        http:
          url: "${{ args.hub }}/memory/search"
          headers: "${{ args.headers }}"
          json: { query: "key to shed ${{ nonce }}", tags: ["client-${{ nonce }}"] }
      - id: run
        client:
          name: "${{ args.client }}"
          recorder: "${{ args.recorder }}"
          actor: client
          server: hub
          marker: "flowerpot-${{ nonce }}"
          before: before
          script:
            - { tool: memory_validate, args: { conversation_json: "${{ talk }}" } }
            - { id: insert, tool: memory_insert, args: { conversation_json: "${{ talk }}" } }
            - { tool: memory_search, args: { query: "key to shed ${{ nonce }}", top_k: 2, tags: ["client-${{ nonce }}"] } }
            - { tool: memory_retrieve, take: [{ from: insert, path: /id, into: /id }] }
            - { tool: memory_ask, args: { question: "Where is the key to shed ${{ nonce }}?", top_k: 2, tags: ["client-${{ nonce }}"] } }
        claim: stored
        # The hub reports its errors in the envelope, with `isError` false.
        expect: { calls: { $every: { data: { status: ok } } } }
        assert:
          - result.calls[0].data.valid
          - result.calls[2].data.results.exists(hit, hit.id == result.calls[1].data.id)
          - result.calls[3].data.memory.id == result.calls[1].data.id
          - result.calls[4].data.citations.exists(cited, cited.id == result.calls[1].data.id)
      - http:
          url: "${{ args.hub }}/memory/search"
          headers: "${{ args.headers }}"
          json: { query: "key to shed ${{ nonce }}", tags: ["client-${{ nonce }}"] }
        proves: stored
        expect: { json: { results: { $some: { id: "${{ steps.run.calls[1].data.id }}" } } } }
      - http:
          url: "${{ args.hub }}/memory/retrieve"
          headers: "${{ args.headers }}"
          json: { id: "${{ steps.run.calls[1].data.id }}" }
        expect: { json: { memory: "${{ talk }}" } }
      - http:
          url: "${{ args.hub }}/memory/ask"
          headers: "${{ args.headers }}"
          json: { question: "Where is the key to shed ${{ nonce }}?", tags: ["client-${{ nonce }}"] }
        expect:
          json: { citations: { $some: { id: "${{ steps.run.calls[1].data.id }}", text: { $contains: "flowerpot-${{ nonce }}" } } } }
