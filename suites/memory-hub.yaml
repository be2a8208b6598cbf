name: memory-hub
description: ai-memory-hub keeps and finds what five agent clients send it. Give it `url`, or `command` and `dir`.

vars:
  url: ""      # the origin of a running hub, such as http://127.0.0.1:8000
  command: []  # or what starts one, such as [python, -m, memory.cli]; the suite adds `serve` and its options
  dir: "."     # the hub's checkout, where the command starts
  subject: []  # the files under test

needs:
  - { assert: "size(vars.command) > 0 || vars.url != ''", hint: "--set command='[PROGRAM, ARG]' or --set url=URL" }

secrets: ["MEMORY_HUB_TOKEN?"]
subject: "${{ vars.subject.map(file, path(cwd, file)) }}"
independent: true
matrix: { client: [direct, claude, codex, copilot, opencode, gemini] }
include: [lib/client-memory-hub.yaml]

data:
  profiles: data/memory-hub-profiles.yaml
  invalid: data/memory-hub-invalid.yaml

setup:
  - if: "vars.url == ''"
    write:
      path: hub.yaml
      text: |
        providers: { embeddings: local, embedding_dimension: 32 }
        paths: { data_dir: ${{ toJson(work + '/store') }} }

services:
  hub:
    command: >-
      ${{ vars.url != '' || size(vars.command) == 0 ? [] : vars.command
      + ['serve', '--config', work + '/hub.yaml', '--host', '127.0.0.1', '--port', ports.hub] }}
    cwd: "${{ path(cwd, vars.dir) }}"
    ready: { http: "${{ vars.url != '' ? vars.url : 'http://127.0.0.1:' + string(ports.hub) }}/ready" }
    mcp:
      url: "${{ vars.url != '' ? vars.url : 'http://127.0.0.1:' + string(ports.hub) }}/mcp/"
      bearer: "${{ secrets.MEMORY_HUB_TOKEN }}"

recorders:
  tap: { service: hub, protocol: http, actors: [client] }

groups:
  no-leak:
    args: { tool: }
    steps:
      - each: "${{ data.profiles }}"
        steps:
          - let:
              profile: "${{ parseJson(toJson(item).replace('NONCE', nonce)) }}"
          # Inserting a conversation again gives its id again.
          - id: stored
            mcp: { service: hub, tool: memory_insert, args: { conversation_json: "${{ profile.payload }}" } }
            expect: { data: { status: ok, error_code: null } }
          - mcp:
              service: hub
              tool: "${{ args.tool }}"
              args: >-
                ${{ {
                'memory_validate': {'conversation_json': profile.payload},
                'memory_insert': {'conversation_json': profile.payload},
                'memory_search': {'query': profile.query, 'tags': [item.name + '-' + nonce]},
                'memory_retrieve': {'id': steps.stored.data.id},
                'memory_ask': {'question': profile.query, 'tags': [item.name + '-' + nonce]}
                }[args.tool] }}
            expect:
              data: { $without: [hash, conversation_hash, message_hash, message_hashes, chunk_id] }
            # An empty answer leaks nothing either.
            assert: >-
              result.data.status == 'ok'
              && (args.tool == 'memory_validate' || result.text.contains(steps.stored.data.id))

