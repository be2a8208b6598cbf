description: One real client's run, between two direct queries of the server.

groups:
  client-proof:
    args:
      client:               # its name
      service:
      recorder:             # in front of the service, with an actor named `client`
      marker:               # empty if the script only reads
      script:
      query:                # the `tool` and `args` that find the marker
      stdio: false
      missing_fails: false  # whether the query is an error while there is nothing to find
      command: ""
      gateway: ""
      limit: 2m
    steps:
      - id: before
        mcp: { service: "${{ args.service }}", tool: "${{ args.query.tool }}", args: "${{ args.query.?args.orValue({}) }}" }
        expect: { isError: "${{ args.missing_fails }}" }
      # The client launches its own copy of a stdio server. Two at once might fight over the store,
      # and ours might answer the second query from memory.
      - { if: args.stdio, stop: "${{ args.service }}" }
      - id: run
        client:
          name: "${{ args.client }}"
          recorder: "${{ args.recorder }}"
          actor: client
          marker: "${{ args.marker }}"
          before: before
          script: "${{ args.script }}"
          command: "${{ args.command }}"
          gateway: "${{ args.gateway }}"
        timeout: "${{ args.limit }}"
        claim: stored
      - { if: args.stdio, start: "${{ args.service }}" }
      - id: after
        mcp: { service: "${{ args.service }}", tool: "${{ args.query.tool }}", args: "${{ args.query.?args.orValue({}) }}" }
        proves: stored
