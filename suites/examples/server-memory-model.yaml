name: server-memory-model
description: The reference knowledge-graph server against a model of two entities and a relation, in every order.
vars:
  # The node_modules folder that holds the server, from this file's folder.
  servers: ../../fixtures/servers/npm/node_modules
  file: graph.jsonl
requires: { node: ">=22" }
subject: ["${{ path(suite.dir, vars.servers) }}/@modelcontextprotocol/server-memory/dist/index.js"]

services:
  memory:
    command: [node, "${{ path(suite.dir, vars.servers) }}/@modelcontextprotocol/server-memory/dist/index.js"]
    env: { MEMORY_FILE_PATH: "${{ work }}/${{ vars.file }}" }
    mcp: { transport: stdio }

models:
  graph:
    state: { kiln: false, bowl: false, fired: false }
    moves:
      # Also where it exists already: there must still be one.
      create:
        each: [kiln, bowl]
        steps:
          - mcp: { service: memory, tool: create_entities, args: { entities: [{ name: "${{ item }}", entityType: thing, observations: [] }] } }
        next: "${{ {item: true} }}"
      # An entity takes its relations with it.
      delete:
        each: [kiln, bowl]
        steps: [{ mcp: { service: memory, tool: delete_entities, args: { entityNames: ["${{ item }}"] } } }]
        next: "${{ {item: false, 'fired': false} }}"
      relate:
        if: state.kiln && state.bowl
        steps: [{ mcp: { service: memory, tool: create_relations, args: { relations: [{ from: kiln, to: bowl, relationType: fired }] } } }]
        next: { fired: true }
      unrelate:
        steps: [{ mcp: { service: memory, tool: delete_relations, args: { relations: [{ from: kiln, to: bowl, relationType: fired }] } } }]
        next: { fired: false }
      restart:
        steps:
          - stop: memory
          # Only graph.jsonl outlives the server, which is how the witness makes it forget.
          - remove: { path: scratch.jsonl, if_exists: true }
          - start: memory
    always:
      - name: the server has what the model has
        mcp: { service: memory, tool: read_graph }
        assert:
          - "['kiln', 'bowl'].all(name, result.data.entities.filter(entity, entity.name == name).size() == (state[name] ? 1 : 0))"
          - "result.data.relations.size() == (state.fired ? 1 : 0)"

scenarios:
  - { name: every-transition, tour: graph }

witnesses:
  - { name: forgets, set: { file: scratch.jsonl }, fails: every-transition, because: what the model has }