scenarios:
  - name: discovery
    if: matrix.client == 'direct'
    steps:
      - each: [memory_validate, memory_insert, memory_search, memory_retrieve, memory_ask]
        mcp: { service: hub, list: tools }
        expect: { data: { tools: { $some: { name: "${{ item }}" } } } }

  - name: "profile-${{ item.name }}"
    if: matrix.client == 'direct'
    each: "${{ data.profiles }}"
    steps:
      - id: profile
        value: "${{ parseJson(toJson(item).replace('NONCE', nonce)) }}"
        assert: "!('id' in result.value.payload)"
      - mcp: { service: hub, connect: { clientInfo: "${{ item.client }}" } }
      - mcp: { service: hub, tool: memory_validate, args: { conversation_json: "${{ steps.profile.value.payload }}" } }
        expect:
          data: { status: ok, id: null, results: [], cursor: null, error_code: null, error_message: null, valid: true }
      - id: insert
        mcp: { service: hub, tool: memory_insert, args: { conversation_json: "${{ steps.profile.value.payload }}" } }
        expect:
          data:
            status: ok
            id: { $matches: "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$" }
            results: []
            cursor: null
            error_code: null
            error_message: null
            deduplicated: false
      # Even nonsense gets hits, so the hit must be this conversation, by id and by text. The tag
      # keeps a shared hub's other conversations out of the ranking.
      - mcp:
          service: hub
          tool: memory_search
          args: { query: "${{ steps.profile.value.query }}", tags: ["${{ item.name }}-${{ nonce }}"] }
        expect:
          data:
            status: ok
            id: null
            cursor: null
            error_code: null
            error_message: null
            results:
              $every: &own { id: "${{ steps.insert.data.id }}", text: { $contains: "${{ nonce }}" } }
              $some:
                id: "${{ steps.insert.data.id }}"
                role: user
                text: "${{ steps.profile.value.query }}"
                conversation: "${{ steps.profile.value.stored }}"
      - mcp: { service: hub, tool: memory_retrieve, args: { id: "${{ steps.insert.data.id }}" } }
        expect:
          data:
            status: ok
            id: "${{ steps.insert.data.id }}"
            results: []
            cursor: null
            error_code: null
            error_message: null
            memory: "${{ merge(steps.profile.value.stored, {'id': steps.insert.data.id}) }}"
      - mcp:
          service: hub
          tool: memory_ask
          args: { question: "${{ steps.profile.value.query }}", tags: ["${{ item.name }}-${{ nonce }}"] }
        expect:
          data:
            status: ok
            id: null
            cursor: null
            error_code: null
            error_message: null
            answer: { $contains: "${{ nonce }}" }
            results: { $every: *own }
            citations: { $every: *own }
      - name: the same conversation again is not stored twice
        mcp: { service: hub, tool: memory_insert, args: { conversation_json: "${{ steps.profile.value.payload }}" } }
        expect:
          data: { status: ok, id: "${{ steps.insert.data.id }}", deduplicated: true, results: [], cursor: null, error_code: null, error_message: null }

  - name: "refuses-${{ item.name }}"
    if: matrix.client == 'direct'
    description: The hub reports bad input in its envelope, with `isError` false.
    each: "${{ data.invalid }}"
    steps:
      - mcp: { service: hub, tool: memory_validate, args: { conversation_json: "${{ item.payload }}" } }
        expect:
          data:
            status: error
            id: null
            results: []
            cursor: null
            error_code: invalid_input
            error_message: { $contains: "${{ item.mentions }}" }
            valid: false
      - mcp: { service: hub, tool: memory_insert, args: { conversation_json: "${{ item.payload }}" } }
        expect:
          data:
            status: error
            id: null
            results: []
            cursor: null
            error_code: invalid_input
            error_message: { $contains: "${{ item.mentions }}" }

  - name: unknown-id
    if: matrix.client == 'direct'
    steps:
      - mcp: { service: hub, tool: memory_retrieve, args: { id: 00000000-0000-4000-8000-000000000000 } }
        expect: { data: { status: not_found, error_code: not_found, results: [] } }

  - name: "no-leak-${{ item }}"
    if: matrix.client == 'direct'
    description: No internal hash at any depth, for any profile's conversation.
    each: [memory_validate, memory_insert, memory_search, memory_retrieve, memory_ask]
    steps:
      - use: no-leak
        with: { tool: "${{ item }}" }

  - name: real-client
    description: The client validates, inserts, searches, retrieves by id and asks; the hub's own HTTP endpoints confirm it.
    if: matrix.client != 'direct'
    steps:
      - use: hub-client
        with:
          client: "${{ matrix.client }}"
          recorder: tap
          hub: "${{ vars.url != '' ? vars.url : 'http://127.0.0.1:' + string(ports.hub) }}"
          headers: "${{ secrets.MEMORY_HUB_TOKEN == '' ? {} : {'Authorization': 'Bearer ' + secrets.MEMORY_HUB_TOKEN} }}"
