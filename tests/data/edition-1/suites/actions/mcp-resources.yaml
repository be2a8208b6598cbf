name: mcp-resources
description: Resources and prompts, and the opt-in rules on coverage, kept.
fatal: [tool-coverage, tool-success]
subject: [../../servers/notes.mjs]
services:
  notes: { command: [node, "${{ suite.dir }}/../../servers/notes.mjs"], mcp: {} }
scenarios:
  - name: tools
    steps:
      - { mcp: { service: notes, tool: add, args: { title: kiln } }, claim: added }
      - { mcp: { service: notes, tool: get, args: { title: kiln } }, expect: { data: { title: kiln } }, proves: added }
      - { mcp: { service: notes, tool: list }, expect: { data: { titles: [kiln] } } }
  - name: lists
    steps:
      - { each: [resources, resourceTemplates, prompts], mcp: { service: notes, list: "${{ item }}" }, assert: "size(result.data[item]) == 1" }
  - name: reads
    steps:
      - { mcp: { service: notes, resource: "notes://all" }, expect: { data: { contents: [{ text: kiln }] } } }
      - { mcp: { service: notes, prompt: summary, args: { tone: brief } }, expect: { data: { messages: [{ content: { text: Be brief. } }] } } }
      - { stop: notes, expect: { how: closed, exit: 0 } }
